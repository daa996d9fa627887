"use strict";

/** Where the pieces stand. It knows no rules: every move was found legal when the site was built. */
const Position = (() => {
  const FILES = "abcdefgh";

  /** Returns {pieces: Map of square to letter, turn: "w" | "b" | null, number}. */
  function parse(fen) {
    const [placement, turn = null, , , , number = 1] = fen.trim().split(/\s+/);
    const pieces = new Map();
    placement.split("/").forEach((row, index) => {
      [...row.replace(/\d/g, (gap) => ".".repeat(gap))].forEach((letter, file) => {
        if (letter !== ".") pieces.set(FILES[file] + (8 - index), letter);
      });
    });
    return { pieces, turn, number: Number(number) };
  }

  /** Returns the position after a move in UCI. "0000" passes. */
  function play({ pieces: before, turn, number }, uci) {
    const pieces = new Map(before);
    const after = { pieces, turn: turn === "b" ? "w" : "b", number: number + (turn === "b") };
    if (uci === "0000") return after;
    const [from, to, promotion] = [uci.slice(0, 2), uci.slice(2, 4), uci[4]];
    const piece = pieces.get(from);
    const sideways = FILES.indexOf(to[0]) - FILES.indexOf(from[0]);
    if (/p/i.test(piece) && sideways && !pieces.has(to)) pieces.delete(to[0] + from[1]);
    if (/k/i.test(piece) && Math.abs(sideways) === 2) {
      const [corner, beside] = (sideways > 0 ? ["h", "f"] : ["a", "d"]).map((f) => f + from[1]);
      pieces.set(beside, pieces.get(corner)).delete(corner);
    }
    pieces.delete(from);
    pieces.set(to, promotion ? (piece === "P" ? promotion.toUpperCase() : promotion) : piece);
    return after;
  }

  const kingOf = ({ pieces }, side) =>
    [...pieces.keys()].find((square) => pieces.get(square) === (side === "w" ? "K" : "k"));

  /** Returns the squares on which two positions differ. */
  const differences = (one, other) =>
    [...new Set([...one.pieces.keys(), ...other.pieces.keys()])].filter(
      (square) => one.pieces.get(square) !== other.pieces.get(square),
    );

  return { FILES, parse, play, kingOf, differences };
})();
