"use strict";

/** A game's evaluation after each ply, from White's side. A click goes to that ply. */
const EvalGraph = ({ values, limit }, game, go) => {
  const { h, svg } = Dom;
  const last = Math.max(1, values.length - 1);
  const x = (ply) => `${(100 * Math.min(ply, last)) / last}%`;
  const height = (centipawns) => 50 - (48 * centipawns) / limit;
  const outline = values.map((value, ply) => `${ply},${height(value)}`).join(" ");
  const cursor = svg("line.cursor", { y2: "100%" });

  function onclick({ clientX, currentTarget }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    go(Math.round((last * (clientX - left)) / width));
  }

  const blunders = game.moves.map(
    ({ kind }, index) =>
      kind === "blunder" &&
      svg("circle", { cx: x(index + 1), cy: `${height(values[index + 1])}%`, r: 3.5 }),
  );
  const element = h(
    "figure.graph",
    svg(
      "svg",
      { role: "img", "aria-label": "The evaluation after each ply", onclick },
      svg(
        "svg",
        { viewBox: `0 0 ${last} 100`, preserveAspectRatio: "none" },
        svg("polygon", { points: `0,100 ${outline} ${last},100` }),
      ),
      svg("line.level", { x2: "100%", y1: "50%", y2: "50%" }),
      blunders,
      cursor,
    ),
    h(
      "figcaption.note",
      `White's lead, to ±${limit / 100} pawns. ?? blunder, ↻ retried, ⚄ random move.`,
    ),
  );
  const mark = (ply) => ["x1", "x2"].forEach((end) => cursor.setAttribute(end, x(ply)));
  return { element, mark };
};
