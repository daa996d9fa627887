"use strict";

/** Builds elements. A string always becomes a text node: nothing here parses HTML. */
const Dom = (() => {
  const isShown = (child) => child !== null && child !== undefined && child !== false;

  function fill(element, ...children) {
    element.replaceChildren();
    // One at a time, for a long trace has more pieces than a call takes arguments.
    for (const child of children.flat(Infinity).filter(isShown)) element.append(child);
    return element;
  }

  function set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
      if (!isShown(value)) continue;
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (name === "style")
        Object.entries(value).forEach((p) => element.style.setProperty(...p));
      else if (name === "class") element.classList.add(...value.split(" ").filter(Boolean));
      else element.setAttribute(name, value);
    }
    return element;
  }

  /** Returns a function such as h("a.button", {href}, "text"). The attributes are optional. */
  const builder =
    (create) =>
    (selector, ...rest) => {
      const [tag, ...classes] = selector.split(".");
      const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
      return fill(set(set(create(tag), { class: classes.join(" ") }), attributes), rest);
    };

  const h = builder((tag) => document.createElement(tag));
  const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

  const card = (title, ...content) => h("section.card", h("h2", title), content);

  /** A list of [label, value]. Those without a value are left out. */
  const facts = (pairs) =>
    h(
      "dl.facts",
      pairs.filter(([, v]) => isShown(v)).map(([k, v]) => [h("dt", k), h("dd", v)]),
    );

  const notes = (texts) => texts.map((text) => h("p.note", text));

  const table = ([header, ...rows]) =>
    h(
      "div.scroll",
      h(
        "table.plain",
        h(
          "thead",
          h(
            "tr",
            header.map((cell) => h("th", cell)),
          ),
        ),
        h(
          "tbody",
          rows.map((row) =>
            h(
              "tr",
              row.map((cell) => h("td", cell)),
            ),
          ),
        ),
      ),
    );

  const figure = (title, src) =>
    card(title, h("div.scroll.drawing", h("img", { src, alt: title })));

  /** Scrolls a pane, and never the page, so that the board stays where it is. */
  function reveal(element, pane) {
    const [inner, outer] = [element, pane].map((e) => e.getBoundingClientRect());
    if (inner.top < outer.top || inner.bottom > outer.bottom)
      pane.scrollTop +=
        inner.top - outer.top - Math.min(outer.height / 3, outer.height - inner.height);
    if (inner.left < outer.left || inner.right > outer.right)
      pane.scrollLeft += inner.left - outer.left - outer.width / 4;
  }

  return { h, svg, fill, card, facts, notes, table, figure, reveal };
})();
