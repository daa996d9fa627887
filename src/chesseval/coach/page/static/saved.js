"use strict";

/** The list of saved games. */
(() => {
  const { h, fill } = Dom;
  const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

  async function reopen(id) {
    if (await App.act("reopen", { id }, $("saved-error"))) $("saved").close();
  }

  async function remove({ id, title }) {
    if (!confirm(`Delete “${title}” and its chat? This cannot be undone.`)) return;
    if (await App.act("delete", { id }, $("saved-error"))) await list();
  }

  function row(game) {
    const { id, title, used, moves, questions, error } = game;
    if (error) return h("li", h("p.warn", error));
    const isOnBoard = id === App.state.game.savedAs;
    const asked = `, ${counted(moves, "move")}, ${counted(questions, "question")}`;
    return h(
      "li",
      h("button.link", { onclick: () => reopen(id) }, title),
      h("span.dim", isOnBoard ? `On the board${asked}` : `Last used ${used}${asked}`),
      !isOnBoard && h("button.chip", { onclick: () => remove(game) }, "Delete"),
    );
  }

  async function list() {
    const { saved = [] } = await App.act("saved_games", {}, $("saved-error"));
    fill($("saved-games"), saved.map(row));
  }

  $("open-saved").onclick = () => list().then(() => $("saved").showModal());
})();
