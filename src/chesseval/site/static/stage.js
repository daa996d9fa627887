"use strict";

/** An item's board. It shows the question with the key and the answers, or else one named line. */
const Stage = (() => {
  const { h, fill } = Dom;
  const SIDES = { w: "White to move", b: "Black to move" };
  const painted = (shapes, kind) => (shapes ?? []).map((shape) => ({ ...shape, kind }));
  const swatch = (kind, text) => h("span.badge", h("i.swatch", { class: kind }), text);

  return class Stage {
    /** The name of the line on the board, or null. */
    name = null;
    #caption = h("div.caption", { "aria-live": "polite" });
    #views = h("div.views");
    #graphed = h("div");
    #graph = null;

    /** onChange() follows each step, and each change of line. */
    constructor(onChange) {
      this.onChange = onChange;
      this.board = new Board();
      this.stepper = new Stepper(this.board, () => this.#stepped());
      this.element = h(
        "div.stage",
        this.board.element,
        h(
          "div.card",
          h("div.toolbar", this.#views, this.stepper.controls),
          this.#caption,
          this.stepper.list,
          this.#graphed,
        ),
      );
    }

    /** `others` are the other models' attempts at the same position. */
    present(question, attempt, others) {
      if (!this.question || question.fen !== this.question.fen)
        this.board.flipped = question.flipped;
      Object.assign(this, { question, attempt, others });
      this.views = { ...question.views, ...attempt.views };
      this.lines = new Map(Object.entries({ ...attempt.lines, ...this.views }));
      this.#graph =
        attempt.graph && EvalGraph(attempt.graph, this.views.game, (ply) => this.open("game", ply));
      fill(this.#graphed, this.#graph?.element);
      this.element.hidden = !question.fen && !Object.keys(this.views).length;
    }

    /** With no such line, it shows the question, or where that has no position the first line. */
    open(name, ply) {
      name = this.lines.has(name) || this.question.fen ? name : Object.keys(this.views)[0];
      this.name = this.lines.has(name) ? name : null;
      const tab = (key, title) =>
        h(
          "button",
          { type: "button", "aria-pressed": key === this.name, onclick: () => this.open(key) },
          title,
        );
      const focused = [...this.#views.children].indexOf(document.activeElement);
      fill(
        this.#views,
        this.question.fen && tab(null, this.question.target ? "Diagram" : "Question"),
        Object.entries(this.views).map(([key, line]) => tab(key, line.title)),
      );
      this.#views.children[focused]?.focus();
      if (this.name)
        return this.stepper.load(this.lines.get(name), ply ?? this.lines.get(name).first);
      this.stepper.clear();
      if (this.question.fen) this.#ask();
      this.onChange();
    }

    /** Points out a fault, until the next step. */
    point(shapes, message) {
      if (shapes.length) this.board.draw(shapes);
      fill(this.#caption, h("span.fault-text", message));
    }

    #ask() {
      const { question, attempt } = this;
      const position = Position.parse(question.fen);
      const [key, answer] = [painted(question.shapes, "key"), painted(attempt.shapes, "answer")];
      // Many models' lists would bury the board, so only single moves are drawn for the others.
      const known = new Set([...key, ...answer].map(({ from, to }) => from + to));
      const rest = painted(
        question.single ? this.others.flatMap((other) => other.shapes) : [],
        "other",
      ).filter(({ from, to }) => !known.has(from + to) && known.add(from + to));
      const sign =
        question.single && answer.length
          ? [{ from: answer[0].to, kind: attempt.outcome, sign: Outcomes.SIGNS[attempt.outcome] }]
          : [];
      const check = question.check && Position.kingOf(position, position.turn);
      this.board.show({ position, check, shapes: [...rest, ...key, ...answer, ...sign] });
      fill(
        this.#caption,
        position.turn && h("b", SIDES[position.turn]),
        key.length > 0 && swatch("key", "key"),
        answer.length > 0 && swatch("answer", "this answer"),
        rest.length > 0 && swatch("other", "other answers"),
      );
    }

    #stepped() {
      const { line, isBroken, ply } = this.stepper;
      const remark = isBroken
        ? `${line.broken.text}: ${line.broken.reason}`
        : line.moves[ply - 1]?.remark;
      fill(
        this.#caption,
        remark ? h("span", { class: isBroken ? "fault-text" : "" }, remark) : line.caption,
      );
      if (this.name === "game") this.#graph?.mark(ply);
      this.onChange();
    }
  };
})();
