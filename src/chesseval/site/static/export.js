"use strict";

/** Hands a text to the reader, on the clipboard or as a file. */
const Export = (() => {
  const { h, fill } = Dom;
  const NOTICE_MS = 1500;

  /** Browsers deny the clipboard's interface to a page that is served without HTTPS. */
  async function copy(text) {
    try {
      await navigator.clipboard.writeText(text);
      return true;
    } catch {
      const put = (event) => {
        event.clipboardData.setData("text/plain", text);
        event.preventDefault();
      };
      addEventListener("copy", put);
      const isCopied = document.execCommand("copy");
      removeEventListener("copy", put);
      return isCopied;
    }
  }

  function copyButton(name, text) {
    const button = h("button", { type: "button", "aria-label": `Copy ${name}`, onclick }, name);
    async function onclick() {
      fill(button, (await copy(text())) ? "Copied" : "Failed");
      setTimeout(() => fill(button, name), NOTICE_MS);
    }
    return button;
  }

  function download(name, text) {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  return { copyButton, download };
})();
