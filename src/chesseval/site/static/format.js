"use strict";

/** Numbers as the terminal's report writes them. Nothing unknown reads as zero. */
const Format = (() => {
  const number = (value) => (value === null ? "unknown" : value.toLocaleString("en-US"));
  const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
  const outOf = (part, whole) => `${number(part)}/${number(whole)}`;
  const words = (name) => name.replaceAll("_", " ");
  const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

  /** Rounding never makes a score look perfect, or nil. */
  function percent(share) {
    const inside = share > 0 && share < 1;
    return (inside ? Math.min(Math.max(100 * share, 0.1), 99.9) : 100 * share).toFixed(1);
  }

  const rate = ({ value, low, high }) => `${percent(value)}% (${percent(low)}–${percent(high)})`;

  function dollars(usd) {
    if (usd === null) return "unknown";
    if (usd > 0 && usd < 0.0001) return "under $0.0001";
    const digits = usd > 0 && usd < 1 ? 4 : 2;
    return `$${usd.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
  }

  const cost = (usd, source) => (source === "free" ? "free" : dollars(usd));

  return { number, count, outOf, words, capital, percent, rate, dollars, cost };
})();
