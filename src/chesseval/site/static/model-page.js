"use strict";

/** One model on one suite: how it was asked, what it used, and each attempt. */
const ModelPage = (() => {
  const { h, card, facts, notes } = Dom;

  function score(series) {
    const { total, not_run: notRun, headline } = series;
    return card(
      "Score",
      h(
        "p.figure",
        Format.outOf(total.outcomes.correct, total.attempts + notRun),
        h("small", ` ${series.success}`),
      ),
      h("div.padded", Outcomes.bar(series), Outcomes.counts(series, { named: true })),
      notes([series.agent, series.record, ...headline].filter(Boolean)),
    );
  }

  const json = (value) => h("code", typeof value === "string" ? value : JSON.stringify(value));

  const settings = ({ settings: given, payloads, runs }) =>
    card(
      "Settings",
      facts([
        ...given.map(([name, value]) => [name, json(value)]),
        ...payloads.map((payload) => ["reasoning sent", json(payload)]),
        ["reasoning sent", !payloads.length && "no reasoning payload"],
        [runs.length > 1 ? "runs" : "run", runs.map((run) => h("div", run))],
      ]),
    );

  const usage = ({ spending }) =>
    card(
      "Tokens, cost and fidelity",
      spending.map(({ model, lines }, place) => [
        place > 0 && h("h3", `Also called: ${model}`),
        facts(lines),
      ]),
    );

  const section = ({ title, rows = [], notes: remarks = [] }) =>
    card(title, rows.length > 0 && Dom.table(rows), notes(remarks));

  return async (index, parameters) => {
    const series = Data.series(index, parameters.suite, parameters.model);
    const own = { suite: series.suite, model: series.label };
    const details = await Data.load(series.file);
    const list = AttemptList(index, series, details.rows, parameters);
    return {
      crumbs: [[series.suite, "#/"], [series.label]],
      keys: () => ({ "/": () => list.search.focus() }),
      shown: () => list.start().then(() => list.isFiltered && list.element.scrollIntoView()),
      element: h(
        "div.stack",
        h(
          "header.title",
          h("h1", series.label),
          [series.suite, ...series.facts].map((f) => h("span.chip", f)),
          h(
            "nav.actions",
            h("a", { href: Route.link("mistakes", own) }, "Its mistakes"),
            h("a", { href: Route.link("search", own) }, "Search its traces"),
          ),
        ),
        [...(series.complete ? [] : [series.headline[0]]), ...details.notes].map((note) =>
          h("p.notice", note),
        ),
        h("div.thirds", score(series), settings(details), usage(details)),
        h(
          "div.sections",
          details.sections.map(section),
          details.figure && Dom.figure(series.figure_title, details.figure),
        ),
        list.element,
      ),
    };
  };
})();
