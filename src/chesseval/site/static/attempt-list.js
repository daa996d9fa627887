"use strict";

/** One model's attempts, to filter and search. */
const AttemptList = (() => {
  const { h } = Dom;
  const MARKS = {
    "with a fault": (row) => row.faults > 0,
    "with a self-correction": (row) => row.taken_back,
    "right, on an illegal line": (row) => row.unsound,
    "scorings differ": (row) =>
      row.audited && (row.paper === "correct") !== (row.audited === "correct"),
    "audit flag": (row) => row.flagged,
  };

  /** An attempt has each outcome that its page shows, unless one scoring is chosen. */
  function outcomes(row, { scoring }) {
    const isChosen = row.audited && ["paper", "audited"].includes(scoring);
    return isChosen ? [row[scoring]] : Outcomes.of(row);
  }

  const FILTERS = {
    outcome: { label: "Any outcome", values: outcomes },
    category: { label: "Any category", values: (row) => [row.category] },
    type: { label: "Any task type", values: (row) => [row.task_type] },
    fidelity: { label: "Any fidelity", values: (row) => [row.fidelity] },
    mark: {
      label: "Marked or not",
      values: (row) => Object.keys(MARKS).filter((m) => MARKS[m](row)),
    },
  };
  const SCORING = {
    name: "scoring",
    label: "Either scoring",
    choices: ["paper", "audited"].map((name) => [name, `${name} scoring`]),
  };

  /** Returns all that a search covers: what the list shows of an attempt, and its verdict. */
  function wordsOf(row) {
    const names = [...Outcomes.of(row), row.detail ?? "", row.category, row.task_type];
    const texts = [row.item, row.message, ...Object.values(row.columns)];
    return [...texts, ...names, ...names.map(Format.words)].join("\n").toLowerCase();
  }

  function matching(rows, filters) {
    const terms = (filters.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const has = (row, name) =>
      FILTERS[name].values(row, filters).includes(filters[name]) ||
      // A game is listed as a win or a draw, but is still graded as correct or wrong.
      (name === "outcome" && !row.audited && row.graded === filters.outcome);
    const chosen = Object.keys(FILTERS).filter((name) => filters[name]);
    return rows.filter(
      (row) =>
        chosen.every((name) => has(row, name)) &&
        terms.every((term) => wordsOf(row).includes(term)),
    );
  }

  Feed.define("model", (index, filters) => {
    const { suite, label: model, file } = Data.series(index, filters.suite, filters.model);
    const chosen = [...Object.keys(FILTERS), "q"].map((name) => filters[name]).filter(Boolean);
    async function* batches() {
      const { rows } = await Data.load(file);
      return matching(rows, filters).map((row) => ({
        suite,
        id: row.item,
        model,
        trial: row.trial,
        row,
      }));
    }
    return { title: [model, ...chosen.map(Format.words)].join(", "), batches: batches() };
  });

  /** Where the two scorings differ, both are named. */
  function outcomeCell(row) {
    const [first, second = first] = Outcomes.of(row);
    if (first === second) return Outcomes.badge(first);
    const named = (name) => h("div", Outcomes.badge(row[name]), h("small.dim", ` ${name}`));
    return ["paper", "audited"].map(named);
  }

  const tableRow =
    (titles) =>
    ({ row }, href) =>
      h(
        "tr",
        h("td.nowrap", outcomeCell(row)),
        h(
          "td",
          h("a.id", { href }, row.item),
          row.trial > 1 && h("small.dim", ` trial ${row.trial}`),
        ),
        titles.map((title) => h("td", h("code.clip", { title: row.message }, row.columns[title]))),
        h("td.number", row.faults ?? h("span.dim", { title: "not checked" }, "–")),
        h("td.number", Format.number(row.output_tokens)),
        h("td.number", Format.cost(row.cost_usd, row.cost_source)),
      );

  return (index, series, rows, parameters) => {
    const titles = [...new Set(rows.flatMap((row) => Object.keys(row.columns)))];
    const [outcome, ...others] = Object.entries(FILTERS).map(([name, { label, values }]) => {
      const found = [...new Set(rows.flatMap((row) => values(row, {})))].filter(Boolean).sort();
      return { name, label, choices: found.map((value) => [value, Format.words(value)]) };
    });
    const search = { name: "q", label: "Search items, answers and verdicts" };
    const list = Listing({
      index,
      page: "model",
      parameters,
      title: "Attempts",
      filters: [search, outcome, ...(series.scoring ? [SCORING] : []), ...others],
      head: h(
        "tr",
        ["Outcome", "Item", ...titles].map((name) => h("th", name)),
        ["Mistakes", "Tokens out", "Cost"].map((name) => h("th.number", name)),
      ),
      row: tableRow(titles),
      status: ({ entries }) =>
        `${Format.number(entries.length)} of ${Format.count(rows.length, "attempt")}`,
    });
    return { ...list, isFiltered: [...Object.keys(FILTERS), "q"].some((name) => parameters[name]) };
  };
})();
