"use strict";

/** An outcome always has a sign or a word beside its colour. */
const Outcomes = (() => {
  const { h } = Dom;
  const SIGNS = {
    correct: "✓",
    wrong: "✕",
    illegal: "⊘",
    truncated: "⋯",
    format_error: "?",
    refused: "–",
    error: "!",
  };
  const NAMES = Object.keys(SIGNS);

  const sign = (outcome) =>
    h(
      "span.sign",
      {
        class: outcome,
        role: "img",
        "aria-label": Format.words(outcome),
        title: Format.words(outcome),
      },
      SIGNS[outcome],
    );

  const badge = (outcome, text = Format.words(outcome)) => h("span.badge", sign(outcome), text);

  const present = (tally) => NAMES.filter((name) => tally.outcomes[name]);

  const counts = (tally) =>
    h(
      "span.counts",
      present(tally).map((name) => badge(name, Format.number(tally.outcomes[name]))),
    );

  /** Attempts that were selected and never made keep their share, as an empty stretch. */
  const bar = (tally, notRun) =>
    h(
      "span.bar",
      { "aria-hidden": "true" },
      present(tally).map((name) => h("i", { class: name, style: { flex: tally.outcomes[name] } })),
      notRun > 0 && h("i", { style: { flex: notRun } }),
    );

  const legend = (tallies) =>
    h(
      "p.legend",
      NAMES.filter((name) => tallies.some((t) => t.outcomes[name])).map((n) => badge(n)),
    );

  return { NAMES, SIGNS, sign, badge, counts, bar, legend };
})();
