"use strict";

const $ = (id) => document.getElementById(id);

/** The server's state, and the actions on it. The page only shows it, so a reload loses nothing. */
const App = (() => {
  const watchers = [];
  let state = null;
  let isWaiting = false;

  async function post(action, body) {
    const response = await fetch(`api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Coach-Token": location.hash.slice(1) },
      body: JSON.stringify(body),
    }).catch(() => {
      throw new Error("the server does not answer: is `chesseval coach serve` still running?");
    });
    if (!response.ok) throw new Error(await response.text());
    const next = await response.json();
    if (!state || next.version >= state.version) state = next; // Answers can overtake each other.
    return next;
  }

  function complain(message, line = $("error")) {
    line.textContent = message && message[0].toUpperCase() + message.slice(1);
    line.hidden = !message;
  }

  function show() {
    if (!state) return;
    watchers.forEach((watcher) => watcher(state));
    wait();
  }

  /** While a model or the engine thinks, one request waits for news. */
  async function wait() {
    if (isWaiting || !state.isBusy) return;
    isWaiting = true;
    try {
      await post("wait", { version: state.version });
    } catch (error) {
      return complain(error.message);
    } finally {
      isWaiting = false;
    }
    show();
  }

  /** Fills an element unless it would look the same: a button that is replaced loses its click. */
  function redraw(element, ...content) {
    const fresh = Dom.fill(element.cloneNode(), content);
    if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
  }

  const refresh = () => post("wait", { version: -1 }).catch((error) => complain(error.message));

  /** Returns the server's answer, or false if it refused the action. Then `line` says why. */
  async function act(action, body = {}, line = undefined) {
    complain("", line);
    try {
      return await post(action, body);
    } catch (error) {
      complain(error.message, line);
      await refresh(); // Another tab may have moved.
      return false;
    } finally {
      show();
    }
  }

  addEventListener("DOMContentLoaded", () => refresh().then(show));
  addEventListener("focus", () => refresh().then(show));
  addEventListener("hashchange", () => location.reload()); // Another server, on the same port.
  $("error").addEventListener("click", () => complain(""));

  return {
    act,
    complain,
    redraw,
    show,
    watch: (watcher) => watchers.push(watcher),
    get state() {
      return state;
    },
  };
})();
