"use strict";

/** Loads data on demand. A page from disk may not fetch, so each file is a script. */
const Data = (() => {
  const KEPT = 24; // An item's traces can run to megabytes.
  const loaded = new Map();

  function request(name) {
    return new Promise((resolve, reject) => {
      const script = Dom.h("script", { src: `data/${name}.js` });
      script.onload = script.onerror = () => {
        script.remove();
        if (script.received) return resolve(script.received);
        loaded.delete(name);
        reject(new Error(`data/${name}.js is missing or damaged. Build the site again.`));
      };
      document.head.append(script);
    });
  }

  function load(name) {
    const promise = loaded.get(name) ?? request(name);
    loaded.delete(name);
    loaded.set(name, promise);
    if (loaded.size > KEPT) loaded.delete(loaded.keys().next().value);
    return promise;
  }

  /** Yields the parts of a long list in turn, each an array. None is kept. */
  async function* parts({ name, parts: count }) {
    for (let part = 0; part < count; part++) {
      const packed = atob(await request(`${name}-${part}`));
      const bytes = new Uint8Array(packed.length).map((_, index) => packed.charCodeAt(index));
      const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
      yield await new Response(unpacked).json();
    }
  }

  /** Returns one model's results on one suite, as the index has them. */
  function series(index, suite, label) {
    const found = index.series.find((each) => each.suite === suite && each.label === label);
    if (!found) throw new Error(`There is no model ${label} on ${suite} here.`);
    return found;
  }

  /** Each data file calls this, with its JSON as a string. */
  function receive(json) {
    document.currentScript.received = JSON.parse(json);
  }

  return { load, parts, series, receive };
})();
