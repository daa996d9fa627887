"use strict";

/** The conversation with the coach. All that a model or a passage says stays text. */
(() => {
  const { h } = Dom;
  const ROUTES = { move: "the board", tutor: "tutor", decline: "declined" };
  const CHOOSERS = { engine: "Stockfish", games: "the indexed games", tuned: "the tuned model" };
  let gameId = null;
  const drawn = new Map(); // By id. Drawing an exchange again would close what the reader opened.

  /** A citation such as [2] opens its source. */
  function cited(text, sources) {
    const open = (source) => {
      source.open = true;
      Dom.reveal(source, $("log"));
    };
    return text.split(/(\[\d+\])/).map((part) => {
      const source = /^\[\d+\]$/.test(part) && sources[part.slice(1, -1) - 1];
      return source ? h("button.citation", { onclick: () => open(source) }, part) : part;
    });
  }

  const sourceOf = ({ title, source, text, link }, index) =>
    h(
      "details.source",
      h("summary", `[${index + 1}] ${title}`),
      h("p", text),
      h("p.dim", link ? h("a", { href: link, target: "_blank", rel: "noreferrer" }, link) : source),
    );

  function useOf({ tool, arguments: given, result }) {
    const values = Object.values(given).map((value) => JSON.stringify(value));
    return h("details.use", h("summary", h("code", `${tool}(${values.join(", ")})`)), h("p", result));
  }

  function recommendation({ san, by }) {
    const chooser = CHOOSERS[by] && h("span.dim", ` (${CHOOSERS[by]})`);
    return h("p.recommended", "Recommends ", h("span.strong", san), chooser || null);
  }

  const toolCalls = (uses) =>
    uses.length > 0 &&
    h("details.work.tools", h("summary", `How it was worked out (${uses.length})`), uses.map(useOf));

  function leftOut(count) {
    const sentences = count > 1 ? `${count} of the model's sentences are` : "One of the model's sentences is";
    return count > 0 && h("p.struck.dim", `${sentences} left out: the board does not bear it out.`);
  }

  function answerOf(answer, { fen, moment }, cost) {
    const { text, added, lines, route } = answer;
    const sources = answer.sources.map(sourceOf);
    const facts = added && text.endsWith(added) ? text.slice(0, -added.length).trim() : text;
    const said = (text) => Table.withLines(text, lines, (part) => cited(part, sources));
    return h(
      "div.answer",
      !["tutor", "decline"].includes(route) && h("p.earlier.warn", `About the position ${moment}`),
      facts !== "" && h("p.said", said(facts)),
      facts !== text && h("p.said.added", h("span.dim", "The model adds: "), said(added)),
      leftOut(answer.struck),
      answer.warning && h("p.warn", answer.warning),
      answer.move?.fen === fen && recommendation(answer.move),
      sources.length > 0 && h("div.work", h("h3", "Sources"), sources),
      toolCalls(answer.uses),
      cost && h("p.meta", route && h("span.chip.route", ROUTES[route]), h("span.cost", `Cost: ${cost}`)),
    );
  }

  const waiting = ({ preview, asked }) =>
    h(
      "p.waiting",
      h("span.thinking", preview ? "The model is thinking" : "The coach is thinking"),
      h("span.clock.dim", { "data-asked": asked }),
      h("button.chip.stop", { onclick: () => App.act("stop") }, "Stop"),
    );

  function tick() {
    for (const clock of $("log").querySelectorAll(".clock"))
      clock.textContent = `${Math.max(0, Math.floor(Date.now() / 1000 - clock.dataset.asked))} s`;
  }

  function draw(exchange, stage) {
    const { id, question, answer, preview, error, cost } = exchange;
    const element = h(
      "article.exchange",
      h("p.question", question),
      answer ? answerOf(answer, exchange, answer.cost) : preview && answerOf(preview, exchange, null),
      error && h("p.notice.bad", error),
      error && h("p.meta", h("span.cost", cost ? `Cost: ${cost}` : "A call that had left may still be billed.")),
      !(answer || error) && waiting(exchange),
    );
    const earlier = drawn.get(id)?.element;
    if (earlier) earlier.replaceWith(element);
    else $("exchanges").append(element);
    drawn.set(id, { element, stage });
    tick();
    if (!element.nextSibling) $("log").scrollTop = element.offsetTop - 10;
  }

  function markIfEarlier({ id, fen }, now) {
    const line = drawn.get(id).element.querySelector(".earlier");
    if (line) line.hidden = fen === now;
  }

  function show({ chat, coach, game, thinking }) {
    $("coach").textContent = coach;
    if (game.id !== gameId) {
      drawn.clear();
      Dom.fill($("exchanges"));
    }
    gameId = game.id;
    for (const exchange of chat) {
      const stage = ["answer", "preview", "error", "cost"].filter((part) => exchange[part]).join();
      if (drawn.get(exchange.id)?.stage !== stage) draw(exchange, stage);
      markIfEarlier(exchange, game.fen);
    }
    for (const button of [$("ask"), ...$("suggestions").children]) button.disabled = thinking.coach;
  }

  const ask = (question) => App.act("ask", { question, fen: App.state.game.fen });

  for (const button of $("suggestions").children) button.onclick = () => ask(button.textContent);
  $("ask-form").onsubmit = async (event) => {
    event.preventDefault();
    const question = $("question").value;
    $("question").value = "";
    if (!(await ask(question))) $("question").value ||= question;
  };
  setInterval(tick, 250);
  App.watch(show);
})();
