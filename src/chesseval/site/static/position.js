"use strict";

/** A position, and the one that a move leads to. Whether a move is legal is for rules.js to say. */
const Position = (() => {
  const FILES = "abcdefgh";
  /** The castling rights that are lost by a move from a square, or to it. */
  const RIGHTS = { e1: "KQ", h1: "K", a1: "Q", e8: "kq", h8: "k", a8: "q" };

  /** Returns {pieces: Map of square to letter, turn: "w" | "b" | null, …} with a FEN's fields. */
  function parse(fen) {
    const fields = fen.trim().split(/\s+/);
    const [placement, turn = null, castling = "-", passant = "-", clock = 0, number = 1] = fields;
    const pieces = new Map();
    placement.split("/").forEach((row, index) => {
      [...row.replace(/\d/g, (gap) => ".".repeat(gap))].forEach((letter, file) => {
        if (letter !== ".") pieces.set(FILES[file] + (8 - index), letter);
      });
    });
    return { pieces, turn, castling, passant, clock: Number(clock), number: Number(number) };
  }

  /** A diagram with no side to move is written as its pieces alone. */
  function fen({ pieces, turn, castling, passant, clock, number }) {
    const row = (rank) => [...FILES].map((file) => pieces.get(file + rank) ?? ".").join("");
    const rows = [8, 7, 6, 5, 4, 3, 2, 1].map(row).join("/");
    const placement = rows.replace(/\.+/g, (gap) => gap.length);
    return turn ? [placement, turn, castling, passant, clock, number].join(" ") : placement;
  }

  /** Returns the position after a move in UCI. "0000" passes. */
  function play(before, uci) {
    const pieces = new Map(before.pieces);
    const [from, to, promotion] = [uci.slice(0, 2), uci.slice(2, 4), uci[4]];
    const piece = pieces.get(from);
    const isPawn = piece === "P" || piece === "p";
    const lost = (RIGHTS[from] ?? "") + (RIGHTS[to] ?? "");
    const after = {
      pieces,
      turn: before.turn === "b" ? "w" : "b",
      castling: [...before.castling].filter((right) => !lost.includes(right)).join("") || "-",
      passant: isPawn && Math.abs(to[1] - from[1]) === 2 ? to[0] + (piece === "P" ? 3 : 6) : "-",
      clock: isPawn || pieces.has(to) ? 0 : before.clock + 1,
      number: before.number + (before.turn === "b"),
    };
    if (uci === "0000") return after;
    const sideways = FILES.indexOf(to[0]) - FILES.indexOf(from[0]);
    if (isPawn && sideways && !pieces.has(to)) pieces.delete(to[0] + from[1]);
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

  return { FILES, parse, fen, play, kingOf, differences };
})();
