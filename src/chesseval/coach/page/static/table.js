"use strict";

/** The board, the players and the controls under them. */
const Table = (() => {
  const { h, fill } = Dom;
  const PACE = 900; // Milliseconds for each move of a line that is played through.
  const board = new Board();
  const hand = new Hand(board, (text, fen) => App.act("move", { text, fen }));
  let shown = {};
  let replay = null; // {line, ply, timer}, while a quoted line has the board.

  const sideName = (side) => (side === "white" ? "White" : "Black");
  const arrow = (uci) => ({ from: uci.slice(0, 2), to: uci.slice(2, 4), kind: "key" });

  /** The coach's last recommendation for this very position, and a review's sign on the move. */
  function shapes(state) {
    const { chat, game } = state;
    const moves = chat.map((exchange) => (exchange.answer ?? exchange.preview)?.move);
    const move = !Review.sought(state) && moves.findLast((move) => move?.fen === game.fen);
    const flaw = Review.FLAWS[state.review?.card?.flaw];
    return [
      move && arrow(move.uci),
      flaw && { from: game.lastMove.slice(2, 4), kind: flaw.kind, sign: flaw.sign },
    ].filter(Boolean);
  }

  const chip = (text, onclick) => h("button.chip", { onclick }, text);

  function status({ game, thinking, failure, legal, opponent, isReviewed }) {
    if (replay) return ["A quoted line ", chip("Back to the game", endReplay)];
    if (game.ending) return h("span.ending", game.ending);
    if (thinking.opponent) return h("span.thinking", "Your opponent is thinking");
    if (!legal.length)
      return ["Your opponent's move ", !failure && chip("Ask for it", () => App.act("retry"))];
    const side = Position.parse(game.fen).turn === "w" ? "White" : "Black";
    const whose = opponent === null || isReviewed ? `${side} to move` : "Your move";
    return whose + (game.check ? ": check" : "");
  }

  function trouble({ excuse, failure }) {
    const retry = chip("Try again", () => App.act("retry"));
    return [
      excuse ? h("p.notice", excuse) : null,
      failure ? h("p.notice.bad", failure, " ", retry) : null,
    ];
  }

  function showPlayers({ players }) {
    const [near, far] = board.flipped ? ["black", "white"] : ["white", "black"];
    for (const [id, side] of Object.entries({ near, far }))
      fill($(id), h(`span.disc.${side}`), players[side] === "?" ? sideName(side) : players[side]);
  }

  function showBoard(state) {
    const { fen, lastMove, check } = state.game;
    const position = Position.parse(fen);
    if (!replay) return hand.show({ fen, position, lastMove, check, shapes: shapes(state) }, state.legal);
    const { line, ply } = replay;
    const then = line.fens[ply - 1] ?? line.fen;
    const next = line.moves.slice(ply, ply + 1).map(arrow);
    hand.show({ fen: then, position: Position.parse(then), lastMove: line.moves[ply - 1], shapes: next }, []);
  }

  /** Plays a line through on the board. The game is left as it is. */
  function playThrough(line, ply = 0) {
    clearTimeout(replay?.timer);
    const timer = ply < line.moves.length && setTimeout(playThrough, PACE, line, ply + 1);
    replay = { line, ply, timer };
    if (!ply) $("board").scrollIntoView({ block: "nearest" });
    App.show();
  }

  function dropReplay() {
    clearTimeout(replay?.timer);
    replay = null;
  }

  function endReplay() {
    dropReplay();
    App.show();
  }

  /** Returns a text in which each of the lines that it quotes is a button. */
  function withLines(text, lines, plain = (text) => text) {
    const found = lines.filter((line) => text.includes(line.text));
    if (!found.length) return plain(text);
    const line = found.reduce((a, b) => (b.text.length > a.text.length ? b : a));
    const at = text.indexOf(line.text);
    const attributes = { href: "#", role: "button", title: "Play this on the board" };
    const onclick = (event) => {
      event.preventDefault();
      playThrough(line);
    };
    return [
      withLines(text.slice(0, at), lines, plain),
      h("a.line", { ...attributes, onclick }, line.text),
      withLines(text.slice(at + line.text.length), lines, plain),
    ];
  }

  function show(state) {
    const { game, side } = state;
    $("room").hidden = false;
    if (game.id !== shown.id || side !== shown.side) board.flipped = side === "black";
    if (game.id !== shown.id || game.fen !== shown.fen) dropReplay();
    showBoard(state);
    showPlayers(game);
    const parts = { status: status(state), trouble: trouble(state) };
    parts.notices = state.notices.map((text) => h("p.notice", text));
    for (const [id, content] of Object.entries(parts)) App.redraw($(id), content);
    $("undo").disabled = !state.canUndo;
    $("spent").textContent = `Spent ${state.spent}`;
    shown = { ...game, side };
  }

  $("board").append(board.element);
  $("board").addEventListener("click", () => replay && endReplay());
  addEventListener("keydown", ({ key }) => key === "Escape" && replay && endReplay());
  $("theme").onclick = Theme.toggle;
  $("undo").onclick = () => App.act("undo");
  $("flip").onclick = () => {
    hand.flip();
    showPlayers(shown);
  };
  $("move-form").onsubmit = async (event) => {
    event.preventDefault();
    const text = $("move").value;
    $("move").value = "";
    if (!(await App.act("move", { text, fen: shown.fen }))) $("move").value ||= text;
  };
  App.watch(show);
  return { sideName, withLines, playThrough };
})();
