"use strict";

/** All that a page shows is in its address, as #/page?name=value, so any view can be linked to. */
const Route = (() => {
  function link(page, parameters = {}) {
    const given = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "");
    return `#/${page}?${new URLSearchParams(given)}`;
  }

  function current() {
    const [page, ...query] = location.hash.replace(/^#\/?/, "").split("?");
    return { page, parameters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
  }

  /** Notes a change within the page, which is neither drawn again nor added to the history. */
  function update(changes) {
    const { page, parameters } = current();
    try {
      history.replaceState(null, "", link(page, { ...parameters, ...changes }));
    } catch {
      // Safari limits how often, and a held arrow key is faster than that.
    }
  }

  const model = (series, filters) =>
    link("model", { suite: series.suite, model: series.label, ...filters });

  const item = (series, id, trial) =>
    link("item", { suite: series.suite, id, model: series.label, trial: trial > 1 ? trial : null });

  return { link, current, update, model, item };
})();
