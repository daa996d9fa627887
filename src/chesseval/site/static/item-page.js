"use strict";

/** One item: the board, each model's answer, and one model's reply to read beside the board. */
const ItemPage = (() => {
  const { h, fill, card } = Dom;

  function diagram(fen) {
    const board = new Board();
    board.show({ position: Position.parse(fen) });
    return h("figure.target", board.element);
  }

  function about(question) {
    const code = (text) => text && h("code.key", text);
    return card(
      "Question",
      Boolean(question.asks) && h("p.asks", question.asks),
      question.target && diagram(question.fen),
      Dom.facts([
        [question.audited_key ? "paper key" : "key", code(question.key) || null],
        ["audited key", code(question.audited_key)],
        ["FEN", code(question.fen)],
        ["by", question.credit],
      ]),
      question.findings.map(([kind, reason]) => h("p.notice", h("b", `${kind}: `), reason)),
    );
  }

  const signs = (attempt) =>
    h(
      "span.signs",
      (attempt.audited ? [attempt.paper, attempt.audited] : [attempt.outcome]).map(Outcomes.sign),
    );

  const name = (attempt) =>
    attempt.trial > 1 ? `${attempt.label}, trial ${attempt.trial}` : attempt.label;

  const faults = ({ faults: { length } }) =>
    length > 0 && h("small.fault-text", Format.count(length, "fault"));

  /** Returns for each attempt the conditions, such as a prompt variant, that not all of them share. */
  function peculiarities(index, { suite, attempts }) {
    const facts = attempts.map(({ label }) => seriesOf(index, suite, label).facts.slice(1));
    return facts.map((own) => own.filter((fact) => !facts.every((other) => other.includes(fact))));
  }

  const seriesOf = (index, suite, label) =>
    index.series.find((s) => s.suite === suite && s.label === label);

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

  class Page {
    #about = h("div");
    #reading = h("div.reading");
    #neighbours = h("nav.neighbours", { "aria-label": "Items" });

    constructor(index, item, listing) {
      Object.assign(this, { index, item, listing });
      const { attempts } = item;
      this.stage = new Stage(() => this.#changed());
      const conditions = peculiarities(index, item);
      this.answers = attempts.map((attempt, place) =>
        answer(attempt, conditions[place], () => this.select(attempt)),
      );
      this.list = h("div.answers", this.answers);
      const twofold = attempts.some((attempt) => attempt.audited);
      const columns = attempts.map((attempt) =>
        column(attempt, () => (this.select(attempt), scrollTo(0, 0))),
      );
      this.element = h(
        "div.stack",
        h(
          "header.title",
          h("h1", item.id),
          item.tags.map((tag) => h("span.chip", tag)),
          this.#neighbours,
        ),
        h(
          "div.analysis",
          h(
            "aside",
            this.#about,
            card(["Answers", twofold && h("small.dim", "paper, audited")], this.list),
            item.lists_moves &&
              h("section.card.sheet", h("h2", "Moves"), this.stage.stepper.list),
          ),
          this.stage.element,
          this.#reading,
        ),
        attempts.length > 1 && [h("h2.subtitle", "Side by side"), h("div.columns", columns)],
      );
    }

    get keys() {
      const { attempts } = this.item;
      const model = (step) => () =>
        this.select(attempts[attempts.indexOf(this.attempt) + step] ?? this.attempt);
      const follow = (rel) => () => this.#neighbours.querySelector(`[rel=${rel}]`)?.click();
      return {
        ...this.stage.stepper.keys,
        j: model(1),
        k: model(-1),
        n: follow("next"),
        p: follow("prev"),
        "]": () => this.reader.nextLine(1),
        "[": () => this.reader.nextLine(-1),
        x: () => this.reader.nextFault(),
        Escape: () => this.stage.open(...(this.reader.turn ? ["game", this.reader.turn] : [null])),
      };
    }

    select(attempt, { line, ply, turn, tab = this.reader?.tab } = {}) {
      const { item, stage } = this;
      const question = item.questions[attempt.question];
      const others = item.attempts.filter(
        (a) => a !== attempt && item.questions[a.question].fen === question.fen,
      );
      const series = seriesOf(this.index, item.suite, attempt.label);
      this.attempt = attempt;
      this.reader = new Reader(series, question, attempt, stage, Number(turn ?? 0));
      this.answers.forEach((button, place) =>
        button.setAttribute("aria-pressed", item.attempts[place] === attempt),
      );
      fill(this.#about, about(question));
      fill(this.#reading, this.reader.element);
      this.#link(series);
      this.reader.show(tab);
      stage.present(question, attempt, others);
      stage.open(line ?? attempt.opens, ply && Number(ply));
      Dom.reveal(this.answers[item.attempts.indexOf(attempt)], this.list);
    }

    #link(series) {
      const ids = this.listing.map(([id]) => id);
      const place = ids.indexOf(this.item.id);
      const link = (step, rel, text) =>
        ids[place + step] !== undefined &&
        h("a", { rel, href: Route.item(series, ids[place + step]) }, text);
      fill(
        this.#neighbours,
        link(-1, "prev", "‹ previous"),
        h("span.dim", `${Format.number(place + 1)} of ${Format.number(ids.length)}`),
        link(1, "next", "next ›"),
      );
    }

    #changed() {
      const {
        attempt: { label, trial, opens },
        stage: { name: line, stepper },
      } = this;
      this.reader.follow();
      // No line at all would mean the view that the attempt opens with.
      const place = line ? { line, ply: stepper.ply } : { line: opens && "none", ply: null };
      const turn = (line !== "game" && this.reader.turn) || null;
      Route.update({ model: label, trial: trial > 1 ? trial : null, ...place, turn });
    }
  }

  return async (index, parameters) => {
    const { suite, id, model, trial = 1 } = parameters;
    const file = index.suites.find(([known]) => known === suite)?.[1];
    const listing = file ? await Data.load(file) : [];
    const entry = listing.find(([known]) => known === id);
    if (!entry) throw new Error(`There is no item ${id} of ${suite} here.`);
    const item = await Data.load(entry[1]);
    const page = new Page(index, item, listing);
    const asked = item.attempts.find((a) => a.label === model && a.trial === Number(trial));
    if (model && !asked)
      page.element.prepend(h("p.notice", `${model} has no such attempt. This is another's.`));
    return {
      crumbs: [[suite, "#/"], [id]],
      element: page.element,
      keys: page.keys,
      shown: () => page.select(asked ?? item.attempts[0], asked || !model ? parameters : {}),
    };
  };
})();
