"use strict";

/**
 * Shows the page that the address names, and hands it the keyboard.
 *
 * A page is a function of the index and the address's parameters. It gives {element, crumbs} and
 * perhaps keys(), which gives an action for each key, and shown() to call once it is on the screen.
 */
(() => {
  const { h, fill } = Dom;
  const PAGES = new Map([
    ["", HomePage],
    ["model", ModelPage],
    ["item", ItemPage],
    ["compare", ComparePage],
    ["mistakes", MistakesPage],
    ["search", SearchPage],
  ]);
  const PATIENCE_MS = 1500; // A long search goes on while its first finds are read.
  const byId = (id) => document.getElementById(id);
  const EVERYWHERE = {
    t: Theme.toggle,
    "?": () => byId("keys").showModal(),
    "/": () => byId("search").click(),
  };
  let keys = null;
  let visits = 0;

  async function build({ page, parameters }) {
    try {
      const index = await Data.load("index");
      fill(byId("built"), `Built by chesseval ${index.version} on ${index.built}.`);
      if (!PAGES.has(page)) throw new Error(`There is no page called ${page}.`);
      const built = await PAGES.get(page)(index, parameters);
      // A figure that came later would push down the place that the page is scrolled to.
      await Promise.allSettled(
        [...built.element.querySelectorAll("img")].map((img) => img.decode()),
      );
      return built;
    } catch (error) {
      if (error.name !== "Error") console.error(error); // Not a bad link, but a fault of ours.
      const way = h("p.note", h("a", { href: "#/" }, "All results"));
      return {
        crumbs: [["Not found"]],
        element: Dom.card("Not found", h("p.note", error.message), way),
      };
    }
  }

  async function visit() {
    const number = ++visits;
    ScrollMemory.leave();
    keys = null;
    byId("page").setAttribute("aria-busy", true);
    const page = await build(Route.current());
    if (number !== visits) return; // The reader has moved on.
    document.title = [...page.crumbs.map(([name]) => name).reverse(), "chesseval"].join(" · ");
    fill(
      byId("crumbs"),
      page.crumbs.map(([name, href]) => h(href ? "a" : "span", { href }, name)),
    );
    fill(byId("page"), page.element).focus({ preventScroll: true });
    scrollTo(0, 0);
    const loaded = page.shown?.();
    keys = page.keys;
    await Promise.race([loaded, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    if (number === visits) ScrollMemory.arrive();
    await loaded;
    if (number === visits) byId("page").setAttribute("aria-busy", false);
  }

  function press(event) {
    const typing = event.target.closest("input, select, dialog");
    // Many keyboards need Alt or AltGr for a bracket.
    const chord = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(event.key));
    const action = keys?.()[event.key] ?? EVERYWHERE[event.key];
    if (action && !typing && !chord && action() !== false) event.preventDefault();
  }

  byId("theme").addEventListener("click", EVERYWHERE.t);
  byId("show-keys").addEventListener("click", EVERYWHERE["?"]);
  addEventListener("keydown", press);
  addEventListener("hashchange", visit);
  visit();
})();
