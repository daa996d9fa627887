"use strict";

/** An outcome always has a sign or a word beside its colour. */
const Outcomes = (() => {
  const { h } = Dom;
  const SIGNS = new Map(
    Object.entries({
      correct: "✓",
      win: "✓",
      draw: "½",
      unfinished: "∗",
      wrong: "✕",
      loss: "✕",
      illegal: "⊘",
      truncated: "⋯",
      format_error: "?",
      refused: "–",
      error: "!",
    }),
  );
  const NAMES = [...SIGNS.keys()];

  /** A suite's own word for an outcome is drawn in a neutral way. */
  const look = (outcome) =>
    SIGNS.has(outcome) ? { tone: outcome, sign: SIGNS.get(outcome) } : { tone: "draw", sign: "•" };

  function sign(outcome) {
    const [{ tone, sign: text }, title] = [look(outcome), Format.words(outcome)];
    return h("span.sign", { class: tone, role: "img", "aria-label": title, title }, text);
  }

  const badge = (outcome, text = Format.words(outcome)) => h("span.badge", sign(outcome), text);

  /** Returns an attempt's outcome, or where the suite has two scorings the paper's and the audited. */
  const of = ({ outcome, paper, audited }) => (audited ? [paper, audited] : [outcome]);

  /** Returns the outcomes that some models have, in the usual order. */
  const present = (...group) =>
    [...new Set([...NAMES, ...group.flatMap(({ outcomes }) => Object.keys(outcomes))])].filter(
      (name) => group.some(({ outcomes }) => outcomes[name]),
    );

  /** Each count leads to just the attempts that it counts. */
  const counts = (series, { named = false } = {}) =>
    h(
      "span.counts",
      present(series).map((outcome) => {
        const text = [Format.number(series.outcomes[outcome]), named && Format.words(outcome)];
        const href = Route.model(series, { outcome, scoring: series.scoring });
        return h("a", { href }, badge(outcome, text.filter(Boolean).join(" ")));
      }),
    );

  /** Attempts that were selected and never made keep their share, as an empty stretch. */
  const bar = (series) =>
    h(
      "span.bar",
      { "aria-hidden": "true" },
      present(series).map((name) =>
        h("i", { class: look(name).tone, style: { flex: series.outcomes[name] } }),
      ),
      series.not_run > 0 && h("i", { style: { flex: series.not_run } }),
    );

  const legend = (group) =>
    h(
      "p.legend",
      present(...group).map((name) => badge(name)),
    );

  return { look, sign, badge, of, counts, bar, legend };
})();
