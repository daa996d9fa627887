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

  /** Each data file calls this, with its JSON as a string. */
  function receive(json) {
    document.currentScript.received = JSON.parse(json);
  }

  return { load, receive };
})();
