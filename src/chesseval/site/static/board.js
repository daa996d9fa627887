"use strict";

/**
 * A chessboard. It needs dom.js, position.js, board.css and pieces.css, and knows nothing of results.
 *
 *   const board = new Board({ onSquare: (square) => … });
 *   board.show({ position, lastMove: "e2e4", check: "e8", marks, shapes });
 *
 * A shape is an arrow, {from, to, kind}, a ring, {from, kind}, or a sign, {from, kind, sign}.
 * Its kind is its class in board.css. A mark, [square, class], lies under the pieces.
 */
const Board = (() => {
  const { h, svg, fill } = Dom;
  const NAMES = { k: "king", q: "queen", r: "rook", b: "bishop", n: "knight", p: "pawn" };
  const CROWD = 6; // With more arrows than this, each is drawn thin.

  const sideOf = (letter) => (letter === letter.toUpperCase() ? "white" : "black");
  const nameOf = (letter) => `${sideOf(letter)} ${NAMES[letter.toLowerCase()]}`;

  /** Each rank is a dashed line. A tiled gradient would have ragged edges at most sizes. */
  function darkSquares() {
    const ranks = [...Position.FILES].map((_, y) => `M${1 - (y % 2)} ${y + 0.5}H8`);
    return svg("svg.dark-squares", { viewBox: "0 0 8 8" }, svg("path", { d: ranks.join("") }));
  }

  function arrow([x1, y1], [x2, y2], width) {
    const length = Math.hypot(x2 - x1, y2 - y1) - 0.08;
    const neck = length - 2.4 * width - 0.06;
    const angle = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
    const wing = 1.5 * width + 0.04;
    return svg(
      "g",
      { transform: `translate(${x1} ${y1}) rotate(${angle})` },
      svg("line", { x1: 0.18, x2: neck, "stroke-width": width }),
      svg("polygon", { points: `${neck},${-wing} ${length},0 ${neck},${wing}` }),
    );
  }

  const sign = ([x, y], text) =>
    svg(
      "g.mark",
      {
        transform: `translate(${Math.min(x + 0.36, 7.73)} ${Math.max(y - 0.36, 0.27)}) scale(0.01)`,
      },
      svg("circle", { r: 25 }),
      svg("text", text),
    );

  return class Board {
    #layers = { squares: h("div"), labels: h("div.labels"), pieces: h("div") };
    #shapes = svg("svg", { viewBox: "0 0 8 8" });
    #pieces = new Map();
    #view = { position: { pieces: new Map() } };

    constructor({ flipped = false, onSquare = null } = {}) {
      this.flipped = flipped;
      this.element = h(
        "div.board",
        { role: "img" },
        darkSquares(),
        Object.values(this.#layers),
        this.#shapes,
      );
      if (onSquare) this.element.addEventListener("click", (e) => onSquare(this.squareAt(e)));
    }

    show(view) {
      this.#view = view;
      const { position, lastMove, check, marks = [], shapes = [] } = view;
      const moved = lastMove?.match(/[a-h][1-8]/g) ?? [];
      fill(
        this.#layers.squares,
        moved.map((square) => this.#place(h("div.last-move"), square)),
        check && this.#place(h("div.check"), check),
        marks.map(([square, kind]) => this.#place(h("div", { class: kind }), square)),
      );
      this.#label();
      this.#move(position.pieces);
      this.draw(shapes);
      const army = [...position.pieces].map(([square, letter]) => `${nameOf(letter)} ${square}`);
      this.element.setAttribute("aria-label", `Board: ${army.join(", ")}`);
    }

    flip() {
      this.flipped = !this.flipped;
      this.show(this.#view);
    }

    #corner(square) {
      const [x, y] = [Position.FILES.indexOf(square[0]), 8 - square[1]];
      return this.flipped ? [7 - x, 7 - y] : [x, y];
    }

    /** Returns the square under a pointer event, or the nearest. */
    squareAt({ clientX, clientY }) {
      const { left, top, width } = this.element.getBoundingClientRect();
      const [x, y] = [clientX - left, clientY - top]
        .map((offset) => Math.min(7, Math.max(0, Math.floor((8 * offset) / width))))
        .map((index) => (this.flipped ? 7 - index : index));
      return Position.FILES[x] + (8 - y);
    }

    #place(element, square) {
      const [x, y] = this.#corner(square);
      element.classList.add("square");
      element.dataset.square = square;
      element.style.transform = `translate(${100 * x}%, ${100 * y}%)`;
      return element;
    }

    #label() {
      const [rank, file] = this.flipped ? [8, "a"] : [1, "h"];
      const label = (kind, text, square) => {
        const [x, y] = this.#corner(square);
        return this.#place(
          h("div", { class: `${kind} ${(x + y) % 2 ? "on-dark" : ""}` }, text),
          square,
        );
      };
      fill(
        this.#layers.labels,
        [...Position.FILES].map((name, index) => [
          label("file", name, name + rank),
          label("rank", index + 1, file + (index + 1)),
        ]),
      );
    }

    /** A piece that left one square and turned up on another keeps its element, and so glides. */
    #move(pieces) {
      const before = this.#pieces;
      const left = [...before].filter(([square, e]) => pieces.get(square) !== e.dataset.piece);
      const spare = left.map(([, element]) => element);
      this.#pieces = new Map();
      for (const [square, letter] of pieces) {
        const stayed = before.get(square)?.dataset.piece === letter && before.get(square);
        const element = stayed || this.#take(spare, letter);
        this.#pieces.set(square, this.#place(element, square));
      }
      spare.forEach((element) => element.remove());
    }

    #take(spare, letter) {
      const index = spare.findIndex((element) => element.dataset.piece === letter);
      if (index >= 0) return spare.splice(index, 1)[0];
      const piece = h("div.piece", { class: nameOf(letter), "data-piece": letter });
      return this.#layers.pieces.appendChild(piece);
    }

    draw(shapes) {
      this.#view = { ...this.#view, shapes };
      const centre = (square) => this.#corner(square).map((index) => index + 0.5);
      const crowded = shapes.filter((shape) => shape.to).length > CROWD;
      const drawn = ({ from, to, kind, sign: text }) => {
        const [cx, cy] = centre(from);
        if (text) return sign([cx, cy], text);
        if (!to || to === from)
          return svg("circle.ring", { cx, cy, r: kind === "key" ? 0.455 : 0.37 });
        return arrow([cx, cy], centre(to), (kind === "key" ? 0.17 : 0.085) * (crowded ? 0.5 : 1));
      };
      fill(
        this.#shapes,
        shapes.map((shape) =>
          svg(
            "g.shape",
            { class: shape.kind, "data-shape": shape.from + (shape.to ?? "") },
            drawn(shape),
          ),
        ),
      );
    }
  };
})();
