"use strict";

/** A reply's unedited text, in which the moves that it calculates and its faults are marked. */
const Trace = (() => {
  const { h } = Dom;
  const FIDELITY = {
    full_text: ["full text", "The raw chain of thought."],
    summary: ["summary", "The provider's summary of private reasoning, not the reasoning itself."],
    plain: ["plain", "Reasoning written in the visible answer."],
    none: ["no reasoning", "The reply shows no reasoning."],
  };

  const fidelity = (tier) =>
    h("span.chip.fidelity", { title: FIDELITY[tier][1] }, FIDELITY[tier][0]);

  /** A piece of text is a string, or {text, line, ply, fault}. */
  function piece(part, faults) {
    if (typeof part === "string") return part;
    const fault = faults[part.fault];
    return h(
      fault ? "mark" : "span",
      {
        class: part.line === undefined ? "" : "ply",
        title: fault?.message,
        "data-line": part.line,
        "data-ply": part.ply,
        "data-fault": part.fault,
      },
      part.text,
    );
  }

  const text = (parts, faults) =>
    h(
      "div.text",
      parts.map((part) => piece(part, faults)),
    );
  const plain = (parts) => parts.map((part) => part.text ?? part).join("");

  return { FIDELITY, fidelity, text, plain };
})();
