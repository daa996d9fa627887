"use strict";

/** An item's previous and next: in the list that led here, or else among this model's attempts. */
const Neighbours = (() => {
  const { h, fill } = Dom;

  return class Neighbours {
    element = h("nav.neighbours", { "aria-label": "Items" });
    #shown = null;
    #ready = null;

    constructor(index, { suite, id, from, at }) {
      Object.assign(this, { index, suite, id, from, at: Number(at) });
    }

    /** Resolves once the links stand. A long search may have to run again for that. */
    show(series, attempt) {
      this.#shown = attempt;
      fill(this.element);
      return (this.#ready = this.#link(series, attempt));
    }

    async follow(rel) {
      await this.#ready;
      if (this.element.isConnected) this.element.querySelector(`[rel=${rel}]`)?.click();
    }

    async #link(series, attempt) {
      const given = this.from && (await this.#find(this.from, this.at).catch(() => null));
      const own = () => this.#find(Route.model(series), null, attempt.trial);
      const found = given || (await own());
      if (!found || attempt !== this.#shown) return;
      const { feed, place } = found;
      const link = (step, rel, words) => {
        const entry = feed.entries[place + step];
        if (!entry) return null;
        const same = entry.attempts?.find(({ model }) => model === attempt.label);
        const { model, trial } = same ?? entry;
        const other = model === attempt.label ? "" : `: ${model}`;
        const href = given ? feed.link(place + step, { model, trial }) : Route.item(entry);
        return h("a", { rel, href }, words(other));
      };
      const total =
        feed.total === null
          ? `${Format.number(feed.entries.length)} or more`
          : Format.number(feed.total);
      fill(
        this.element,
        h("a.list.clip", { href: feed.address, title: feed.list.title }, feed.list.title),
        link(-1, "prev", (other) => `‹ previous${other}`),
        h("span.dim", `${Format.number(place + 1)} of ${total}`),
        link(1, "next", (other) => `next${other} ›`),
      );
    }

    /** Returns a list's feed and this item's place in it, which is `at` if that is still true. */
    async #find(address, at, trial) {
      const { page, parameters } = Route.parse(address);
      const feed = Feed.of(this.index, page, parameters);
      const isHere = (entry) =>
        entry?.suite === this.suite && entry.id === this.id && (!trial || entry.trial === trial);
      const placeOf = () => (isHere(feed.entries[at]) ? at : feed.entries.findIndex(isHere));
      const isLoaded = () =>
        placeOf() >= 0 && feed.entries.length > Math.max(placeOf(), at || 0) + 1;
      await feed.until(() => isLoaded() || !this.element.isConnected);
      return placeOf() < 0 ? null : { feed, place: placeOf() };
    }
  };
})();
