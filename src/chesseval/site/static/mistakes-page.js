"use strict";

/** The examples of the mistakes that the checks found, by model, kind and fidelity tier. */
const MistakesPage = (() => {
  const { h } = Dom;
  const TAKEN_BACK = "taken_back";

  const kindsOf = (index) => ({ ...index.kinds, [TAKEN_BACK]: "taken back" });
  const sum = (values) => values.reduce((total, value) => total + value, 0);

  Feed.define("mistakes", (index, { suite, model, kind, fidelity }) => {
    const kinds = Object.keys(kindsOf(index)).filter((name) =>
      kind ? name === kind : name !== TAKEN_BACK,
    );
    const group = index.series.filter(
      (series) => series.suite === suite && (!model || series.label === model),
    );
    const isOfTier = (tier) => !fidelity || tier === fidelity;
    const tiers = group
      .flatMap(({ mistakes }) => Object.entries(mistakes.tiers))
      .filter(([tier]) => isOfTier(tier));
    async function* batches() {
      for (const { label, mistakes } of group)
        for (const name of kinds.filter((each) => mistakes.examples[each]))
          for await (const examples of Data.parts(mistakes.examples[name]))
            yield examples
              .filter((example) => isOfTier(example.fidelity))
              .map(({ fault, ...rest }) => ({
                ...rest,
                suite,
                model: label,
                view: { fault },
                taken_back: name === TAKEN_BACK,
              }));
    }
    return {
      title: [model, kindsOf(index)[kind] ?? "mistakes"].filter(Boolean).join(", "),
      total: sum(tiers.flatMap(([, counts]) => kinds.map((name) => counts[name] ?? 0))),
      batches: batches(),
    };
  });

  const row = (kinds) => (entry, href) =>
    Excerpt(entry, href, {
      tone: entry.taken_back ? "taken-back" : "",
      facts: [Trace.FIDELITY[entry.fidelity][0]],
      reason: [Faults.title(entry, kinds), " ", entry.message],
    });

  return async (index, parameters) => {
    const { suite } = parameters;
    const group = index.series.filter((series) => series.suite === suite);
    if (!group.length) throw new Error(`There is no suite ${suite} here.`);
    const tiers = new Set(group.flatMap(({ mistakes }) => Object.keys(mistakes.tiers)));
    const list = Listing({
      index,
      page: "mistakes",
      parameters,
      title: "Examples",
      filters: [
        { name: "model", label: "Any model", choices: group.map(({ label }) => [label, label]) },
        { name: "kind", label: "Any kind that stands", choices: Object.entries(kindsOf(index)) },
        {
          name: "fidelity",
          label: "Any fidelity",
          choices: [...tiers].map((tier) => [tier, Trace.FIDELITY[tier][0]]),
        },
      ],
      row: row(index.kinds),
      status: ({ total }) => Format.count(total, "example"),
    });
    return {
      crumbs: [[suite, "#/"], ["Mistakes"]],
      element: h(
        "div.stack",
        h("header.title", h("h1", "Mistakes"), h("span.chip", suite)),
        list.element,
      ),
      shown: list.start,
    };
  };
})();
