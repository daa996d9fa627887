"use strict";

/**
 * The entries of a list, loaded only as far as they are needed.
 *
 * An entry leads to an item's page: {suite, id, model, trial, view?}, where `view` has more of that
 * page's parameters. A list's page and an item's "next" read the same feed, and so keep one order.
 */
const Feed = (() => {
  const lists = new Map();
  let latest = null;

  return class Feed {
    entries = [];
    isDone = false;

    /**
     * list(index, filters) gives {title, batches, total?}. `batches` is an async generator of
     * arrays, which may return its last one to say at once that there are no more.
     */
    static define(page, list) {
      lists.set(page, list);
    }

    /** Returns the feed of a list's page. The latest is kept, so Back and "next" load nothing. */
    static of(index, page, { rows, ...filters }) {
      const address = Route.link(page, filters);
      if (!lists.has(page)) throw new Error(`There is no list called ${page}.`);
      if (latest?.address !== address) latest = new Feed(address, lists.get(page)(index, filters));
      return latest;
    }

    constructor(address, list) {
      Object.assign(this, { address, list });
    }

    /** How many entries there are in all, or null until that is known. */
    get total() {
      return this.isDone ? this.entries.length : (this.list.total ?? null);
    }

    /** Loads until isEnough() says so, or the list ends. */
    async until(isEnough) {
      while (!this.isDone && !isEnough()) {
        const { done, value = [] } = await this.list.batches.next().catch((error) => {
          latest = null; // What is left of it must not pass for the whole list.
          throw error;
        });
        for (const entry of value) this.entries.push(entry);
        this.isDone ||= done;
      }
    }

    /** Returns the address of an entry, which remembers this list and the place in it. */
    link(place, changes) {
      const entry = { ...this.entries[place], ...changes };
      return Route.item(entry, { ...entry.view, from: this.address.slice(2), at: place });
    }
  };
})();
