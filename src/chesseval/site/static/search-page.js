"use strict";

/** Finds words in the models' traces and replies, which are loaded only once there is a search. */
const SearchPage = (() => {
  const { h } = Dom;
  const CONTEXT = 110; // Characters on each side of a match.

  /** A slice would keep the whole trace in memory, so its characters are copied. */
  const copied = (text) => [...text].join("");

  function found({ id, trial, turn, text }, pattern, { suite, label: model }, q) {
    const at = text.search(pattern);
    if (at < 0) return [];
    const matches = text.match(pattern);
    const end = at + matches[0].length;
    const excerpt = [
      text.slice(Math.max(0, at - CONTEXT), at),
      matches[0],
      text.slice(end, end + CONTEXT),
    ];
    const view = { q, ...(turn && { line: "game", ply: turn }) };
    return {
      suite,
      id,
      model,
      trial,
      turn,
      view,
      times: matches.length,
      excerpt: excerpt.map(copied),
    };
  }

  Feed.define("search", (index, { suite, model, q }) => {
    const pattern = Trace.pattern(q);
    const searched = index.series.filter(
      (series) =>
        pattern && (!suite || series.suite === suite) && (!model || series.label === model),
    );
    const list = { title: `“${q}” in traces`, isAsked: Boolean(pattern), read: 0 };
    async function* batches() {
      for (const series of searched)
        for await (const texts of Data.parts(series.texts)) {
          list.read += texts.length;
          yield texts.flatMap((text) => found(text, pattern, series, q));
        }
    }
    return Object.assign(list, { batches: batches() });
  });

  const row = (entry, href) =>
    Excerpt(entry, href, {
      tone: "found",
      facts: [
        entry.turn && `ply ${entry.turn}`,
        entry.times > 1 && `${Format.number(entry.times)} times`,
      ],
    });

  function status({ entries, isDone, list: { isAsked, read } }) {
    if (!isAsked) return "";
    const replies = `${Format.number(read)} ${read === 1 ? "reply" : "replies"}`;
    return `${Format.number(entries.length)} of ${replies}${isDone ? "" : " so far…"}`;
  }

  /** "truncated" is in no reply, so a search for an outcome's name leads to its attempts. */
  function withOutcome(index, q = "") {
    const outcome = q.trim().toLowerCase().replace(" ", "_");
    const links = index.series
      .filter(({ outcomes }) => Object.hasOwn(outcomes, outcome) && outcomes[outcome])
      .map((series) => {
        const href = Route.model(series, { outcome, scoring: series.scoring });
        const text = `${series.label} on ${series.suite} (${series.outcomes[outcome]})`;
        return [" ", h("a", { href }, text)];
      });
    return links.length > 0 && h("p.with-outcome", "Attempts with this outcome:", links);
  }

  return async (index, parameters) => {
    const outcomes = h("div", withOutcome(index, parameters.q));
    const choices = (name) =>
      [...new Set(index.series.map((series) => series[name]))].sort().map((v) => [v, v]);
    const list = Listing({
      index,
      page: "search",
      parameters,
      title: "Traces and replies",
      filters: [
        { name: "q", label: "A word, a move or a phrase" },
        { name: "suite", label: "Any suite", choices: choices("suite") },
        { name: "model", label: "Any model", choices: choices("label") },
      ],
      row,
      status,
    });
    list.search.oninput = () => Dom.fill(outcomes, withOutcome(index, list.search.value));
    return {
      crumbs: [["Search"]],
      element: h("div.stack", h("header.title", h("h1", "Search"), outcomes), list.element),
      keys: () => ({ "/": () => list.search.focus() }),
      shown() {
        if (!parameters.q) list.search.focus();
        return list.start();
      },
    };
  };
})();
