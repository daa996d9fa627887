"use strict";

/** The items on which two models disagree, or which all the models of a table fail. */
const ComparePage = (() => {
  const { h } = Dom;

  /** Each test takes the share of each model's attempts that are right. */
  const CASES = {
    differ: ["they disagree", ([a, b]) => a !== b],
    first: ["the first does better", ([a, b]) => a > b],
    second: ["the second does better", ([a, b]) => a < b],
    both: ["both fail", (shares) => !shares.some(Boolean)],
    all: ["all models fail", (shares) => !shares.some(Boolean)],
  };

  function chosen(index, { suite, a, b, where }) {
    const group = index.groups.find(
      (each) => each.suite === suite && (!a || each.labels.includes(a)),
    );
    if (!group) throw new Error(`There is no model ${a ?? ""} on ${suite} here.`);
    const { labels } = group;
    a ??= labels[0];
    b = labels.includes(b) ? b : (labels.find((label) => label !== a) ?? a);
    return {
      labels,
      filters: { suite, a, b, where: Object.hasOwn(CASES, where) ? where : "differ" },
    };
  }

  /** Returns a model's answered attempts by item. An item that was edited is another item. */
  async function answers(series) {
    const items = new Map();
    for (const row of (await Data.load(series.file)).rows) {
      const key = `${row.version} ${row.item}`;
      const attempt = { ...row, model: series.label };
      if (row.graded !== "error") items.set(key, [...(items.get(key) ?? []), attempt]);
    }
    return items;
  }

  const share = (rows) => rows.filter(({ graded }) => graded === "correct").length / rows.length;

  Feed.define("compare", (index, parameters) => {
    const { labels, filters } = chosen(index, parameters);
    const { suite, a, b, where } = filters;
    const [words, applies] = CASES[where];
    const compared = where === "all" ? labels : [a, b];
    const list = { title: where === "all" ? words : `${a} and ${b}, where ${words}`, common: 0 };
    async function* batches() {
      const models = await Promise.all(
        compared.map((label) => answers(Data.series(index, suite, label))),
      );
      const common = [...new Set(models.flatMap((items) => [...items.keys()]))]
        .map((key) => models.map((items) => items.get(key)).filter(Boolean))
        .filter((answered) => answered.length > 1);
      list.common = common.length;
      return common
        .filter((answered) => applies(answered.map(share)))
        .map((answered) => {
          const attempts = answered.flat();
          // It opens at a failure, which is what there is to look into.
          const { item: id, model, trial } = attempts.find(({ graded }) => graded !== "correct");
          return { suite, id, model, trial, attempts };
        })
        .sort((one, other) => (one.id > other.id) - (one.id < other.id));
    }
    return Object.assign(list, { batches: batches() });
  });

  function row({ suite, id, attempts }, href) {
    const { from, at } = Route.parse(href).parameters;
    const answer = ({ model, trial, outcome, columns }) =>
      h(
        "a",
        {
          href: Route.item({ suite, id, model, trial }, { from, at }),
          tabindex: -1,
        },
        Outcomes.sign(outcome),
        h("span.clip", model),
        h("code.clip", Object.values(columns)[0]),
      );
    return h(
      "li",
      h("p", h("a.id", { href }, id), h("small.dim", Format.words(attempts[0].task_type))),
      h("div.compared", attempts.map(answer)),
    );
  }

  return async (index, parameters) => {
    const { labels, filters } = chosen(index, parameters);
    const models = { required: true, choices: labels.map((label) => [label, label]) };
    const cases = Object.entries(CASES).map(([name, [words]]) => [name, `where ${words}`]);
    const list = Listing({
      index,
      page: "compare",
      parameters: { ...parameters, ...filters },
      title: "Items",
      filters: [
        { name: "a", label: "The first model", ...models },
        { name: "b", label: "The second model", ...models },
        { name: "where", label: "Which items", required: true, choices: cases },
      ],
      remark:
        `An attempt fails unless it is ${Data.series(index, filters.suite, filters.a).success}. ` +
        "An item counts if at least two of the models answered it, and a failed call is no answer. " +
        "Two models disagree where one fails more often than the other.",
      row,
      status: ({ total, list: { common } }) =>
        total === null ? "Loading…" : `${Format.number(total)} of ${Format.count(common, "item")}`,
    });
    const [first, second, where] = list.element.querySelectorAll("select");
    const dimModels = () => (first.disabled = second.disabled = where.value === "all");
    list.element.addEventListener("input", dimModels);
    dimModels();
    return {
      crumbs: [[filters.suite, "#/"], ["Compare models"]],
      element: h(
        "div.stack",
        h("header.title", h("h1", "Compare models"), h("span.chip", filters.suite)),
        list.element,
      ),
      shown() {
        Route.update(filters);
        return list.start();
      },
    };
  };
})();
