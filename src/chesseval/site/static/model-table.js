"use strict";

/**
 * A section's models. On the left are the figures of `chesseval table`, which are on the items
 * that the models have in common. On the right are the outcomes of all their attempts.
 */
const ModelTable = (() => {
  const { h } = Dom;
  const DOWNLOADS = { csv: ["CSV", "csv"], markdown: ["Markdown", "md"], latex: ["LaTeX", "tex"] };

  function rank({ rank_low: low, rank_high: high, placed }) {
    const range = [...new Set([low, high])].filter(Boolean).join("–");
    return placed && range ? `(${range})` : range;
  }

  function cost({ row, known_usd: known, cost_source: source, total }) {
    const isPartlyKnown = row.cost_usd === null && known && row.attempts === total.attempts;
    return isPartlyKnown ? `at least ${Format.dollars(known)}` : Format.cost(row.cost_usd, source);
  }

  /** Returns the table's columns, as {title, cell(series)}. */
  function figures(group, { is_weighted: isWeighted, shares_items: isShared, ratings }) {
    const means = [...new Set(group.flatMap(({ row }) => Object.keys(row.means)))].sort();
    return [
      group.length > 1 && isShared && { title: "Rank", cell: ({ row }) => rank(row) },
      ...ratings.map(([title, cells], column) => ({
        title,
        cell: (series) => h(column ? "span" : "b.strong", cells[group.indexOf(series)]),
      })),
      {
        title: group[0].success,
        cell: ({ row }) => h("b.strong", Format.outOf(row.correct, row.attempts)),
      },
      {
        title: `${isWeighted ? "Weighted rate" : "Rate"} (95%)`,
        cell: ({ row }) => (row.rate ? Format.rate(row.rate) : h("span.dim", "counts only")),
      },
      ...means.map((name) => ({
        title: Format.words(name),
        cell: ({ row }) => row.means[name] ?? "–",
      })),
      { title: "Cost", cell: cost },
    ].filter(Boolean);
  }

  function outcomes(series) {
    const { total, not_run: notRun, scoring, complete, headline } = series;
    const other = scoring === "paper" ? "audited" : "paper";
    const remarks = [
      scoring &&
        total.audited !== null &&
        h(
          "small.dim",
          `${Format.outOf(total[other], total.attempts + notRun)} by the ${other} scoring`,
        ),
      !complete && h("small.warn", { title: headline[0] }, "incomplete"),
      notRun > 0 && h("small.warn", `${Format.number(notRun)} not run`),
    ];
    return h("td.outcomes", Outcomes.bar(series), h("div.tally", Outcomes.counts(series), remarks));
  }

  const line = (series, columns, isUneven) =>
    h(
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
        [series.agent, series.record, isUneven && series.facts[0]]
          .filter(Boolean)
          .map((text) => h("small.record", text)),
      ),
      columns.map(({ title, cell }) =>
        h("td.number", { "data-label": title }, series.row.attempts ? cell(series) : "–"),
      ),
      outcomes(series),
    );

  const downloads = (suite, file) =>
    h(
      "span.actions",
      h("span.dim", "Download"),
      Object.entries(DOWNLOADS).map(([format, [name, ending]]) => {
        const onclick = async () =>
          Export.download(`${suite}.${ending}`, `${(await Data.load(file))[format]}\n`);
        return h("button.link", { type: "button", onclick }, name);
      }),
    );

  /** A user's own tests have no table, and so only their outcomes. */
  return (group, { suite, table, extents, notes }) => {
    const columns = table ? figures(group, table) : [];
    const common = table && Format.count(table.items, group.length > 1 ? "common item" : "item");
    const items = table?.shares_items || group.length === 1 ? common : "their own items";
    const head = h(
      "tr",
      h("th", "Model"),
      columns.map(({ title }) => h("th.number", title)),
      h("th", "Outcomes of all attempts"),
    );
    const body = group.map((series) => line(series, columns, extents.length > 1));
    const ofSuite = `From the suite's report, whose tables are on each model's page: ${notes.join(" ")}`;
    return Dom.card(
      [
        h("span", table ? `Models, on ${items}` : "Models"),
        table && downloads(suite, table.downloads),
      ],
      h("div.scroll", LinkGrid(h("table.plain.scores", h("thead", head), h("tbody", body)))),
      Outcomes.legend(group),
      Dom.notes([...(table?.notes ?? []), ...(notes.length ? [ofSuite] : [])]),
    );
  };
})();
