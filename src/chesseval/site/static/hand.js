"use strict";

/**
 * Moves a board's pieces by drag or by two clicks. It knows no rules but the list of legal moves.
 * Its page must have a <dialog id="promotion">.
 */
class Hand {
  static #PROMOTIONS = { q: "queen", r: "rook", b: "bishop", n: "knight" };
  static #WINGS = { a: "c", h: "g" }; // From a rook's file to the castled king's.

  #board;
  #onMove;
  #view = null;
  #legal = [];
  #selected = null;
  #grip = null; // {piece, wasSelected}, while the pointer is down.

  constructor(board, onMove) {
    [this.#board, this.#onMove] = [board, onMove];
    const on = (type, listener) => board.element.addEventListener(type, listener);
    on("pointerdown", (event) => event.button === 0 && event.isPrimary && this.#press(event));
    on("pointermove", (event) => this.#drag(event));
    on("pointerup", (event) => this.#release(event));
    on("pointercancel", () => this.#select(null));
  }

  /** A view that leaves the position alone, such as a new arrow, leaves a held piece too. */
  show(view, legal) {
    const isSame = view.fen === this.#view?.fen && legal.length === this.#legal.length;
    [this.#view, this.#legal] = [view, legal];
    if (isSame && this.#grip) this.#board.draw(view.shapes);
    else this.#select(isSame ? this.#selected : null);
  }

  flip() {
    this.#board.flip();
    this.#select(null);
  }

  #targets(from) {
    const moves = this.#legal.filter((uci) => uci.slice(0, 2) === from);
    return [...new Set(moves.map((uci) => uci.slice(2, 4)))];
  }

  /** Returns where the selected piece goes if it is put on a square. A king on its rook castles. */
  #landing(square) {
    const [from, { pieces }] = [this.#selected, this.#view.position];
    const targets = this.#targets(from);
    if (targets.includes(square)) return square;
    const isOntoRook = ["KR", "kr"].includes(pieces.get(from) + pieces.get(square));
    const wing = isOntoRook && from[0] === "e" && from[1] === square[1] && Hand.#WINGS[square[0]];
    return wing && targets.includes(wing + from[1]) ? wing + from[1] : null;
  }

  #select(square) {
    this.#grip?.piece.classList.remove("held");
    [this.#selected, this.#grip] = [square, null];
    const { pieces } = this.#view.position;
    const marks = this.#targets(square).map((to) => [to, pieces.has(to) ? "capture" : "target"]);
    this.#board.show({ ...this.#view, marks: square ? [[square, "selected"], ...marks] : [] });
    for (const piece of this.#board.element.querySelectorAll(".piece"))
      piece.classList.toggle("movable", this.#targets(piece.dataset.square).length > 0);
  }

  #press(event) {
    const square = this.#board.squareAt(event);
    if (this.#landing(square)) return this.#play(this.#selected, this.#landing(square));
    const piece = this.#board.element.querySelector(`.movable[data-square="${square}"]`);
    const wasSelected = square === this.#selected;
    this.#select(piece && square);
    if (!piece) return;
    this.#grip = { piece, wasSelected };
    this.#board.element.setPointerCapture(event.pointerId);
  }

  #drag({ clientX, clientY }) {
    if (!this.#grip) return;
    const { left, top, width } = this.#board.element.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top].map((offset) => offset - width / 16);
    this.#grip.piece.classList.add("held");
    this.#grip.piece.style.transform = `translate(${x}px, ${y}px)`;
  }

  #release(event) {
    if (!this.#grip) return;
    const { left, right, top, bottom } = this.#board.element.getBoundingClientRect();
    const { clientX: x, clientY: y } = event;
    const square =
      x >= left && x <= right && y >= top && y <= bottom && this.#board.squareAt(event);
    if (this.#landing(square)) this.#play(this.#selected, this.#landing(square));
    else this.#select(square === this.#selected && !this.#grip.wasSelected ? square : null);
  }

  async #play(from, to) {
    const { fen, position } = this.#view;
    const promotes = !this.#legal.includes(from + to);
    if (promotes) this.#select(null);
    const uci = from + to + (promotes ? await Hand.#promotion(position.turn) : "");
    if (!this.#legal.includes(uci)) return;
    // At once, so that a dropped piece does not jump back while a server answers.
    this.show({ position: Position.play(position, uci), lastMove: uci }, []);
    this.#onMove(uci, fen);
  }

  /** Resolves to a piece's letter, or to "" if the person thinks better of it. */
  static #promotion(turn) {
    const dialog = document.getElementById("promotion");
    const side = turn === "w" ? "white" : "black";
    const button = ([letter, name]) =>
      Dom.h(`button.piece.${side}.${name}`, { "aria-label": name, value: letter });
    Dom.fill(dialog, Object.entries(Hand.#PROMOTIONS).map(button));
    // Only a new press counts: the one that opened the dialog may end as a click on it.
    dialog.onclick = ({ target, detail }) => !detail && dialog.close(target.value ?? "");
    dialog.onpointerdown = () =>
      (dialog.onclick = ({ target }) => dialog.close(target.value ?? ""));
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
  }
}
