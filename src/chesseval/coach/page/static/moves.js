"use strict";

/** The list of moves, with its comments and variations, and the ways to step through it. */
(() => {
  const { h, fill } = Dom;
  const WHOLE = 10000; // More plies than any line has.
  const KEYS = { ArrowLeft: -1, ArrowRight: 1, Home: -WHOLE, End: WHOLE };
  let shown = {};

  const move = ({ san, sign, standsIn }, place, ...before) =>
    h(
      "button.move",
      { "data-place": place, tabindex: -1, onclick: () => App.act("go", { place }) },
      before,
      h("span.san", san),
      h("span.given", sign),
      h("span.flaw"),
      standsIn && h("span.warn", " (random)"),
    );

  const comment = (text, tag = "span") => (text ? h(`${tag}.comment`, text) : null);

  /** The main line is a table of White and Black. What interrupts it takes a whole row. */
  function listed({ rows, comment: opening, result, termination }) {
    const parts = [comment(opening, "p")];
    let variation = null;
    let isBroken = true; // Whether Black's move needs its number again.
    rows.forEach((row, index) => {
      const { number, side, depth } = row;
      if (!depth) {
        if (side === "white" || isBroken) parts.push(h("span.number.dim", `${number}.`));
        const button = move(row, index + 1);
        button.classList.add(side);
        parts.push(button, comment(row.comment, "p"));
        variation = null;
        isBroken = Boolean(row.comment);
        return;
      }
      const begins = row.startsVariation || depth !== rows[index - 1].depth;
      if (begins) {
        variation = h("p.variation", { style: { "--depth": Math.min(depth, 6) } });
        variation.append(row.isTried ? h("span.dim", "Tried: ") : "", comment(row.introduction) ?? "");
        parts.push(variation);
      }
      const label = side === "white" ? `${number}. ` : begins && `${number}… `;
      variation.append(" ", move(row, index + 1, label), " ", comment(row.comment) ?? "");
      isBroken = true;
    });
    const why = termination && !/^(normal|unterminated)$/i.test(termination) && ` ${termination}`;
    return [parts, result !== "*" && h("p.result", h("span.strong", result), why || null)];
  }

  function mark({ game, review }) {
    const flaws = new Map(review?.moves.map(({ place, flaw }) => [place, Review.FLAWS[flaw]]));
    for (const button of $("moves").querySelectorAll(".move")) {
      const place = Number(button.dataset.place);
      const { sign = "", kind = "" } = flaws.get(place) ?? {};
      button.setAttribute("aria-current", place === game.cursor);
      button.dataset.flaw = kind;
      const label = button.querySelector(".flaw");
      if (label.textContent !== sign) label.textContent = sign;
    }
  }

  function show(state) {
    const { game } = state;
    const isNew = game.pgn !== shown.pgn || game.id !== shown.id;
    if (isNew) fill($("moves"), listed(game));
    mark(state);
    // A file's notes often name the move that the person is looking for.
    $("moves").classList.toggle("seeking", Boolean(Review.sought(state)));
    if (isNew || game.cursor !== shown.cursor) {
      const current = $("moves").querySelector("[aria-current=true]");
      if (current) Dom.reveal(current, $("moves"));
      else $("moves").scrollTop = 0;
    }
    shown = game;
  }

  for (const [id, key] of Object.entries({ first: "Home", back: "ArrowLeft", forward: "ArrowRight", last: "End" }))
    $(id).onclick = () => App.act("step", { plies: KEYS[key] });
  addEventListener("keydown", (event) => {
    const { key, target, altKey, ctrlKey, metaKey } = event;
    const isTyping = target.matches("input, textarea, select") && target.value;
    if (!KEYS[key] || isTyping || altKey || ctrlKey || metaKey || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    App.act("step", { plies: KEYS[key] });
  });
  App.watch(show);
})();
