"use strict";

/** Light or dark: the system's choice, unless the reader has made another. */
const Theme = (() => {
  const KEY = "chesseval-theme";
  const root = document.documentElement;

  /** Browsers may deny storage to a page from disk. The choice then lasts for one visit. */
  function withStorage(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  function toggle() {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    withStorage((storage) => storage.setItem(KEY, root.dataset.theme));
  }

  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = withStorage((storage) => storage.getItem(KEY)) ?? usual;
  return { toggle };
})();
