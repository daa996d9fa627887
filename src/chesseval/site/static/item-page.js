"use strict";

/** One item: the board, each model's answer, and one model's reply to read beside the board. */
const ItemPage = (() => {
  const { h, fill, card } = Dom;
  const WIDE = matchMedia("(min-width: 1000px)"); // As in item.css: three columns.

  function diagram(fen) {
    const board = new Board();
    board.show({ position: Position.parse(fen) });
    return h("figure.diagram", board.element, h("figcaption", "The diagram to reach"));
  }

  function about(question) {
    const code = (text) => text && h("code.key", text);
    return card(
      "Question",
      Boolean(question.asks) &&
        h(
          "div.asks",
          question.asks.split("\n").map((line) => h("p", line)),
        ),
      Dom.facts([
        [question.audited_key ? "paper key" : "key", code(question.key) || null],
        ["audited key", code(question.audited_key)],
        ["FEN", code(question.fen)],
        ["by", question.credit],
      ]),
      question.findings.map(([kind, reason]) => h("p.notice", h("b", `${kind}: `), reason)),
    );
  }

  const signs = (attempt) => h("span.signs", Outcomes.of(attempt).map(Outcomes.sign));

  const name = (attempt) =>
    attempt.trial > 1 ? `${attempt.label}, trial ${attempt.trial}` : attempt.label;

  function faults(attempt) {
    const [{ length }] = Trace.mistakes(attempt);
    return length > 0 && h("small.fault-text", Format.count(length, "mistake"));
  }

  /** Returns for each attempt the conditions, such as a prompt variant, that not all of them share. */
  function ownConditions(index, { suite, attempts }) {
    const facts = attempts.map(({ label }) => Data.series(index, suite, label).facts.slice(1));
    return facts.map((own) => own.filter((fact) => !facts.every((other) => other.includes(fact))));
  }

  const answer = (attempt, conditions, onclick) =>
    h(
      "button.answer",
      { type: "button", onclick },
      signs(attempt),
      h("span.who", name(attempt)),
      h("code.clip", attempt.answer ?? "no answer"),
      faults(attempt),
      conditions.length > 0 && h("small.conditions", conditions.join(", ")),
    );

  /** A model's column. Its text is laid out only when it nears the screen. */
  const column = (attempt, onclick) =>
    h(
      "article.card.column",
      h("h2", h("button", { type: "button", onclick }, signs(attempt), name(attempt))),
      h(
        "p.legend",
        h("code.clip", attempt.answer ?? "no answer"),
        Trace.fidelity(attempt.fidelity),
        faults(attempt),
        h("span.dim", `tokens out: ${Format.number(attempt.output_tokens)}`),
        h("span.dim", `cost: ${Format.cost(attempt.cost_usd, attempt.cost_source)}`),
      ),
      h(
        "div.pane",
        h("p.note", attempt.message),
        attempt.texts
          .filter(({ turn }) => turn === null)
          .map(({ title, parts }) => [h("h3", title), h("div.text", Trace.plain(parts))]),
      ),
    );

  /** Returns the reader's own moves as an address has them, or null. */
  function ideaOf({ branch, try: moves }) {
    return moves ? { branch: Math.max(0, Math.trunc(branch) || 0), moves: moves.split("-") } : null;
  }

  const numberOf = (text) => (/^\d+$/.test(text) ? Number(text) : null);

  class Page {
    #about = h("div.about");
    #target = h("div.target-slot");
    #sheet = h("section.card.sheet", h("h2", "Moves"));
    #reading = h("div.reading");

    constructor(index, item, parameters) {
      Object.assign(this, { index, item, query: parameters.q });
      const { attempts } = item;
      this.stage = new Stage(() => this.#changed());
      this.tools = BoardTools(this.stage, item);
      this.stage.panel.append(this.tools.element);
      this.neighbours = new Neighbours(index, parameters);
      const conditions = ownConditions(index, item);
      this.answers = attempts.map((attempt, place) =>
        answer(attempt, conditions[place], () => this.switchTo(attempt)),
      );
      this.list = h("div.answers", this.answers);
      const isAudited = attempts.some((attempt) => attempt.audited);
      const columns = attempts.map((attempt) =>
        column(attempt, () => {
          this.switchTo(attempt);
          scrollTo(0, 0);
        }),
      );
      this.aside = h(
        "aside",
        this.#about,
        h(
          "section.card.answered",
          h("h2", "Answers", isAudited && h("small.dim", "paper, audited")),
          this.list,
        ),
        item.lists_moves && this.#sheet,
      );
      this.element = h(
        "div.stack",
        h(
          "header.title",
          h("h1", item.id),
          item.tags.map((tag) => h("span.chip", tag)),
          this.neighbours.element,
        ),
        h("div.analysis", this.aside, this.stage.element, this.#reading),
        attempts.length > 1 && [h("h2.subtitle", "Side by side"), h("div.columns", columns)],
      );
      WIDE.onchange = () => this.#arrange();
      this.#arrange();
    }

    get keys() {
      const { attempts } = this.item;
      const model = (step) => () =>
        this.switchTo(attempts[attempts.indexOf(this.attempt) + step] ?? this.attempt);
      const board = {
        ...this.stage.stepper.keys,
        m: () => this.tools.input.focus(),
        Escape: () => this.stage.back(),
      };
      return {
        ...(!this.stage.element.hidden && board),
        ...this.reader.keys,
        j: model(1),
        k: model(-1),
        n: () => this.neighbours.follow("next"),
        p: () => this.neighbours.follow("prev"),
      };
    }

    /** Another model's attempt opens at the same tab, with the board the same way up. */
    switchTo(attempt) {
      this.select(attempt, { tab: this.reader.tab, flip: this.stage.isFlipped });
    }

    /** Shows an attempt in the view that an address describes. */
    select(attempt, view) {
      const { index, item, stage, query } = this;
      const question = item.questions[attempt.question];
      const others = item.attempts.filter(
        (a) => a !== attempt && item.questions[a.question].fen === question.fen,
      );
      const series = Data.series(index, item.suite, attempt.label);
      this.attempt = attempt;
      this.reader = new Reader({ series, question, attempt, stage, query, kinds: index.kinds });
      this.reader.choose(view.tab);
      this.answers.forEach((button, place) =>
        button.setAttribute("aria-pressed", item.attempts[place] === attempt),
      );
      fill(this.#about, about(question));
      fill(this.#target, question.target && diagram(question.fen));
      fill(this.#reading, this.reader.element);
      stage.present(question, attempt, others, {
        flip: Boolean(view.flip),
        turn: numberOf(view.turn),
      });
      const fault = numberOf(view.fault);
      if (attempt.faults[fault]) stage.point(fault);
      else stage.open(view.line ?? attempt.opens, numberOf(view.ply), { idea: ideaOf(view) });
      Dom.reveal(this.answers[item.attempts.indexOf(attempt)], this.list);
      return this.neighbours.show(series, attempt);
    }

    /** What belongs beside the board has a column where there is one, and else joins the board. */
    #arrange() {
      const { boards, movesSlot, stepper } = this.stage;
      if (WIDE.matches) this.aside.prepend(this.#target);
      else boards.append(this.#target);
      (WIDE.matches && this.item.lists_moves ? this.#sheet : movesSlot).append(stepper.list);
    }

    /** Follows the board with the text and with the address, which holds the whole view. */
    #changed() {
      const { attempt, reader, stage } = this;
      const { name, idea, fault, stepper } = stage;
      reader.follow();
      if (!stage.element.hidden) this.tools.follow();
      const place = fault === null && {
        // No line at all would mean the view that the attempt opens with.
        line: name ?? (attempt.opens && "none"),
        ply: name || idea ? stepper.ply : null,
        turn: name === "game" ? null : reader.turn,
      };
      Route.update({
        model: attempt.label,
        trial: attempt.trial > 1 ? attempt.trial : null,
        tab: reader.tab === "reply" ? null : reader.tab,
        ...{ line: null, ply: null, turn: null, ...place },
        fault,
        branch: idea?.branch,
        try: idea?.moves.join("-"),
        flip: stage.isFlipped ? "on" : null,
      });
    }
  }

  return async (index, parameters) => {
    const { suite, id, model, trial = 1 } = parameters;
    const file = index.suites.find(([known]) => known === suite)?.[1];
    const listing = file ? await Data.load(file) : [];
    const entry = listing.find(([known]) => known === id);
    if (!entry) throw new Error(`There is no item ${id} of ${suite} here.`);
    const item = await Data.load(entry[1]);
    const page = new Page(index, item, parameters);
    const asked = item.attempts.find((a) => a.label === model && a.trial === Number(trial));
    if (model && !asked)
      page.element.prepend(h("p.notice", `${model} has no such attempt. This is another's.`));
    return {
      crumbs: [[suite, "#/"], [id]],
      element: page.element,
      keys: () => page.keys,
      shown: () => page.select(asked ?? item.attempts[0], asked || !model ? parameters : {}),
    };
  };
})();
