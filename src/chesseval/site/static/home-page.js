"use strict";

/** A section for each suite, prompt variant and scoring: only like results stand side by side. */
const HomePage = (() => {
  const { h } = Dom;
  const FEW = 6; // With more models than this, the map takes the whole width.

  const letter = (index) =>
    (index < 26 ? "" : letter(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));

  function rate(series) {
    if (!series.complete) return h("span.warn", { title: series.headline[0] }, "incomplete");
    if (!series.total.rate) return h("span.dim", "counts only");
    const weighted = series.is_weighted && h("small.record", "weighted by task type");
    return [Format.rate(series.total.rate), weighted];
  }

  const cost = ({ cost_usd: usd, known_usd: known, cost_source: source }) =>
    usd === null && known ? `at least ${Format.dollars(known)}` : Format.cost(usd, source);

  function row(series, other, uneven) {
    const { total, not_run: notRun } = series;
    const selected = total.attempts + notRun;
    return h(
      "tr",
      h(
        "th",
        { scope: "row" },
        h(
          "a.model",
          { href: Route.model(series) },
          h("span.letter", series.letter),
          h("span", series.label),
        ),
        series.agent && h("small.record", series.agent),
        series.record && h("small.record", series.record),
        uneven && h("small.record", series.facts[0]),
      ),
      h("td.number.strong", Format.outOf(total.outcomes.correct, selected)),
      h("td.number", rate(series)),
      other &&
        h(
          "td.number",
          { "data-label": other },
          total.audited === null ? "" : Format.outOf(total[other], selected),
        ),
      h(
        "td.outcomes",
        Outcomes.bar(total, notRun),
        Outcomes.counts(total),
        notRun > 0 && h("small.warn", `${Format.number(notRun)} not run`),
      ),
      h("td.number", { "data-label": "cost" }, cost(series)),
    );
  }

  function scores(group, scoring, notes) {
    const uneven = new Set(group.map(({ facts: [extent] }) => extent)).size > 1;
    const [{ success }] = group;
    const other = scoring && (scoring === "paper" ? "audited" : "paper");
    return Dom.card(
      "Models",
      h(
        "div.scroll",
        h(
          "table.plain.scores",
          h(
            "thead",
            h(
              "tr",
              h("th", "Model"),
              h("th.number", success[0].toUpperCase() + success.slice(1)),
              h("th.number", "Rate (95% interval)"),
              other && h("th.number", { title: `Correct by the ${other} scoring` }, other),
              h("th", "Outcomes"),
              h(
                "th.number",
                { title: "Of the replies shown, a judge's and an opponent's included" },
                "Cost",
              ),
            ),
          ),
          h(
            "tbody",
            group.map((series) => row(series, other, uneven)),
          ),
        ),
      ),
      Outcomes.legend(group.map((series) => series.total)),
      notes.length > 0 &&
        h(
          "p.note",
          "From the suite's report, whose tables are on each model's page: ",
          notes.join(" "),
        ),
    );
  }

  function section({ suite, facts, extents, scoring, caveat, notes, labels, figure }, index) {
    const group = labels.map((label, place) => ({
      ...index.series.find((series) => series.suite === suite && series.label === label),
      letter: letter(place),
    }));
    return h(
      "section.group",
      h(
        "header.title",
        h("h1", suite),
        [...(extents.length > 1 ? [] : extents), ...facts].map((fact) => h("span.chip", fact)),
      ),
      caveat && h("p.notice", caveat),
      h(
        "div.summary",
        { class: group.length > FEW ? "many" : "" },
        scores(group, scoring, notes),
        CostPlot(group),
        h(
          "div.stack",
          figure && Dom.figure(group[0].figure_title, figure),
          TaskMap(group),
        ),
      ),
    );
  }

  return async (index) => {
    const sections = index.groups.map((group) => section(group, index));
    const jump = (group, place) =>
      h(
        "button.chip",
        { type: "button", onclick: () => sections[place].scrollIntoView() },
        group.suite,
        index.groups.filter(({ suite }) => suite === group.suite).length > 1 &&
          `: ${group.facts.join(", ")}`,
      );
    const contents =
      sections.length > 1 && h("nav.title", { "aria-label": "Suites" }, index.groups.map(jump));
    return { crumbs: [], element: h("div.home", contents, sections) };
  };
})();
