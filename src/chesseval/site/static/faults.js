"use strict";

/** An attempt's faults: the list of them, and the bar that gives the reason for one. */
const Faults = (() => {
  const { h, fill } = Dom;

  function title({ kind, taken_back: isTakenBack }, kinds) {
    const words = Format.capital(kinds[kind]) + (isTakenBack ? ", taken back" : "");
    return h("b", { class: isTakenBack ? "warn" : "fault-text" }, words);
  }

  function summary(attempt) {
    const [standing, takenBack] = Trace.mistakes(attempt);
    const more = takenBack.length ? `, and ${Format.number(takenBack.length)} taken back` : "";
    return Format.count(standing.length, "mistake") + more;
  }

  /** Each mistake stands once, however often the text repeats it. */
  function list(attempt, kinds, show) {
    const { faults, checked } = attempt;
    function row(fault) {
      const index = faults.indexOf(fault);
      const times = 1 + faults.filter(({ repeats }) => repeats === index).length;
      return h(
        "button.fault",
        { type: "button", onclick: () => show(index) },
        h(
          "span",
          title(fault, kinds),
          times > 1 && h("small.dim", ` said ${times} times`),
          fault.turn && h("small.dim", ` at ply ${fault.turn}`),
        ),
        h("span", fault.message),
      );
    }
    return h("div", Dom.notes(checked), Trace.mistakes(attempt).flat().map(row));
  }

  /** step(1) goes to the next fault, and step(-1) to the one before. */
  function bar(attempt, kinds, step) {
    const { faults } = attempt;
    const reason = h("p.reason", { "aria-live": "polite" });
    const button = (by, name, sign) =>
      h(
        "button",
        { type: "button", "aria-label": name, title: name, onclick: () => step(by) },
        sign,
      );
    const element = h(
      "div.fault-bar",
      reason,
      button(-1, "Previous fault", "‹"),
      button(1, "Next fault", "›"),
    );
    element.hidden = !faults.length;

    function show(index) {
      const fault = faults[index];
      if (!fault) return fill(reason, summary(attempt));
      const place = ` ${index + 1}/${faults.length}`;
      fill(reason, title(fault, kinds), h("small.dim", place), h("span", fault.message));
    }
    return { element, show };
  }

  return { title, list, bar };
})();
