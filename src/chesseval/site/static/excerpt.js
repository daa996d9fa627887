"use strict";

/** An entry of a list that quotes a reply: its item and model, and the words in their context. */
const Excerpt = (
  { id, model, trial, excerpt: [before, words, after] },
  href,
  { tone, facts, reason },
) => {
  const { h } = Dom;
  const CONTEXT = 100; // Characters on each side, of the few more that an excerpt has.
  if (before.length > CONTEXT) before = `…${before.slice(-CONTEXT).replace(/^\S{1,15}\s/, " ")}`;
  if (after.length > CONTEXT) after = `${after.slice(0, CONTEXT).replace(/\s\S{1,15}$/, " ")}…`;
  const about = [model, trial > 1 && `trial ${trial}`, ...facts].filter(Boolean).join(" · ");
  return h(
    "li",
    h("p", h("a.id", { href }, id), h("small.dim", about)),
    h("blockquote.text", before, h("mark", { class: tone }, words), after),
    reason && h("p.reason", reason),
  );
};
