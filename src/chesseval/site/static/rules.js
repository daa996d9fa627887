"use strict";

/** The rules of chess, for the moves that a reader tries. All others were checked by python-chess. */
const Rules = (() => {
  const { FILES } = Position;
  const turns = ([x, y]) => [
    [x, y],
    [-y, x],
    [-x, -y],
    [y, -x],
  ];
  const [STRAIGHT, DIAGONAL] = [turns([1, 0]), turns([1, 1])];
  const AROUND = [...STRAIGHT, ...DIAGONAL];
  const LEAPS = [...turns([1, 2]), ...turns([2, 1])];
  const STEPS = { r: STRAIGHT, b: DIAGONAL, q: AROUND, k: AROUND, n: LEAPS };
  /** For each right: the king's path, the rook's square, and any other that must be empty. */
  const CASTLINGS = { k: ["efg", "h", ""], q: ["edc", "a", "b"] };

  const sideOf = (letter) => letter && (letter === letter.toUpperCase() ? "w" : "b");
  const ofSide = (letter, side) => (side === "w" ? letter.toUpperCase() : letter);

  /** Returns the square that lies so many files and ranks away, or null off the board. */
  function shifted(square, [files, ranks]) {
    const [file, rank] = [FILES[FILES.indexOf(square[0]) + files], Number(square[1]) + ranks];
    return file && rank >= 1 && rank <= 8 ? file + rank : null;
  }

  function attacks(pieces, from) {
    const [letter, squares] = [pieces.get(from), []];
    const kind = letter.toLowerCase();
    const steps = STEPS[kind] ?? DIAGONAL.filter(([, ranks]) => ranks > 0 === (letter === "P"));
    for (const step of steps)
      for (let to = shifted(from, step); to; to = shifted(to, step)) {
        squares.push(to);
        if (pieces.has(to) || "pnk".includes(kind)) break;
      }
    return squares;
  }

  const isThreatened = ({ pieces }, square, side) =>
    [...pieces].some(
      ([from, man]) => sideOf(man) !== side && attacks(pieces, from).includes(square),
    );

  const isCheck = (position, side = position.turn) =>
    isThreatened(position, Position.kingOf(position, side), side);

  function pawnMoves({ pieces, turn, passant }, from) {
    const forward = turn === "w" ? 1 : -1;
    const [one, two] = [1, 2].map((ranks) => shifted(from, [0, ranks * forward]));
    const targets = attacks(pieces, from).filter((to) => pieces.has(to) || to === passant);
    if (one && !pieces.has(one)) {
      targets.push(one);
      if (from[1] === (turn === "w" ? "2" : "7") && !pieces.has(two)) targets.push(two);
    }
    return targets.flatMap((to) => (/[18]/.test(to) ? [..."qrbn"].map((p) => to + p) : to));
  }

  function castlings(position) {
    const { pieces, turn, castling } = position;
    const on = (files) => [...files].map((file) => file + (turn === "w" ? 1 : 8));
    return Object.entries(CASTLINGS).flatMap(([right, files]) => {
      const [path, [corner], others] = files.map(on);
      const isOpen =
        castling.includes(ofSide(right, turn)) &&
        pieces.get(path[0]) === ofSide("k", turn) &&
        pieces.get(corner) === ofSide("r", turn) &&
        ![...path.slice(1), ...others].some((square) => pieces.has(square)) &&
        !path.some((square) => isThreatened(position, square, turn));
      return isOpen ? path[0] + path[2] : [];
    });
  }

  /** Returns the legal moves in UCI. A diagram with no side to move has none. */
  function legal(position) {
    const { pieces, turn } = position;
    const moves = [...pieces]
      .filter(([, letter]) => sideOf(letter) === turn)
      .flatMap(([from, letter]) =>
        (/p/i.test(letter) ? pawnMoves(position, from) : attacks(pieces, from))
          .filter((to) => sideOf(pieces.get(to.slice(0, 2))) !== turn)
          .map((to) => from + to),
      );
    return [...moves, ...(turn ? castlings(position) : [])].filter(
      (uci) => !isCheck(Position.play(position, uci), turn),
    );
  }

  /** Returns a legal move's SAN, less its sign of check. */
  function written({ pieces }, uci, moves) {
    const [from, to, promotion] = [uci.slice(0, 2), uci.slice(2, 4), uci[4]];
    const kind = pieces.get(from).toUpperCase();
    const sideways = FILES.indexOf(to[0]) - FILES.indexOf(from[0]);
    if (kind === "K" && Math.abs(sideways) === 2) return sideways > 0 ? "O-O" : "O-O-O";
    if (kind === "P")
      return (
        (sideways ? `${from[0]}x` : "") + to + (promotion ? `=${promotion.toUpperCase()}` : "")
      );
    const rivals = moves.filter(
      (move) =>
        move !== uci && move.endsWith(to) && pieces.get(move.slice(0, 2)) === pieces.get(from),
    );
    const shares = (index) => rivals.some((move) => move[index] === from[index]);
    // The file tells it from its rivals, or else the rank, or else only both do.
    const telling = [0, 1].find((index) => !shares(index));
    const origin = rivals.length ? (from[telling] ?? from) : "";
    return kind + origin + (pieces.has(to) ? "x" : "") + to;
  }

  function san(position, uci) {
    const after = Position.play(position, uci);
    const move = written(position, uci, legal(position));
    if (!isCheck(after)) return move;
    return move + (legal(after).length ? "+" : "#");
  }

  /** Returns the legal move that a text names in SAN or UCI, if there is one. */
  function read(position, text) {
    const bare = (move) => move.replaceAll("0", "O").replace(/[\sx=+#!?-]/g, "");
    const moves = legal(position);
    const typed = bare(text.replace(/^\s*\d+[.…]+/, "")).replace(/^[kqrn]/, (c) => c.toUpperCase());
    return moves.find((uci) => [uci, bare(written(position, uci, moves))].includes(typed));
  }

  /** Returns a position's FEN, which names an en passant square only if the capture is legal. */
  function fen(position) {
    const { pieces, passant } = position;
    const takes = (uci) => uci.endsWith(passant) && /p/i.test(pieces.get(uci.slice(0, 2)));
    return Position.fen({ ...position, passant: legal(position).some(takes) ? passant : "-" });
  }

  return { legal, isCheck, san, read, fen };
})();
