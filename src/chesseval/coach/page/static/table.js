"use strict";

/** The board, the players, the moves and the controls under them. */
(() => {
  const { h, fill } = Dom;
  const board = new Board();
  const hand = new Hand(board, (text, fen) => Sitting.act("move", { text, fen }));
  let shown = { id: null, moves: [] };

  /** The coach's last recommendation for this very position. */
  function arrows({ chat, game }) {
    const move = chat.map((e) => e.answer?.move).findLast((move) => move?.fen === game.fen);
    return move ? [{ from: move.uci.slice(0, 2), to: move.uci.slice(2, 4), kind: "key" }] : [];
  }

  function status({ game, thinking, failure, opponent }) {
    if (game.ending) return h("span.ending", game.ending);
    if (thinking.opponent) return h("span.thinking", "Your opponent is thinking");
    if (failure) return "Your opponent's move";
    const side = Position.parse(game.fen).turn === "w" ? "White" : "Black";
    return (opponent === null ? `${side} to move` : "Your move") + (game.check ? ": check" : "");
  }

  function trouble({ excuse, failure }) {
    const retry = h("button.chip", { onclick: () => Sitting.act("retry") }, "Try again");
    return [
      excuse ? h("p.notice", excuse) : null,
      failure ? h("p.notice.bad", failure, " ", retry) : null,
    ];
  }

  const written = ({ number, side, san, standsIn }, index) => [
    h(
      "span.nowrap",
      side === "white" ? h("span.dim", `${number}. `) : !index && h("span.dim", `${number}… `),
      h("span.san", san),
      standsIn && h("span.warn", " (random)"),
    ),
    " ",
  ];

  function showPlayers({ players }) {
    const [near, far] = board.flipped ? ["black", "white"] : ["white", "black"];
    for (const [id, side] of Object.entries({ near, far }))
      fill($(id), h(`span.disc.${side}`), players[side]);
  }

  function show(state) {
    const { game } = state;
    $("room").hidden = false;
    if (game.id !== shown.id) board.flipped = state.side === "black";
    const { fen, lastMove, check } = game;
    const position = Position.parse(fen);
    hand.show({ fen, position, lastMove, check, shapes: arrows(state) }, state.legal);
    showPlayers(game);
    fill($("status"), status(state));
    fill($("trouble"), trouble(state));
    fill(
      $("notices"),
      state.notices.map((text) => h("p.notice", text)),
    );
    if (game.pgn !== shown.pgn) fill($("moves"), game.moves.map(written)).scrollTop = 1e9;
    $("undo").disabled = !state.canUndo;
    $("spent").textContent = `Spent ${state.spent}`;
    shown = game;
  }

  $("board").append(board.element);
  $("theme").onclick = Theme.toggle;
  $("undo").onclick = () => Sitting.act("undo");
  $("flip").onclick = () => (hand.flip(), showPlayers(shown));
  $("move-form").onsubmit = async (event) => {
    event.preventDefault();
    const text = $("move").value;
    $("move").value = "";
    if (!(await Sitting.act("move", { text, fen: shown.fen }))) $("move").value ||= text;
  };
  Sitting.watch(show);
})();
