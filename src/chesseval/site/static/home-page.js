"use strict";

/** A section for each suite, prompt variant and scoring: only like results stand side by side. */
const HomePage = (() => {
  const { h } = Dom;
  const FEW = 6; // With more models than this, or ratings, the cards take the whole width.

  const letter = (index) =>
    (index < 26 ? "" : letter(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));

  function actions({ suite, labels: [a, b] }) {
    const compare = (where) => Route.link("compare", { suite, a, b, where });
    return h(
      "nav.actions",
      b && h("a", { href: compare("differ") }, "Where two disagree"),
      b && h("a", { href: compare("all") }, "Where all fail"),
      h("a", { href: Route.link("search", { suite }) }, "Search traces"),
    );
  }

  function section(shown, index) {
    const { suite, facts, extents, labels, table, figure } = shown;
    const group = labels.map((label, place) => ({
      ...Data.series(index, suite, label),
      letter: letter(place),
      row: table?.rows[place],
    }));
    return h(
      "section.group",
      { tabindex: -1 },
      h(
        "header.title",
        h("h1", suite),
        [...(extents.length > 1 ? [] : extents), ...facts].map((fact) => h("span.chip", fact)),
        actions(shown),
      ),
      h(
        "div.summary",
        { class: group.length > FEW || table?.ratings.length ? "many" : "" },
        ModelTable(group, shown),
        table && CostPlot(group),
        h(
          "div.stack",
          table?.sections.map(({ title, rows }) => Dom.card(title, Dom.table(rows))),
          MistakeMap(group, index.kinds),
          figure && Dom.figure(group[0].figure_title, figure),
          TaskMap(group),
        ),
      ),
    );
  }

  /** Sections of one suite are told apart by their options, or else by their models. */
  function nameOf({ suite, facts, labels }, groups) {
    const twins = groups.filter((group) => group.suite === suite);
    if (twins.length === 1) return suite;
    const own = facts.filter((fact) => !twins.every((twin) => twin.facts.includes(fact)));
    const models = labels[0] + (labels.length > 1 ? ` and ${labels.length - 1} more` : "");
    const alike = twins.filter((twin) => String(twin.facts) === String(facts));
    return `${suite}: ${alike.length > 1 ? models : own.join(", ") || "plain"}`;
  }

  return async (index) => {
    const sections = index.groups.map((group) => section(group, index));
    function go(target) {
      target.focus({ preventScroll: true });
      target.scrollIntoView();
    }
    const jump = (group, place) =>
      h(
        "button.chip",
        { type: "button", onclick: () => go(sections[place]) },
        nameOf(group, index.groups),
      );
    const contents =
      sections.length > 1 && h("nav.title", { "aria-label": "Suites" }, index.groups.map(jump));
    return { crumbs: [], element: h("div.home", contents, sections) };
  };
})();
