"use strict";

/** A retrograde proof's rubric, with each mark and the passage that the judge quoted for it. */
const Proof = (() => {
  const { h } = Dom;
  const MARKS = new Map([
    [1, ["correct", "met"]],
    [0.5, ["truncated", "half met"]],
    [0, ["wrong", "not met"]],
    [null, ["error", "not marked"]],
  ]);

  function obligation({ text, weight, score, quote, by_board: byBoard }) {
    const [tone, word] = MARKS.get(score);
    return h(
      "div.obligation",
      { class: tone },
      h(
        "p",
        h("b", word),
        h("span.dim", ` · weight ${weight} · by the ${byBoard ? "board" : "judge"}`),
      ),
      h("p", text),
      quote ? h("blockquote", quote) : null,
    );
  }

  return ({ judge, proof, reward, rubric, rubric_origin: origin, null_reason: reason }) => {
    if (!judge)
      return h("p.note", "No judge read the proof. Only the answer was checked, on the board.");
    return h(
      "div",
      Dom.facts([
        ["proof", proof && Format.words(proof)],
        ["reward", reward === null ? `none: ${reason}` : reward.toFixed(2)],
        ["judge", judge],
        ["rubric", origin && Format.words(origin)],
      ]),
      rubric?.map(obligation),
    );
  };
})();
