"use strict";

/**
 * Steps through a line on a board, with buttons and a list of its moves.
 *
 * A line is {fen, shapes?, moves: [{uci, san, shapes?}], broken?: {text, reason, shapes}}. The move
 * that cannot be played is one more step, on which the board stays as it was.
 */
const Stepper = (() => {
  const { h, svg, fill } = Dom;
  const ICONS = {
    Start: "M3 3h2v12H3zM15 3v12L6 9z",
    Back: "M13 3v12L4 9z",
    Forward: "M5 3v12l9-6z",
    End: "M13 3h2v12h-2zM3 3v12l9-6z",
    Flip: "M5.5 2 2 6.5h2.5V15h2V6.5H9zM12.5 16 9 11.5h2.5V3h2v8.5H16z",
  };

  const button = (name, onclick) =>
    h(
      "button",
      { type: "button", "aria-label": name, title: name, onclick },
      svg("svg", { viewBox: "0 0 18 18" }, svg("path", { d: ICONS[name] })),
    );

  return class Stepper {
    line = null;
    ply = 0;
    #positions = [];
    #buttons = {};
    #steps = [];

    /** onStep(ply) follows each step that is taken. */
    constructor(board, onStep) {
      Object.assign(this, { board, onStep });
      const actions = {
        Start: "Home",
        Back: "ArrowLeft",
        Forward: "ArrowRight",
        End: "End",
        Flip: "f",
      };
      for (const [name, key] of Object.entries(actions))
        this.#buttons[name] = button(name, this.keys[key]);
      this.controls = h("div.controls", Object.values(this.#buttons));
      this.list = h("div.moves");
      this.#enable();
    }

    get keys() {
      return {
        Home: () => this.go(0),
        ArrowLeft: () => this.go(this.ply - 1),
        ArrowRight: () => this.go(this.ply + 1),
        End: () => this.go(this.length),
        f: () => this.board.flip(),
      };
    }

    get length() {
      return this.line ? this.line.moves.length + Boolean(this.line.broken) : 0;
    }

    get position() {
      return this.#positions[Math.min(this.ply, this.line.moves.length)];
    }

    get isBroken() {
      return this.ply > this.line.moves.length;
    }

    load(line, ply = 0) {
      this.line = line;
      this.#positions = [Position.parse(line.fen)];
      for (const { uci } of line.moves)
        this.#positions.push(Position.play(this.#positions.at(-1), uci));
      this.#steps = [...line.moves, ...(line.broken ? [line.broken] : [])].map((m, i) =>
        this.#step(m, i),
      );
      fill(this.list, this.#steps);
      this.go(ply);
    }

    clear() {
      Object.assign(this, { line: null, ply: 0 });
      fill(this.list);
      this.#enable();
    }

    /** Returns false if there is no line, so that the key keeps its usual meaning. */
    go(ply) {
      if (!this.line) return false;
      this.ply = Math.max(0, Math.min(this.length, Math.trunc(ply) || 0));
      const { position, line } = this;
      const last = line.moves[Math.min(this.ply, line.moves.length) - 1];
      const check = /[+#]/.test(last?.san ?? "") && Position.kingOf(position, position.turn);
      const { shapes } = this.isBroken ? line.broken : (last ?? line);
      this.board.show({ position, lastMove: last?.uci, check, shapes });
      this.#steps.forEach((step, index) =>
        step.setAttribute("aria-current", index === this.ply - 1),
      );
      if (this.ply) Dom.reveal(this.#steps[this.ply - 1], this.list);
      this.#enable();
      this.onStep(this.ply);
      return true;
    }

    #step(move, index) {
      const { turn, number } = this.#positions[index];
      const label = turn === "b" ? (index ? "" : `${number}…`) : `${number}.`;
      const onclick = () => this.go(index + 1);
      return h(
        "button.move",
        {
          type: "button",
          tabindex: -1,
          class: move.uci ? move.kind : "broken",
          "data-turn": turn,
          onclick,
        },
        label && h("small", label),
        move.san ?? move.text,
        move.uci ? move.sign : " ⊘",
      );
    }

    #enable() {
      const { Start, Back, Forward, End } = this.#buttons;
      for (const each of [Start, Back]) each.setAttribute("aria-disabled", this.ply === 0);
      for (const each of [Forward, End])
        each.setAttribute("aria-disabled", this.ply === this.length);
    }
  };
})();
