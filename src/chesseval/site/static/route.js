"use strict";

/** All that a page shows is in its address, as #/page?name=value, so any view can be linked to. */
const Route = (() => {
  const RETRY_MS = 1000;
  /** An address that the browser would not take yet. */
  let waiting = null;

  function link(page, parameters = {}) {
    const given = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "");
    return `#/${page}?${new URLSearchParams(given)}`;
  }

  function parse(address) {
    const [page, ...query] = address.replace(/^#?\/?/, "").split("?");
    return { page, parameters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
  }

  const current = () => parse(waiting ?? location.hash);

  const href = () => new URL(waiting ?? location.hash, location.href).href;

  /** Notes a change within the page, which is neither drawn again nor added to the history. */
  function update(changes) {
    const { page, parameters } = current();
    waiting = link(page, { ...parameters, ...changes });
    write();
  }

  /** Browsers limit how often an address may change, and a held arrow key is faster than that. */
  function write() {
    try {
      if (waiting && waiting !== location.hash) history.replaceState(history.state, "", waiting);
    } catch {
      // Safari refuses aloud, and Chromium in silence.
    }
    if (waiting === location.hash) waiting = null;
    if (waiting) setTimeout(write, RETRY_MS);
  }

  const model = (series, filters) =>
    link("model", { suite: series.suite, model: series.label, ...filters });

  const item = ({ suite, id, model, trial }, more) =>
    link("item", { suite, id, model, trial: trial > 1 ? trial : null, ...more });

  addEventListener("hashchange", () => (waiting = null));
  return { link, parse, current, href, update, model, item };
})();
