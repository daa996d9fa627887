"use strict";

/** The pane beside the board: one attempt's verdict, reply, faults, prompt and costs. */
const Reader = (() => {
  const { h, fill, facts } = Dom;

  function verdict(attempt) {
    const scorings = attempt.audited
      ? ["paper", "audited"].map((name) =>
          h("span.badge", h("span.dim", name), Outcomes.badge(attempt[name])),
        )
      : Outcomes.badge(attempt.outcome);
    return h(
      "div.verdict",
      h("div.legend", scorings, attempt.detail && h("span.chip", Format.words(attempt.detail))),
      attempt.message && h("p", attempt.message),
      attempt.unsound && h("p.fault-text", "The answer is right, but it rests on an illegal line."),
    );
  }

  /** Of a game, only one turn's replies are shown. */
  function reply(attempt, shown) {
    if (!attempt.texts.length)
      return h("p.note", "There is no reply: the model never got its say.");
    const texts = attempt.texts.filter(({ turn }) => turn === null || turn === shown);
    if (!texts.length)
      return h("p.note", "No reply led to this position. Step forward to read each move's.");
    return titled(texts, attempt.faults);
  }

  const titled = (texts, faults) =>
    texts.map(({ title, fidelity, remark, parts }) => [
      h("h3", title, fidelity && Trace.fidelity(fidelity), remark && h("small.dim", remark)),
      parts.length ? Trace.text(parts, faults) : h("p.note", "The text is empty."),
    ]);

  const prompt = ({ prompts }) =>
    prompts.map(([role, text]) => [h("h3", role), h("div.text", text)]);

  const details = (attempt, { agent }) =>
    facts([
      ["model", agent],
      ["answer", h("code", attempt.answer ?? "none")],
      ["fidelity", Trace.FIDELITY[attempt.fidelity][1]],
      ["tokens in", Format.number(attempt.input_tokens)],
      ["tokens out", Format.number(attempt.output_tokens)],
      ["of them reasoning", Format.number(attempt.reasoning_tokens)],
      ["cost", Format.cost(attempt.cost_usd, attempt.cost_source)],
      ["time", attempt.latency_s > 0 && `${attempt.latency_s.toFixed(1)} s`],
      ...attempt.facts,
    ]);

  return class Reader {
    #tabs = h("div.tabs");
    #pane = h("div.pane", { tabindex: 0, onclick: (event) => this.#clicked(event) });
    #fault = -1;

    constructor(series, question, attempt, stage, turn) {
      Object.assign(this, { attempt, stage, turn });
      this.panes = {
        reply: ["Reply", h("div", reply(attempt, turn))],
        steps: attempt.steps.length > 0 && ["Steps", h("div", titled(attempt.steps, []))],
        proof: attempt.proof && ["Rubric", Proof(attempt.proof)],
        faults: attempt.checked && [`Faults ${attempt.faults.length}`, this.#faults()],
        prompt: ["Prompt", h("div", prompt(question))],
        details: ["Details", details(attempt, series)],
      };
      this.element = h(
        "section.card.reader",
        h(
          "h2",
          h("a", { href: Route.model(series) }, series.label),
          attempt.trial > 1 && ` trial ${attempt.trial}`,
        ),
        verdict(attempt),
        this.#tabs,
        this.#pane,
      );
      fill(
        this.#tabs,
        Object.entries(this.panes)
          .filter(([, pane]) => pane)
          .map(([name, [title]]) =>
            h("button", { type: "button", name, onclick: () => this.show(name) }, title),
          ),
      );
    }

    show(name) {
      const names = [...this.#tabs.children].map((tab) => tab.name);
      this.tab = names.includes(name) ? name : names[0];
      for (const tab of this.#tabs.children)
        tab.setAttribute("aria-pressed", tab.name === this.tab);
      fill(this.#pane, this.panes[this.tab][1]).scrollTop = 0;
      Route.update({ tab: this.tab === names[0] ? null : this.tab });
    }

    /** Marks in the text the line and the move that are on the board. */
    follow() {
      const { name, stepper } = this.stage;
      const root = this.panes.reply[1];
      if (name === "game") this.#turnTo(stepper.ply);
      root
        .querySelectorAll(".open")
        .forEach((element) => element.classList.remove("open", "current"));
      for (const element of name ? root.querySelectorAll(`[data-line="${name}"]`) : []) {
        element.classList.add("open");
        element.classList.toggle("current", Number(element.dataset.ply) === stepper.ply);
      }
      const current = this.#pane.querySelector(".current");
      if (current) Dom.reveal(current, this.#pane);
    }

    /** Opens the calculated line that comes `step` lines later in the text. */
    nextLine(step) {
      const moves = this.panes.reply[1].querySelectorAll("[data-line]");
      const names = [...new Set([...moves].map(({ dataset }) => dataset.line))];
      const name =
        names[Math.max(0, Math.min(names.length - 1, names.indexOf(this.stage.name) + step))];
      if (name === undefined) return;
      if (this.tab !== "reply") this.show("reply");
      this.stage.open(name);
    }

    nextFault() {
      if (this.attempt.faults.length)
        this.#showFault((this.#fault + 1) % this.attempt.faults.length);
    }

    #turnTo(turn) {
      if (turn === this.turn || !this.attempt.texts[0]?.turn) return;
      fill(this.panes.reply[1], reply(this.attempt, (this.turn = turn)));
      this.#pane.scrollTop = 0;
    }

    #showFault(index) {
      const { line, ply, turn, shapes, message } = this.attempt.faults[(this.#fault = index)];
      if (this.tab !== "reply") this.show("reply");
      this.#turnTo(turn);
      if (line) this.stage.open(line, ply);
      else this.stage.open(turn && "game", turn);
      this.stage.point(shapes, message);
      const mark = this.#pane.querySelector(`[data-fault="${index}"]`);
      if (mark) Dom.reveal(mark, this.#pane);
    }

    #faults() {
      const { faults, checked } = this.attempt;
      return h(
        "div",
        Dom.notes(checked),
        faults.map(({ kind, message }, index) =>
          h(
            "button.fault",
            { type: "button", onclick: () => this.#showFault(index) },
            h("b", kind),
            h("span", message),
          ),
        ),
      );
    }

    #clicked({ target: { dataset } }) {
      if (!getSelection().isCollapsed) return; // The reader is copying.
      if (dataset.line) this.stage.open(dataset.line, Number(dataset.ply));
      else if (dataset.fault) this.#showFault(Number(dataset.fault));
    }
  };
})();
