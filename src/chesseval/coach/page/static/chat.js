"use strict";

/** The conversation with the coach. All that a model or a passage says stays text. */
(() => {
  const { h } = Dom;
  const ROUTES = { move: "move agent", tutor: "tutor", decline: "declined" };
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

  const useOf = ({ tool, arguments: given, result }) =>
    h(
      "details.use",
      h(
        "summary",
        h(
          "code",
          `${tool}(${Object.values(given)
            .map((value) => JSON.stringify(value))
            .join(", ")})`,
        ),
      ),
      h("p", result),
    );

  function recommendation({ san, by, fen }, asked) {
    const elsewhere = fen !== asked && " in the position that you gave";
    const standIn = by && by !== "model" && h("span.dim", ` (the ${by} tool's choice)`);
    return h("p.recommended", "Recommends ", h("span.strong", san), elsewhere, standIn);
  }

  const section = (title, rows) => rows.length > 0 && h("div.work", h("h3", title), rows);

  function answerOf({ answer, error, fen, moment }) {
    if (error) return h("p.notice.bad", error);
    if (!answer) return h("p.thinking", "The coach is thinking");
    const sources = answer.sources.map(sourceOf);
    const sawTheBoard = !["tutor", "decline"].includes(answer.route);
    return h(
      "div.answer",
      sawTheBoard && h("p.earlier.warn", `About an earlier position, ${moment}`),
      h("p.said", cited(answer.text, sources)),
      answer.warning && h("p.warn", answer.warning),
      answer.move && recommendation(answer.move, fen),
      section("Sources", sources),
      section("Tool calls", answer.uses.map(useOf)),
      h(
        "p.meta",
        answer.route && h("span.chip.route", ROUTES[answer.route]),
        h("span.cost", `Cost: ${answer.cost}`),
      ),
    );
  }

  function draw(exchange) {
    const element = h("article.exchange", h("p.question", exchange.question), answerOf(exchange));
    const earlier = drawn.get(exchange.id)?.element;
    earlier ? earlier.replaceWith(element) : $("exchanges").append(element);
    drawn.set(exchange.id, { element, isDone: Boolean(exchange.answer || exchange.error) });
    $("log").scrollTop = element.offsetTop - 10;
  }

  function markIfEarlier({ id, fen }, now) {
    const line = drawn.get(id).element.querySelector(".earlier");
    if (line) line.hidden = fen === now;
  }

  function show({ chat, coach, game, thinking }) {
    $("coach").textContent = coach;
    for (const [id, { element }] of drawn)
      if (id < chat[0].id) (element.remove(), drawn.delete(id));
    for (const exchange of chat) {
      const isDone = Boolean(exchange.answer || exchange.error);
      if (drawn.get(exchange.id)?.isDone !== isDone) draw(exchange);
      markIfEarlier(exchange, game.fen);
    }
    for (const button of [$("ask"), ...$("suggestions").children]) button.disabled = thinking.coach;
  }

  const ask = (question) => Sitting.act("ask", { question, fen: Sitting.state.game.fen });

  for (const button of $("suggestions").children) button.onclick = () => ask(button.textContent);
  $("ask-form").onsubmit = async (event) => {
    event.preventDefault();
    const question = $("question").value;
    $("question").value = "";
    if (!(await ask(question))) $("question").value ||= question;
  };
  Sitting.watch(show);
})();
