"use strict";

/** Under the board: a field for a move to try, and buttons that copy the link, the FEN and a PGN. */
const BoardTools = (() => {
  const { h } = Dom;

  /** The line on the board is the main line. The reply's other lines are its variations. */
  function pgn({ stepper: { line }, views, name, attempt, turn }, item) {
    const calculated = Object.hasOwn(views, name) ? [] : Trace.lines(attempt, turn);
    const roots = Variations.trees([["", line], ...calculated]);
    const tags = { Event: `${item.suite} ${item.id}`, Annotator: attempt.label, ...line.tags };
    return Pgn(roots.find(({ children }) => children.length) ?? roots[0], tags);
  }

  return (stage, item) => {
    const position = () => stage.stepper.view.position;
    const input = h("input", {
      name: "move",
      placeholder: "Try a move",
      "aria-label": "Try a move, such as Nf3 or g1f3",
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      oninput: () => input.setCustomValidity(""),
      onkeydown,
    });

    function onkeydown({ key }) {
      if (key === "Escape") input.blur();
      if (key !== "Enter") return;
      const uci = Rules.read(position(), input.value);
      input.setCustomValidity(uci ? "" : "Type one move that is legal here, such as Nf3.");
      if (!input.reportValidity()) return;
      input.value = "";
      stage.play(uci);
    }

    const copyPgn = Export.copyButton("PGN", () => pgn(stage, item));
    const element = h(
      "div.tools",
      input,
      h(
        "div.copies",
        h("span.dim", "Copy"),
        Export.copyButton("link", Route.href),
        Export.copyButton("FEN", () => Rules.fen(position())),
        copyPgn,
      ),
    );

    /** A diagram with no side to move can be neither played from nor written as PGN. */
    const follow = () => (input.disabled = copyPgn.disabled = !position().turn);
    return { element, input, follow };
  };
})();
