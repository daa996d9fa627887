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

  /** A piece of text is a string, or {text, line, ply, fault, breaks}. */
  function piece(part, { faults, lines }) {
    if (typeof part === "string") return part;
    const [fault, line] = [faults[part.fault], lines[part.line]];
    const classes = [
      line && "ply",
      line && !line.sure && "unsure",
      fault?.taken_back && "taken-back",
    ];
    return h(
      fault || part.breaks ? "mark" : "span",
      {
        class: classes.filter(Boolean).join(" "),
        title: fault?.message ?? (line && !line.sure && line.caption),
        "data-line": part.line,
        "data-ply": part.ply,
        "data-fault": part.fault,
      },
      part.text,
    );
  }

  const text = (parts, attempt) =>
    h(
      "div.text",
      parts.map((part) => piece(part, attempt)),
    );
  const plain = (parts) => parts.map((part) => part.text ?? part).join("");

  /** Of a game, only one turn's texts are read at a time. */
  const texts = (attempt, shown) =>
    attempt.texts.filter(({ turn }) => turn === null || turn === shown);

  /** Returns [name, line] for each line that those texts calculate, in their order. */
  function lines(attempt, turn) {
    const names = texts(attempt, turn).flatMap(({ parts }) => parts.map((part) => part.line));
    return [...new Set(names)].filter(Boolean).map((name) => [name, attempt.lines[name]]);
  }

  /** Returns the faults that are not repetitions, as [those that stand, those taken back]. */
  function mistakes({ faults }) {
    const distinct = faults.filter(({ repeats }) => repeats === null);
    return [false, true].map((is) => distinct.filter((fault) => fault.taken_back === is));
  }

  /** Returns the pattern of a search: its words in a row, in any case, or null if it has none. */
  function pattern(query = "") {
    const words = query.split(/\s+/).filter(Boolean);
    const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    return words.length ? new RegExp(escaped.join("\\s+"), "gi") : null;
  }

  /** Returns the range of each match in an element's text, which may span its marks. */
  function ranges(element, wanted) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    let [node, start] = [walker.nextNode(), 0];
    function at(offset) {
      while (offset > start + node.length) [start, node] = [start + node.length, walker.nextNode()];
      return [node, offset - start];
    }
    return [...element.textContent.matchAll(wanted)].map(({ index, 0: { length } }) => {
      const range = new Range();
      range.setStart(...at(index));
      range.setEnd(...at(index + length));
      return range;
    });
  }

  /** Highlights what a search found in the texts under an element, and returns the first place. */
  function highlight(root, query) {
    const wanted = pattern(query);
    const found = wanted
      ? [...root.querySelectorAll(".text")].flatMap((e) => ranges(e, wanted))
      : [];
    CSS.highlights?.set(
      "found",
      found.reduce((all, range) => all.add(range), new Highlight()),
    );
    return found[0];
  }

  return { FIDELITY, fidelity, text, plain, texts, lines, mistakes, pattern, highlight };
})();
