"use strict";

/** Makes a table of links one tab stop, within which the arrow keys move. Returns the table. */
const LinkGrid = (table) => {
  const linksOf = (element) => [...element.querySelectorAll("a[href]")];
  const rows = [...table.rows].map(linksOf).filter((links) => links.length);
  const all = rows.flat();

  function middle(link) {
    const { left, right } = link.getBoundingClientRect();
    return (left + right) / 2;
  }

  function neighbour(link, key) {
    const y = rows.findIndex((links) => links.includes(link));
    const [row, x] = [rows[y], rows[y].indexOf(link)];
    const distance = (other) => Math.abs(middle(other) - middle(link));
    const nearest = (links = [link]) => links.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    const ways = {
      ArrowLeft: () => row[x - 1] ?? link,
      ArrowRight: () => row[x + 1] ?? link,
      ArrowUp: () => nearest(rows[y - 1]),
      ArrowDown: () => nearest(rows[y + 1]),
      Home: () => row[0],
      End: () => row.at(-1),
    };
    return ways[key]?.();
  }

  const stopAt = (stop) =>
    all.forEach((link) => link.setAttribute("tabindex", link === stop ? 0 : -1));
  stopAt(all[0]);
  table.addEventListener("focusin", ({ target }) => all.includes(target) && stopAt(target));
  table.addEventListener("keydown", (event) => {
    const next =
      all.includes(event.target) &&
      !event.altKey &&
      !event.metaKey &&
      neighbour(event.target, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  return table;
};
