"use strict";

/** The pane beside the board: one attempt's verdict, reply, variations, faults, prompt and costs. */
const Reader = (() => {
  const { h, fill, facts } = Dom;

  function verdict(attempt) {
    const { audited, outcome, detail, message, unsound } = attempt;
    const scorings = audited
      ? ["paper", "audited"].map((name) =>
          h("span.badge", h("span.dim", name), Outcomes.badge(attempt[name])),
        )
      : Outcomes.badge(outcome);
    return h(
      "div.verdict",
      h(
        "div.legend",
        scorings,
        detail && detail !== outcome && h("span.chip", Format.words(detail)),
      ),
      message && h("p", message),
      unsound && h("p.fault-text", "The answer is right, but it rests on an illegal line."),
    );
  }

  function reply(attempt, turn) {
    if (!attempt.texts.length)
      return h("p.note", "There is no reply: the model never got its say.");
    const texts = Trace.texts(attempt, turn);
    if (!texts.length)
      return h("p.note", "No reply led to this position. Step forward to read each move's.");
    return titled(texts, attempt);
  }

  const titled = (texts, attempt) =>
    texts.map(({ title, fidelity, remark, parts }) => [
      h("h3", title, fidelity && Trace.fidelity(fidelity), remark && h("small.dim", remark)),
      parts.length ? Trace.text(parts, attempt) : h("p.note", "The text is empty."),
    ]);

  /** In a game it is the prompt that led to this move, or else the one that the model got next. */
  function prompt(question, attempt, shown) {
    const { prompts } = attempt;
    if (!prompts.length)
      return question.prompts.map(([role, text]) => [h("h3", role), h("div.text", text)]);
    const nearest = prompts.find(({ turn }) => turn >= shown) ?? prompts.at(-1);
    return titled(
      prompts.filter(({ turn }) => turn === nearest.turn),
      attempt,
    );
  }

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
    tab = "reply";
    #tabs = h("div.tabs");
    #pane = h("div.pane", { tabindex: 0, onclick: (event) => this.#clicked(event) });
    /** The tab and the turn that the pane was filled for. */
    #filled = null;
    #tree = null;
    #lastFault = null;

    /** `query` is a search whose words are highlighted in the reply. */
    constructor({ series, question, attempt, stage, kinds, query }) {
      Object.assign(this, { attempt, stage, query });
      const [mistakes] = Trace.mistakes(attempt);
      this.panes = {
        reply: ["Reply", () => reply(attempt, this.turn)],
        tree: Object.keys(attempt.lines).length > 0 && ["Variations", () => this.#drawTree()],
        steps: attempt.steps.length > 0 && ["Steps", () => titled(attempt.steps, attempt)],
        proof: attempt.proof && ["Rubric", () => Proof(attempt.proof)],
        faults: attempt.checked && [
          `Mistakes ${mistakes.length}`,
          () => Faults.list(attempt, kinds, (index) => this.#showFault(index)),
        ],
        prompt: ["Prompt", () => prompt(question, attempt, this.turn)],
        details: ["Details", () => details(attempt, series)],
      };
      this.bar = Faults.bar(attempt, kinds, (step) => this.nextFault(step));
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
        this.bar.element,
      );
      const onclick = ({ target }) => {
        this.choose(target.name);
        stage.onChange();
      };
      fill(
        this.#tabs,
        Object.entries(this.panes)
          .filter(([, pane]) => pane)
          .map(([name, [title]]) => h("button", { type: "button", name, onclick }, title)),
      );
    }

    /** The ply of the game whose texts are shown, or null if the attempt is no game. */
    get turn() {
      return this.attempt.texts[0]?.turn ? this.stage.turn : null;
    }

    get keys() {
      return {
        "]": () => this.#nextLine(1),
        "[": () => this.#nextLine(-1),
        x: () => this.nextFault(1),
        X: () => this.nextFault(-1),
        ...(this.tab === "tree" && this.#tree.keys),
      };
    }

    /** Chooses the tab that follow() will show. */
    choose(name) {
      this.tab = [...this.#tabs.children].some((tab) => tab.name === name) ? name : "reply";
    }

    /** Shows the tab, and marks in it the move and the fault that are on the board. */
    follow() {
      const { fault, stepper } = this.stage;
      const found = this.#fill();
      this.#lastFault = fault ?? this.#lastFault;
      this.bar.show(fault);
      const current =
        this.tab === "tree" ? this.#tree.mark(stepper.line, stepper.ply) : this.#mark();
      if (current ?? found) this.#reveal(current ?? found);
    }

    nextFault(step) {
      const { length } = this.attempt.faults;
      if (!length) return;
      const from = this.#lastFault ?? (step > 0 ? -1 : 0); // So as to begin at either end.
      this.#showFault((from + step + length) % length);
    }

    /** Returns the first place that the search found, if the pane has just been filled. */
    #fill() {
      const wanted = `${this.tab} ${this.turn}`;
      if (wanted === this.#filled) return null;
      this.#filled = wanted;
      for (const tab of this.#tabs.children)
        tab.setAttribute("aria-pressed", tab.name === this.tab);
      fill(this.#pane, this.panes[this.tab][1]()).scrollTop = 0;
      if (this.#tabs.getBoundingClientRect().top < 0 && this.#scrollsWithPage)
        this.#reveal(this.#tabs);
      return Trace.highlight(this.#pane, this.tab === "reply" ? this.query : "");
    }

    #drawTree() {
      const open = (name, ply) => this.stage.open(name, ply);
      this.#tree = new TreeView(Trace.lines(this.attempt, this.turn), open);
      return this.#tree.element;
    }

    /** Returns the first piece of the text that stands for what the board shows. */
    #mark() {
      const { name, fault, idea, stepper } = this.stage;
      const all = (selector) => [...this.#pane.querySelectorAll(selector)];
      for (const element of all(".open, .current")) element.classList.remove("open", "current");
      const line = all(".ply").filter(({ dataset }) => dataset.line === name);
      const current =
        fault === null
          ? line.filter(({ dataset }) => Number(dataset.ply) === (idea?.branch ?? stepper.ply))
          : all(`[data-fault="${fault}"]`);
      line.forEach((element) => element.classList.add("open"));
      current.forEach((element) => element.classList.add("current"));
      return current[0];
    }

    /** On a phone the text runs down the page, between the board and the bar, which stay put. */
    get #scrollsWithPage() {
      return getComputedStyle(this.#pane).overflowY === "visible";
    }

    #reveal(target) {
      if (!this.#scrollsWithPage) return Dom.reveal(target, this.#pane);
      const top = this.stage.element.offsetHeight;
      const bottom = innerHeight - this.bar.element.offsetHeight;
      const box = target.getBoundingClientRect();
      if (box.top < top || box.bottom > bottom) scrollBy(0, box.top - top - (bottom - top) / 4);
    }

    /** Opens the calculated line that comes `step` lines later in the text. */
    #nextLine(step) {
      const names = Trace.lines(this.attempt, this.turn).map(([name]) => name);
      const place = Math.min(names.length - 1, names.indexOf(this.stage.name) + step);
      if (!names.length) return;
      if (this.tab !== "tree") this.choose("reply");
      this.stage.open(names[Math.max(0, place)]);
    }

    #showFault(index) {
      this.choose("reply");
      this.stage.point(index);
    }

    #clicked({ target: { dataset } }) {
      if (!getSelection().isCollapsed) return; // The reader is copying.
      if (dataset.fault) this.#showFault(Number(dataset.fault));
      else if (dataset.line) this.stage.open(dataset.line, Number(dataset.ply));
    }
  };
})();
