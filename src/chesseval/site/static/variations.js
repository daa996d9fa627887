"use strict";

/**
 * Merges lines into a tree of variations, in which a move that several lines share stands once.
 *
 * A node is {move, turn, number, children, sure, place}. Its move is a line's, or the one that
 * breaks it, which has no `uci`. Its place, {name, ply}, is in the line that shows it best.
 */
const Variations = (() => {
  /** Returns a root, {fen, children}, for each position from which some [name, line] starts. */
  function trees(lines) {
    const roots = new Map();
    for (const [name, line] of lines) {
      if (!roots.has(line.fen)) roots.set(line.fen, { fen: line.fen, children: [] });
      add(roots.get(line.fen), name, line);
    }
    return [...roots.values()];
  }

  function add(root, name, { moves, broken, sure }) {
    let { turn, number } = Position.parse(root.fen);
    let node = root;
    [...moves, ...(broken ? [broken] : [])].forEach((move, index) => {
      const same = (child) => (child.move.uci ?? child.move.text) === (move.uci ?? move.text);
      if (!node.children.some(same))
        node.children.push({ move, turn, number, children: [], rank: -1 });
      node = node.children.find(same);
      // A sure line is best, and then one whose text has this very move.
      const rank = 2 * Number(sure) + Number(move.kind !== "earlier");
      if (rank > node.rank) Object.assign(node, { rank, sure, place: { name, ply: index + 1 } });
      [turn, number] = turn === "b" ? ["w", number + 1] : ["b", number];
    });
  }

  /** Returns the node that a line has reached at a ply, if the tree has it. */
  function find(root, { moves, broken }, ply) {
    const path = [...moves, broken].slice(0, ply).map((move) => move.uci ?? move.text);
    const step = (node, key) => node?.children.find(({ move }) => (move.uci ?? move.text) === key);
    return path.reduce(step, root);
  }

  return { trees, find };
})();
