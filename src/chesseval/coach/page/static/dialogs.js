"use strict";

/** A new game, and a game in or out as PGN or FEN. */
(() => {
  const { h, fill } = Dom;
  const MOST_BYTES = 2 ** 19; // Enough for a file's first game, and within the server's limit.

  function open(dialog) {
    const { opponents, opponent } = Sitting.state;
    const menu = dialog.querySelector(".opponents");
    const options = opponents.map((name, value) => h("option", { value }, name));
    fill(menu, options, h("option", { value: "" }, "Nobody: you move both sides"));
    menu.value = opponent ?? "";
    dialog.showModal();
  }

  const chosen = (id) => ($(id).value === "" ? null : Number($(id).value));

  const base64 = (blob) =>
    new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(blob.slice(0, MOST_BYTES));
    });

  /** A file goes as bytes, for the server tells its encoding. */
  async function load() {
    const content = await base64($("file").files[0] ?? new Blob([$("pasted").value]));
    const body = { content, opponent: chosen("load-opponent") };
    if (await Sitting.act("load", body, $("pgn-error"))) $("pgn").close();
  }

  async function copy(what, text) {
    await navigator.clipboard.writeText(text);
    $("copied").textContent = `${what} copied`;
  }

  function download() {
    const file = new Blob([Sitting.state.game.pgn], { type: "application/x-chess-pgn" });
    const href = URL.createObjectURL(file);
    h("a", { href, download: "game.pgn" }).click();
    URL.revokeObjectURL(href);
  }

  const complain = (error) => Sitting.complain(error.message, $("pgn-error"));

  $("open-new").onclick = () => {
    $("side").value = Sitting.state.side;
    open($("new"));
  };
  $("new-form").onsubmit = (event) => {
    event.preventDefault();
    $("new").close();
    Sitting.act("new_game", { opponent: chosen("new-opponent"), side: $("side").value });
  };
  $("open-pgn").onclick = () => {
    $("load-form").reset();
    $("copied").textContent = "";
    $("pgn-error").hidden = true;
    open($("pgn"));
  };
  $("load-form").onsubmit = (event) => {
    event.preventDefault();
    load().catch(complain);
  };
  $("pasted").oninput = () => ($("file").value = "");
  $("file").onchange = () => ($("pasted").value = "");
  $("copy-pgn").onclick = () => copy("PGN", Sitting.state.game.pgn).catch(complain);
  $("copy-fen").onclick = () => copy("FEN", Sitting.state.game.fen).catch(complain);
  $("download").onclick = download;
  for (const button of document.querySelectorAll("dialog .close"))
    button.onclick = () => button.closest("dialog").close();
})();
