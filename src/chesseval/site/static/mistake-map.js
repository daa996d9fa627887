"use strict";

/** Models by kinds of mistake, one fidelity tier at a time. Each count leads to its examples. */
const MistakeMap = (() => {
  const { h } = Dom;
  const NOTE =
    "A mistake counts once, however often it is repeated. The shade is its share of the model's " +
    "claims, for a longer trace makes more of both. The checks miss some mistakes, and models can " +
    "be compared only within one fidelity tier.";

  function tierRows(group, fidelity, kinds) {
    const members = group.filter(({ mistakes }) => mistakes.tiers[fidelity]?.claims);
    const shareOf = ({ mistakes: { tiers } }, kind) =>
      (tiers[fidelity][kind] ?? 0) / tiers[fidelity].claims;
    const worst = Math.max(
      ...members.flatMap((series) => kinds.map((kind) => shareOf(series, kind))),
    );

    function row(series) {
      const { suite, label: model, mistakes } = series;
      const counts = mistakes.tiers[fidelity];
      const link = (kind, text, title) =>
        h("a", { href: Route.link("mistakes", { suite, model, kind, fidelity }), title }, text);
      function cell(kind, share) {
        if (!counts[kind]) return h("td.empty", "0");
        const title = `${Format.number(counts[kind])} of ${Format.count(counts.claims, "claim")}`;
        return h(
          "td",
          { style: { "--share": share } },
          link(kind, Format.number(counts[kind]), title),
        );
      }
      const inTraces = `in ${Format.count(counts.traces, "trace")}`;
      return h(
        "tr",
        h("th", { scope: "row" }, model),
        h("td.strong", link(null, Format.outOf(counts.mistakes, counts.claims), inTraces)),
        kinds.map((kind) => cell(kind, shareOf(series, kind) / worst)),
        cell("taken_back", 0),
      );
    }

    const heading = h(
      "tr.category",
      h("th", { scope: "rowgroup" }, Format.capital(Trace.FIDELITY[fidelity][0])),
    );
    return members.length > 0 && h("tbody", heading, members.map(row));
  }

  return (group, names) => {
    const tiers = group.flatMap(({ mistakes }) => Object.values(mistakes.tiers));
    if (!tiers.some(({ claims }) => claims)) return null;
    const kinds = Object.keys(names).filter((kind) => tiers.some((counts) => counts[kind]));
    const titles = ["mistakes / claims", ...kinds.map((kind) => names[kind]), "taken back"];
    const table = h(
      "table.map.mistakes",
      { style: { "--columns": titles.length } },
      h(
        "thead",
        h(
          "tr",
          h("td"),
          titles.map((title) => h("th", { scope: "col" }, title)),
        ),
      ),
      Object.keys(Trace.FIDELITY).map((fidelity) => tierRows(group, fidelity, kinds)),
    );
    return Dom.card(
      "Mistakes in the reasoning, by kind",
      h("div.scroll.tall", LinkGrid(table)),
      h("p.note", NOTE),
    );
  };
})();
