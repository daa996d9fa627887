"use strict";

/** The review of a game: its graph, and what the board says of the move that it shows. */
const Review = (() => {
  const { h, svg } = Dom;
  const { sideName } = Table;
  const FLAWS = {
    blunder: { sign: "??", kind: "blunder" },
    mistake: { sign: "?", kind: "mistake" },
    "small mistake": { sign: "?!", kind: "inaccuracy" },
  };
  let exercise = null; // {game, place, played}: the mistake that the person has set out to mend.
  let revealed = null; // The position whose better move is shown.

  const go = (place) => App.act("go", { place });
  const button = (text, onclick) => h("button.button", { onclick }, text);
  const named = ({ number, side, san }) => `${number}${side === "white" ? "." : "..."} ${san}`;

  /** Returns the exercise, if its position is on the board. */
  const sought = ({ game, review }) =>
    review && exercise?.game === game.id && exercise.place === game.cursor ? exercise : null;

  /** Returns how many of the game's own moves lead to the position on the board. */
  const pliesIntoGame = ({ moves }) => moves.filter((move) => !move.depth).length;

  function graph({ game, review: { moves } }) {
    const x = (index) => (100 * (index + 1)) / moves.length;
    const judged = [...moves.entries()].filter(([, move]) => move.chance !== undefined);
    const points = judged.map(([index, { chance }]) => `${x(index)},${100 - chance}`);
    const [first, last] = [judged[0], judged.at(-1)];
    const area = first && `0,100 0,${100 - first[1].chance} ${points.join(" ")} ${x(last[0])},100`;
    const now = x(pliesIntoGame(game) - 1);
    const dot = ([index, { flaw, chance, place }]) =>
      h("i", {
        class: FLAWS[flaw].kind,
        style: { left: `${x(index)}%`, top: `${100 - chance}%` },
        title: `${named(game.rows[place - 1])}: ${flaw}`,
        "data-place": place,
      });
    return [
      svg(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        svg("polygon", { points: area }),
        svg("line.even", { x2: 100, y1: 50, y2: 50 }),
        svg("line.now", { x1: now, x2: now, y2: 100 }),
      ),
      judged.filter(([, move]) => move.flaw).map(dot),
    ];
  }

  function summary({ review: { moves, summary }, side }) {
    const judged = moves.filter((move) => move.chance !== undefined).length;
    if (!summary) return `Stockfish has judged ${judged} of ${moves.length} moves.`;
    const other = side === "white" ? "black" : "white";
    return `You (${sideName(side)}): ${summary[side]}. ${sideName(other)}: ${summary[other]}.`;
  }

  /** Returns the places of the person's mistakes after the move on the board, then of the rest. */
  function mistakes({ game, review: { moves }, side }) {
    const from = pliesIntoGame(game) + (game.moves.at(-1)?.depth ? 1 : 0);
    const isOwn = ({ place, flaw }) => flaw && game.rows[place - 1].side === side;
    return [...moves.slice(from), ...moves.slice(0, from)].filter(isOwn).map(({ place }) => place);
  }

  function seek() {
    const { game, review } = App.state;
    exercise = { game: game.id, place: review.card.before, played: review.card.played };
    go(exercise.place);
  }

  function reveal() {
    const { game, review } = App.state;
    revealed = game.fen;
    Table.playThrough(review.card.bestLine);
  }

  function card(state) {
    const { game, review } = state;
    const { card } = review;
    if (sought(state)) {
      const mistake = game.rows[exercise.played - 1];
      const task = `${sideName(mistake.side)} played ${named(mistake)} here. Find a better move, and play it on the board.`;
      return [h("p.said", task), h("p.choices", button("Give up", () => go(exercise.played)))];
    }
    if (!game.cursor) return h("p.said", "Step through the game with the arrow keys, or click a move. A move that you make on the board is only a try.");
    if (!card) return h("p.thinking", "Stockfish is looking at this move");
    const isShown = revealed === game.fen;
    const isTry = game.moves.at(-1).depth > 0;
    const backToGame = () => {
      const { game, review } = App.state;
      go(review.moves[pliesIntoGame(game)]?.place ?? 0);
    };
    return [
      card.improves && h("p.solved", "That is better than the move in the game."),
      h("p.said", Table.withLines(card.verdict, card.lines)),
      isShown && h("p.said.better", Table.withLines(card.better, card.lines)),
      h(
        "p.choices",
        card.flaw && (!isTry || card.improves === false) && button(isTry ? "Try again" : "Find a better move", seek),
        card.flaw && !isShown && button("Show it", reveal),
        isTry && button("Back to the game", backToGame),
      ),
    ];
  }

  function show(state) {
    const { game, review, isReviewed } = state;
    $("review").hidden = !review;
    $("toggle-review").textContent = isReviewed ? "Play on from here" : "Review";
    $("toggle-review").disabled = !game.rows.length;
    if (!review) return;
    $("review-side").value = state.side;
    $("next-mistake").disabled = !mistakes(state).length;
    $("summary").textContent = summary(state);
    App.redraw($("graph"), graph(state));
    // The same words may quote the same moves from another position.
    if ($("card").dataset.fen !== game.fen) Dom.fill($("card")).dataset.fen = game.fen;
    App.redraw($("card"), card(state));
  }

  $("graph").onpointerdown = ({ clientX, target }) => {
    const { left, width } = $("graph").getBoundingClientRect();
    const { moves } = App.state.review;
    const nearest = moves[Math.round(((clientX - left) / width) * moves.length) - 1];
    go(Number(target.dataset.place ?? nearest?.place ?? 0));
  };
  $("next-mistake").onclick = () => go(mistakes(App.state)[0]);
  $("review-side").onchange = ({ target }) => {
    App.act("review", { side: target.value });
    target.blur();
  };
  App.watch(show);
  return { FLAWS, sought };
})();
