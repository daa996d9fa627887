"use strict";

/** A new game, and a game in or out as PGN or FEN. */
(() => {
  const { h, fill } = Dom;
  const MOST_BYTES = 50 * 2 ** 20;
  const MOST_LISTED = 500;
  let games = []; // Of the file or text that was last read.
  let reading = null;

  function open(dialog, opponent = App.state.opponent) {
    const { opponents } = App.state;
    const menu = dialog.querySelector(".opponents");
    const options = opponents.map((name, value) => h("option", { value }, name));
    fill(menu, options, h("option", { value: "" }, "Nobody: you move both sides"));
    menu.value = opponent ?? "";
    dialog.showModal();
  }

  const chosen = (id) => ($(id).value === "" ? null : Number($(id).value));
  const complain = (error) => App.complain(error.message, $("pgn-error"));

  const base64 = (blob) =>
    new Promise((resolve, reject) => {
      if (blob.size > MOST_BYTES) reject(new Error("the file is over 50 MiB: split it"));
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(blob.slice(0, MOST_BYTES));
    });

  /** A file goes as bytes, for the server tells its encoding. */
  async function upload() {
    const content = await base64($("file").files[0] ?? new Blob([$("pasted").value]));
    $("reading").hidden = false;
    games = (await App.act("upload", { content }, $("pgn-error"))).uploaded ?? [];
    $("reading").hidden = true;
    list();
  }

  /** Each reading waits for the one before it, so that the server ends with the last. */
  const read = () => (reading = Promise.resolve(reading).then(upload).catch(complain));

  function forget() {
    games = [];
    reading = null;
    $("pgn-error").hidden = true;
    list();
  }

  function list() {
    const words = $("game-filter").value.toLowerCase().split(/\s+/);
    const rows = games.map(({ title }, value) => ({ value, text: `${value + 1}. ${title}` }));
    const found = rows.filter(({ text }) => words.every((word) => text.toLowerCase().includes(word)));
    const options = found.slice(0, MOST_LISTED).map(({ value, text }) => h("option", { value }, text));
    fill($("games"), options).selectedIndex = 0;
    const more = found.length > MOST_LISTED ? `: the first ${MOST_LISTED} are listed` : "";
    $("game-count").textContent = `${found.length.toLocaleString("en")} of ${games.length.toLocaleString("en")} games${more}`;
    $("picker").hidden = games.length < 2;
    suggestPurpose();
  }

  function suggestPurpose() {
    const game = games[chosen("games")];
    if (game && !$("purpose").dataset.isChosen) $("purpose").value = game.hasMoves ? game.side : "";
    $("load-opponent").closest("label").hidden = Boolean($("purpose").value);
  }

  async function load() {
    const hasSeenList = Boolean(reading);
    await (reading ?? read());
    if (chosen("games") === null || (games.length > 1 && !hasSeenList)) return;
    const side = $("purpose").value || null;
    const body = { number: chosen("games"), side, opponent: chosen("load-opponent") };
    if (await App.act("pick", body, $("pgn-error"))) $("pgn").close();
  }

  async function copy(what, text) {
    await navigator.clipboard.writeText(text);
    $("copied").textContent = `${what} copied`;
  }

  function download() {
    const file = new Blob([App.state.game.pgn], { type: "application/x-chess-pgn" });
    const href = URL.createObjectURL(file);
    h("a", { href, download: "game.pgn" }).click();
    URL.revokeObjectURL(href);
  }

  $("open-new").onclick = () => {
    $("side").value = App.state.side;
    open($("new"));
  };
  $("new-form").onsubmit = (event) => {
    event.preventDefault();
    $("new").close();
    App.act("new_game", { opponent: chosen("new-opponent"), side: $("side").value });
  };
  $("toggle-review").onclick = () => {
    const { isReviewed, side, opponent } = App.state;
    if (isReviewed) open($("resume"), opponent ?? 0);
    else App.act("review", { side });
  };
  $("resume-form").onsubmit = (event) => {
    event.preventDefault();
    $("resume").close();
    App.act("play_on", { opponent: chosen("resume-opponent") });
  };
  $("open-pgn").onclick = () => {
    $("load-form").reset();
    $("copied").textContent = $("purpose").dataset.isChosen = "";
    forget();
    open($("pgn"), App.state.isReviewed ? 0 : App.state.opponent);
  };
  $("load-form").onsubmit = (event) => {
    event.preventDefault();
    load();
  };
  $("pasted").oninput = ({ inputType }) => {
    $("file").value = "";
    forget();
    if (inputType === "insertFromPaste") read();
  };
  $("file").onchange = () => {
    $("pasted").value = "";
    forget();
    read();
  };
  $("game-filter").oninput = list;
  $("games").onchange = suggestPurpose;
  $("games").ondblclick = load;
  $("purpose").onchange = () => {
    $("purpose").dataset.isChosen = "yes";
    suggestPurpose();
  };
  $("copy-pgn").onclick = () => copy("PGN", App.state.game.pgn).catch(complain);
  $("copy-fen").onclick = () => copy("FEN", App.state.game.fen).catch(complain);
  $("download").onclick = download;
  for (const button of document.querySelectorAll("dialog .close"))
    button.onclick = () => button.closest("dialog").close();
})();
