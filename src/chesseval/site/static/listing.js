"use strict";

/**
 * A card with a list's filters, its count and its rows. The address holds the filters, and how many
 * rows are shown.
 *
 * A filter is {name, label}, with `choices`, as [value, text], for a menu and without for a search
 * field. A menu offers its label as "any", unless it is `required`. row(entry, href) draws an entry,
 * and status(feed) says how many there are.
 */
const Listing = (() => {
  const { h, fill } = Dom;
  const PAGE = 100;
  const PAUSE_MS = 150; // In typing, before a search begins.

  function control({ name, label, choices, required }, value = "") {
    const attributes = { name, "aria-label": label };
    if (!choices) return h("input", { ...attributes, type: "search", placeholder: label, value });
    const known = new Map(choices);
    if (value && !known.has(value)) known.set(value, value);
    const option = ([own, text]) => h("option", { value: own, selected: own === value }, text);
    return (
      known.size > 0 &&
      h("select", attributes, !required && option(["", label]), [...known].map(option))
    );
  }

  return ({ index, page, parameters, title, filters, head, row, status, remark }) => {
    const chosen = { ...parameters };
    const body = h(head ? "tbody" : "ol.entries");
    const count = h("span.dim", { role: "status" });
    const more = h("button.more", { type: "button", hidden: true, onclick: extend }, "Show more");
    const controls = h(
      "div.filters",
      { oninput },
      filters.map((filter) => control(filter, chosen[filter.name])),
      count,
    );
    const rows = head ? h("div.scroll", h("table.plain.attempts", h("thead", head), body)) : body;
    const element = Dom.card(title, controls, remark && h("p.note", remark), rows, more);
    let [feed, timer] = [null, null];

    const wanted = () => Math.max(PAGE, Number(chosen.rows) || 0);

    function draw() {
      const shown = body.children.length;
      const added = feed.entries.slice(shown, wanted());
      added.forEach((entry, place) => body.append(row(entry, feed.link(shown + place))));
      more.hidden = (feed.total ?? feed.entries.length) <= body.children.length;
      fill(count, status(feed));
    }

    /** Draws entries as they come, until there are enough and it is known how many there are. */
    async function load() {
      const own = feed;
      const isStale = () => own !== feed || !element.isConnected;
      function isEnough() {
        draw();
        return feed.total !== null && feed.entries.length >= wanted();
      }
      element.setAttribute("aria-busy", true);
      try {
        await own.until(() => isStale() || isEnough());
        if (!isStale()) draw();
      } catch (error) {
        if (!isStale()) fill(count, h("span.warn", error.message));
      }
      if (!isStale()) element.setAttribute("aria-busy", false);
    }

    function start() {
      feed = Feed.of(index, page, chosen);
      fill(body);
      return load();
    }

    function choose(changes) {
      Object.assign(chosen, changes);
      Route.update(changes);
    }

    function extend() {
      choose({ rows: wanted() + PAGE });
      load();
    }

    function oninput({ target: { name, value, type } }) {
      choose({ [name]: value, rows: null });
      feed = null;
      element.setAttribute("aria-busy", true);
      clearTimeout(timer);
      timer = setTimeout(() => element.isConnected && start(), type === "search" ? PAUSE_MS : 0);
    }

    return { element, start, search: controls.querySelector("input") };
  };
})();
