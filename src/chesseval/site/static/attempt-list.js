"use strict";

/** One model's attempts, to filter and search. */
const AttemptList = (() => {
  const { h, fill } = Dom;
  const PAGE = 100;
  const MARKS = {
    "with a fault": (row) => row.faults > 0,
    "right, on an illegal line": (row) => row.unsound,
    "scorings differ": (row) =>
      row.audited && (row.paper === "correct") !== (row.audited === "correct"),
    "audit flag": (row) => row.flagged,
  };
  const FILTERS = {
    outcome: { label: "Any outcome", values: (row) => [row.outcome] },
    category: { label: "Any category", values: (row) => [row.category] },
    type: { label: "Any task type", values: (row) => [row.task_type] },
    fidelity: { label: "Any fidelity", values: (row) => [row.fidelity] },
    mark: {
      label: "Marked or not",
      values: (row) => Object.keys(MARKS).filter((m) => MARKS[m](row)),
    },
  };

  /** Returns the rows that pass the filters of an address. */
  function matching(rows, filters) {
    const terms = (filters.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = Object.keys(FILTERS).filter((name) => filters[name]);
    return rows.filter((row) => {
      const text = [row.item, row.answer, row.expected, row.detail, row.message]
        .join("\n")
        .toLowerCase();
      return (
        terms.every((term) => text.includes(term)) &&
        chosen.every((name) => FILTERS[name].values(row).includes(filters[name]))
      );
    });
  }

  const tableRow = (series) => (row) =>
    h(
      "tr",
      h("td.nowrap", Outcomes.badge(row.outcome)),
      h(
        "td",
        h("a.id", { href: Route.item(series, row.item, row.trial) }, row.item),
        row.trial > 1 && h("small.dim", ` trial ${row.trial}`),
      ),
      h("td", h("code.clip", { title: row.message }, row.answer ?? "")),
      h("td", h("code.clip", row.expected ?? "")),
      h("td.number", row.faults ?? h("span.dim", { title: "not checked" }, "–")),
      h("td.number", Format.number(row.output_tokens)),
      h("td.number", Format.cost(row.cost_usd, row.cost_source)),
    );

  return (series, rows, parameters) => {
    const filters = { ...parameters };
    const [body, status] = [h("tbody"), h("span.dim", { role: "status" })];
    const more = h("button.more", { type: "button", onclick: extend }, "Show more");
    let found = [];

    function extend() {
      body.append(...found.slice(body.rows.length, body.rows.length + PAGE).map(tableRow(series)));
      more.hidden = body.rows.length === found.length;
    }

    function refresh() {
      found = matching(rows, filters);
      fill(status, `${Format.number(found.length)} of ${Format.count(rows.length, "attempt")}`);
      fill(body);
      extend();
    }

    const oninput = ({ target }) => {
      filters[target.name] = target.value;
      Route.update({ [target.name]: target.value });
      refresh();
    };

    function menu([name, { label, values }]) {
      const choices = [...new Set([...rows.flatMap(values), filters[name]])].filter(Boolean).sort();
      return (
        choices.length > 0 &&
        h(
          "select",
          { name, oninput, "aria-label": label },
          h("option", { value: "" }, label),
          choices.map((value) =>
            h("option", { value, selected: value === filters[name] }, Format.words(value)),
          ),
        )
      );
    }

    const hint = "Search items, answers and verdicts";
    const search = h("input", {
      type: "search",
      name: "q",
      value: filters.q,
      placeholder: hint,
      "aria-label": hint,
      oninput,
    });
    refresh();
    const element = Dom.card(
      "Attempts",
      h("div.filters", search, Object.entries(FILTERS).map(menu), status),
      h(
        "div.scroll",
        h(
          "table.plain.attempts",
          h(
            "thead",
            h(
              "tr",
              ["Outcome", "Item", "Answer", "Key"].map((name) => h("th", name)),
              ["Faults", "Tokens out", "Cost"].map((name) => h("th.number", name)),
            ),
          ),
          body,
        ),
      ),
      more,
    );
    return { element, search, filtered: found.length < rows.length };
  };
})();
