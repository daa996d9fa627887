"use strict";

/** A reply's lines as one tree. A row runs on until it forks, and its branches stand under it. */
const TreeView = (() => {
  const { h } = Dom;

  return class TreeView {
    #buttons = new Map();
    #rows = [];
    #current = null;

    /** `lines` are [name, line], and open(name, ply) puts one on the board. */
    constructor(lines, open) {
      this.open = ({ place }) => open(place.name, place.ply);
      this.roots = Variations.trees(lines);
      const isUnsure = lines.some(([, line]) => !line.sure);
      this.element = h(
        "div.tree",
        this.roots.map((root) => this.#branches(root)),
        !lines.length && h("p.note", "This reply calculates no line that could be placed."),
        isUnsure &&
          h("p.note", "A dotted move is unsure: the text does not say where it is played."),
      );
    }

    /** The arrow keys, which follow the tree and not one line of the text. */
    get keys() {
      const row = (step) => () => {
        const place = this.#rows.findIndex((nodes) => nodes.includes(this.#current));
        const [first] = this.#rows[place + step] ?? [];
        if (first) this.open(first);
      };
      const onward = () => this.#current?.children[0];
      return {
        ArrowUp: row(-1),
        ArrowDown: row(1),
        ...(onward() && { ArrowRight: () => this.open(onward()) }),
      };
    }

    /** Marks the move that is on the board, and returns its element. */
    mark(line, ply) {
      this.#buttons.get(this.#current)?.setAttribute("aria-current", false);
      const root = this.roots.find(({ fen }) => fen === line?.fen);
      this.#current = root && Variations.find(root, line, ply);
      const button = this.#buttons.get(this.#current);
      button?.setAttribute("aria-current", true);
      return button;
    }

    #branches({ children }) {
      return h(
        "ul",
        children.map((first) => {
          const row = [first];
          while (row.at(-1).children.length === 1) row.push(row.at(-1).children[0]);
          this.#rows.push(row);
          const moves = row.map((node, place) => this.#button(node, place === 0));
          return h(
            "li",
            h("div", moves),
            row.at(-1).children.length > 0 && this.#branches(row.at(-1)),
          );
        }),
      );
    }

    #button(node, isFirst) {
      const { move, sure } = node;
      const button = Stepper.moveButton({ ...move, kind: "" }, node, isFirst, () =>
        this.open(node),
      );
      button.classList.toggle("unsure", !sure);
      this.#buttons.set(node, button);
      return button;
    }
  };
})();
