"use strict";

/** Writes a tree of variations as PGN. A model's words stay inside a tag or a comment. */
const Pgn = (() => {
  const START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
  const ROSTER = { Event: "?", Site: "?", Date: "????.??.??", Round: "?", White: "?", Black: "?" };

  const oneLine = (text) => text.replace(/[\s\p{Cc}]+/gu, " ");
  const tag = ([name, value]) =>
    `[${name.replace(/\W/g, "")} "${oneLine(value).replace(/["\\]/g, "\\$&")}"]`;
  const comment = (text) => `{${oneLine(text).replace(/[{}]/g, "")}}`;

  function written({ move, turn, number, sure }, isNumbered, wasSure) {
    const blacksLabel = isNumbered ? `${number}... ` : "";
    const label = turn === "w" ? `${number}. ` : blacksLabel;
    return label + move.san + (wasSure && !sure ? ` ${comment("This position is unsure.")}` : "");
  }

  /** Returns the tokens of all that follows a node. A move that cannot be played is a comment. */
  function continuation(node, isNumbered) {
    const isSure = node.sure ?? true;
    const broken = node.children.filter(({ move }) => !move.uci);
    const remarks = broken.map(({ move }) => comment(`${move.text}: ${move.reason}`));
    const [main, ...others] = node.children.filter(({ move }) => move.uci);
    if (!main) return remarks;
    const variation = (other) =>
      `(${[written(other, true, isSure), ...continuation(other, false)].join(" ")})`;
    return [
      ...remarks,
      written(main, isNumbered || remarks.length > 0, isSure),
      ...others.map(variation),
      ...continuation(main, others.length > 0),
    ];
  }

  return (root, tags) => {
    const start = root.fen === START ? {} : { SetUp: "1", FEN: root.fen };
    const all = { ...ROSTER, Result: "*", ...tags, ...start };
    const moves = [...continuation(root, true), all.Result].join(" ");
    return `${Object.entries(all).map(tag).join("\n")}\n\n${moves}\n`;
  };
})();
