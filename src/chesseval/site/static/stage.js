"use strict";

/**
 * An item's board. It shows the question with the key and the answers, or else one named line.
 * From either, the reader can play an idea of their own: {branch: a ply, moves: [uci]}.
 */
const Stage = (() => {
  const { h, fill } = Dom;
  const SIDES = { w: "White to move", b: "Black to move" };
  const painted = (shapes, kind) => (shapes ?? []).map((shape) => ({ ...shape, kind }));
  const swatch = (kind, text) => h("span.badge", h("i.swatch", { class: kind }), text);

  /** Returns a line as far as an idea's branch, and then the idea's moves while they are legal. */
  function withIdea(line, { branch, moves: tried }) {
    const moves = line.moves
      .slice(0, branch)
      .map(({ uci, san }) => ({ uci, san, kind: "earlier" }));
    let position = moves.map(({ uci }) => uci).reduce(Position.play, Position.parse(line.fen));
    for (const uci of tried) {
      if (!Rules.legal(position).includes(uci)) break;
      moves.push({ uci, san: Rules.san(position, uci), kind: "tried" });
      position = Position.play(position, uci);
    }
    return { fen: line.fen, sure: line.sure, moves };
  }

  return class Stage {
    /** The name of the line on the board, or null for the question. */
    name = null;
    /** The ply at which the game was last shown. */
    turn = null;
    /** The index of the fault that is pointed out, until the next step. */
    fault = null;
    idea = null;
    #caption = h("div.caption", { "aria-live": "polite" });
    #views = h("div.views");
    #graphed = h("div");
    #graph = null;

    /** onChange() follows each change of what the board shows. */
    constructor(onChange) {
      this.onChange = onChange;
      this.board = new Board();
      this.hand = new Hand(this.board, (uci) => this.play(uci));
      this.stepper = new Stepper({
        onStep: () => {
          this.fault = null;
          this.#draw();
        },
        onFlip: () => {
          this.hand.flip();
          onChange();
        },
      });
      this.boards = h("div.boards", this.board.element);
      this.movesSlot = h("div.moves-slot", this.stepper.list);
      const toolbar = h("div.toolbar", this.#views, this.stepper.controls);
      this.panel = h("div.card", toolbar, this.#caption, this.movesSlot, this.#graphed);
      this.element = h("div.stage", this.boards, this.panel);
    }

    /** Whether the board is turned from the side that the question is best seen from. */
    get isFlipped() {
      return this.board.flipped !== this.question.flipped;
    }

    /** `others` are the other models' attempts at the same position. */
    present(question, attempt, others, { flip, turn }) {
      this.board.flipped = question.flipped !== flip;
      Object.assign(this, { question, attempt, others, turn });
      this.views = { ...question.views, ...attempt.views };
      this.lines = new Map(
        Object.entries({ ...attempt.lines, ...attempt.positions, ...this.views }),
      );
      this.#graph =
        attempt.graph && EvalGraph(attempt.graph, this.views.game, (ply) => this.open("game", ply));
      fill(this.#graphed, this.#graph?.element);
      this.element.hidden = !question.fen && !this.lines.size;
    }

    /** With no such line, it shows the question, or where that has no position the first view. */
    open(name, ply, { idea = null, fault = null } = {}) {
      const first = this.question.fen
        ? null
        : (Object.keys(this.views)[0] ?? [...this.lines.keys()][0]);
      Object.assign(this, { name: this.lines.has(name) ? name : (first ?? null), idea, fault });
      if (this.element.hidden) return this.onChange();
      const line = this.lines.get(this.name) ?? { fen: this.question.fen, sure: true, moves: [] };
      const resumed = this.name === "game" ? this.turn : null;
      this.stepper.load(idea ? withIdea(line, idea) : line, ply ?? resumed ?? line.first);
      this.#listViews();
      this.#draw();
    }

    /** Shows the position in which a statement is false. */
    point(fault) {
      const { line, ply, turn } = this.attempt.faults[fault];
      this.turn = turn ?? this.turn;
      this.open(line, ply, { fault });
    }

    /** Plays a legal move of the reader's. The line's own next move is just a step. */
    play(uci) {
      const { line, played } = this.stepper;
      if (line.moves[played]?.uci === uci) return this.stepper.go(played + 1);
      const branch = Math.min(this.idea?.branch ?? played, played);
      const moves = [...line.moves.slice(branch, played).map((move) => move.uci), uci];
      this.open(this.name, played + 1, { idea: { branch, moves } });
    }

    /** Goes back from an idea to its branch, and from a line to the game or the question. */
    back() {
      if (this.idea) this.open(this.name, this.idea.branch);
      else this.open(this.attempt.texts[0]?.turn ? "game" : null);
    }

    #listViews() {
      const tab = (name, title) =>
        h(
          "button",
          {
            type: "button",
            "aria-pressed": name === this.name && !this.idea,
            onclick: () => this.open(name),
          },
          title,
        );
      const focused = [...this.#views.children].indexOf(document.activeElement);
      fill(
        this.#views,
        this.question.fen && tab(null, this.question.target ? "Diagram" : "Question"),
        Object.entries(this.views).map(([name, line]) => tab(name, line.title)),
      );
      this.#views.children[focused]?.focus();
    }

    #draw() {
      const { view, line, ply } = this.stepper;
      const legal = Rules.legal(view.position);
      const pointed = this.attempt.faults[this.fault]?.shapes ?? [];
      const isQuestion = this.name === null && !this.idea;
      const { shapes, caption } = isQuestion
        ? this.#answers(view)
        : { ...view, caption: this.#remark(view, legal) };
      this.hand.show(
        { ...view, fen: Position.fen(view.position), shapes: [...shapes, ...pointed] },
        legal,
      );
      this.boards.classList.toggle("unsure", !line.sure);
      fill(this.#caption, line.sure ? caption : h("span", h("b.warn", "Unsure. "), caption));
      if (this.name === "game") {
        this.turn = this.idea?.branch ?? ply;
        this.#graph?.mark(this.turn);
      }
      this.onChange();
    }

    /** Returns the shapes of the key and the answers, and a caption that tells them apart. */
    #answers({ position }) {
      const { question, attempt } = this;
      const [key, answer] = [painted(question.shapes, "key"), painted(attempt.shapes, "answer")];
      // Many models' lists would bury the board, so only single moves are drawn for the others.
      const known = new Set([...key, ...answer].map(({ from, to }) => from + to));
      const rest = painted(
        question.single ? this.others.flatMap((other) => other.shapes) : [],
        "other",
      ).filter(({ from, to }) => !known.has(from + to) && known.add(from + to));
      const { tone, sign: text } = Outcomes.look(attempt.outcome);
      const sign =
        question.single && answer.length ? [{ from: answer[0].to, kind: tone, sign: text }] : [];
      return {
        shapes: [...rest, ...key, ...answer, ...sign],
        caption: [
          position.turn && h("b", SIDES[position.turn]),
          key.length > 0 && swatch("key", "key"),
          answer.length > 0 && swatch("answer", "this answer"),
          rest.length > 0 && swatch("other", "other answers"),
        ],
      };
    }

    #remark({ check }, legal) {
      const { line, isBroken, ply } = this.stepper;
      if (this.idea) {
        const mate = check ? " Checkmate." : " Stalemate.";
        const ending = legal.length ? "" : mate;
        const onclick = () => this.back();
        return [
          h("span", `Your own moves.${ending} `),
          h("button.link", { type: "button", onclick }, "Clear them"),
        ];
      }
      // The reason for a fault that is pointed out stands beside the text.
      if (isBroken && this.fault === null)
        return h("span.fault-text", `${line.broken.text}: ${line.broken.reason}`);
      return h("span", line.moves[ply - 1]?.remark || line.caption);
    }
  };
})();
