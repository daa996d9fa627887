"use strict";

/** Models by task types, as counts. Each cell leads to its attempts. */
const TaskMap = (() => {
  const { h } = Dom;

  function cell(series, filter) {
    const tallies = series.categories.find(({ name }) => name === filter.category);
    const tally = filter.type ? tallies?.types.find(({ name }) => name === filter.type) : tallies;
    if (!tally) return h("td.empty", { title: "no attempt" }, "·");
    const { correct, attempts, errors, rate } = tally;
    const remarks = [rate && `${Format.rate(rate)}, 95% interval`, errors && `${errors} in error`];
    // A failed call is not the model's miss, so a cell that has one gets no shade.
    const style = errors ? null : { "--share": correct / attempts };
    return h(
      "td",
      { style, class: errors ? "unsure" : "" },
      h(
        "a",
        {
          href: Route.model(series, filter),
          title: [series.label, ...remarks].filter(Boolean).join("\n"),
        },
        `${correct}/${attempts}`,
        errors > 0 && Outcomes.sign("error"),
      ),
    );
  }

  /** Under "Short Tactics", short_tactics_theme_pin is "theme pin". */
  function shortened(type, category) {
    const [name, prefix] = [Format.words(type), `${category.toLowerCase()} `];
    return name.startsWith(prefix) ? name.slice(prefix.length) : name;
  }

  function rows(group, category) {
    const types = group.flatMap(
      (s) => s.categories.find(({ name }) => name === category)?.types ?? [],
    );
    const row = (label, filter) =>
      h(
        "tr",
        { class: filter.type ? "" : "category" },
        h("th", { scope: "row", title: filter.type }, label),
        group.map((series) => cell(series, filter)),
      );
    return h(
      "tbody",
      row(category, { category }),
      namesOf(types).map((type) => row(shortened(type, category), { category, type })),
    );
  }

  const namesOf = (tallies) => [...new Set(tallies.map(({ name }) => name))].sort();

  const heading = (series) =>
    h(
      "th",
      { scope: "col" },
      h("a", { href: Route.model(series) }, series.label),
      !series.complete && h("small.warn", "incomplete"),
    );

  return (group) =>
    Dom.card(
      group[0].map_title,
      h(
        "div.scroll.tall",
        LinkGrid(
          h(
            "table.map",
            { style: { "--columns": group.length } },
            h("thead", h("tr", h("td"), group.map(heading))),
            namesOf(group.flatMap((series) => series.categories)).map((name) => rows(group, name)),
          ),
        ),
      ),
    );
})();
