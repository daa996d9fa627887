"use strict";

/**
 * Steps through a line, with buttons and a list of its moves.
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
  const KEYS = { Start: "Home", Back: "ArrowLeft", Forward: "ArrowRight", End: "End", Flip: "f" };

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

    /** onStep() follows each step that the reader takes, and onFlip() the wish to turn the board. */
    constructor({ onStep, onFlip }) {
      Object.assign(this, { onStep, onFlip });
      for (const [name, key] of Object.entries(KEYS))
        this.#buttons[name] = button(name, this.keys[key]);
      this.controls = h("div.controls", Object.values(this.#buttons));
      this.list = h("div.moves");
    }

    /** A move with its number. The arrow keys reach it, so it is no tab stop. */
    static moveButton(move, { turn, number }, isFirst, onclick) {
      const label = turn === "b" ? isFirst && `${number}…` : `${number}.`;
      return h(
        "button.move",
        {
          type: "button",
          tabindex: -1,
          class: move.uci ? move.kind : "broken",
          title: move.reason,
          "data-turn": turn,
          onclick,
        },
        label && h("small", label),
        move.san ?? move.text,
        move.uci ? move.sign : " ⊘",
      );
    }

    get keys() {
      return {
        Home: () => this.go(0),
        ArrowLeft: () => this.go(this.ply - 1),
        ArrowRight: () => this.go(this.ply + 1),
        End: () => this.go(this.length),
        f: () => this.onFlip(),
      };
    }

    get length() {
      return this.#steps.length;
    }

    /** How many moves have been made on the board. */
    get played() {
      return Math.min(this.ply, this.line.moves.length);
    }

    get isBroken() {
      return this.ply > this.line.moves.length;
    }

    /** What the board shows at this ply. */
    get view() {
      const [position, last] = [this.#positions[this.played], this.line.moves[this.played - 1]];
      const check =
        position.turn && Rules.isCheck(position) && Position.kingOf(position, position.turn);
      const { shapes = [] } = this.isBroken ? this.line.broken : (last ?? this.line);
      return { position, lastMove: last?.uci, check, shapes };
    }

    load(line, ply) {
      this.line = line;
      this.#positions = [Position.parse(line.fen)];
      for (const { uci } of line.moves)
        this.#positions.push(Position.play(this.#positions.at(-1), uci));
      this.#steps = [...line.moves, ...(line.broken ? [line.broken] : [])].map((move, index) =>
        Stepper.moveButton(move, this.#positions[index], index === 0, () => this.go(index + 1)),
      );
      fill(this.list, this.#steps);
      this.#moveTo(ply);
    }

    /** Returns false if there are no moves, so that the key keeps its usual meaning. */
    go(ply) {
      if (!this.length) return false;
      this.#moveTo(ply);
      this.onStep();
      return true;
    }

    #moveTo(ply) {
      this.ply = Math.max(0, Math.min(this.length, Math.trunc(ply) || 0));
      this.#steps.forEach((step, index) =>
        step.setAttribute("aria-current", index === this.ply - 1),
      );
      if (this.ply) Dom.reveal(this.#steps[this.ply - 1], this.list);
      const { Start, Back, Forward, End } = this.#buttons;
      for (const each of [Start, Back]) each.setAttribute("aria-disabled", this.ply === 0);
      for (const each of [Forward, End])
        each.setAttribute("aria-disabled", this.ply === this.length);
    }
  };
})();
