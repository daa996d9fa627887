"use strict";

/** Remembers how far each visited page was scrolled and which link had the focus, for Back. */
const ScrollMemory = (() => {
  const KEY = "chesseval-places";
  const KEPT = 50;
  const panes = () => [document.scrollingElement, ...document.querySelectorAll(".scroll, .pane")];
  const links = () => [...document.querySelectorAll("main a[href]")];

  /** Browsers may deny storage to a page from disk. A reload then forgets the places. */
  function withStorage(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null;
    }
  }

  const places = new Map(withStorage((storage) => JSON.parse(storage.getItem(KEY))));
  let shown = null;

  /** Notes the place in the page on the screen, which is about to go. */
  function leave() {
    const offsets = panes().map((pane) => [pane.scrollLeft, pane.scrollTop]);
    if (shown) places.set(shown, { offsets, link: links().indexOf(document.activeElement) });
    shown = null;
  }

  /** Returns to the place in this page, if the history has been here before. */
  function arrive() {
    if (!history.state) history.replaceState({ visit: `${Date.now()} ${Math.random()}` }, "");
    shown = history.state?.visit;
    const { offsets = [], link } = places.get(shown) ?? {};
    links()[link]?.focus({ preventScroll: true });
    panes().forEach((pane, index) => offsets[index] && pane.scrollTo(...offsets[index]));
  }

  history.scrollRestoration = "manual";
  addEventListener("pagehide", () => {
    const visit = shown;
    leave();
    shown = visit; // The browser may bring this page back as it is.
    withStorage((storage) => storage.setItem(KEY, JSON.stringify([...places].slice(-KEPT))));
  });
  return { leave, arrive };
})();
