"use strict";

/** The table's cost against its accuracy. A model that can have no fair point is named below. */
const CostPlot = (() => {
  const { h, svg } = Dom;
  const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [440, 380, 44, 416, 16, 332];
  const FREE_BAND = 70;
  const GAPS = {
    incomplete: ({ complete }) => !complete,
    "on other items": ({ row }) => row.placed || !row.attempts,
    "cost unknown": ({ row }) => row.cost_usd === null,
  };

  const y = (share) => BOTTOM - share * (BOTTOM - TOP);
  const costOf = (series) => series.row.usd_per_attempt;
  const price = (power) => `$${(10 ** power).toFixed(Math.max(0, -power))}`;

  /** Prices lie on a logarithmic axis, which has no zero: free models get a band of their own. */
  function axis(plotted) {
    const free = plotted.filter((series) => !costOf(series));
    const powers = plotted.filter(costOf).map((s) => Math.log10(costOf(s)));
    const endOfBand = powers.length ? LEFT + FREE_BAND : RIGHT;
    const start = free.length ? endOfBand : LEFT;
    const [low, high] = [Math.floor(Math.min(...powers)), Math.floor(Math.max(...powers)) + 1];
    const along = (power) => start + 24 + ((power - low) / (high - low)) * (RIGHT - start - 24);
    const ticks = free.length ? [[(LEFT + start) / 2, "free"]] : [];
    for (let power = low; power <= high; power++) ticks.push([along(power), price(power)]);
    const x = (series) =>
      costOf(series)
        ? along(Math.log10(costOf(series)))
        : LEFT + ((start - LEFT) * (free.indexOf(series) + 1)) / (free.length + 1);
    return { x, ticks, start };
  }

  function point(series, x, plotted) {
    const place = (s) => [x(s), y(s.row.estimate)];
    const [{ rate }, [cx, cy]] = [series.row, place(series)];
    const isRightTaken = plotted
      .map(place)
      .some(([ox, oy]) => ox > cx && ox < cx + 24 && Math.abs(oy - cy) < 16);
    const cost = `${Format.cost(costOf(series), series.cost_source)} an attempt`;
    const title = `${series.label}: ${Format.outOf(series.row.correct, series.row.attempts)}; ${cost}`;
    return svg(
      "a.point",
      { href: Route.model(series), class: rate ? "" : "hollow", "aria-label": title, tabindex: -1 },
      svg("title", title),
      rate &&
        svg("path.interval", { d: `M${cx - 4} ${y(rate.low)}h8m-4 0V${y(rate.high)}m-4 0h8` }),
      svg("circle", { cx, cy, r: rate ? 3.5 : 4.5 }),
      svg("text.middle", { x: cx + (isRightTaken ? -12 : 12), y: cy }, series.letter),
    );
  }

  function plot(plotted) {
    const { x, ticks, start } = axis(plotted);
    return svg(
      "svg.plot",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}` },
      svg("rect.band", { x: LEFT, y: TOP, width: start - LEFT, height: BOTTOM - TOP }),
      [0, 0.25, 0.5, 0.75, 1].map((share) => [
        svg("path.grid", { d: `M${LEFT} ${y(share)}H${RIGHT}` }),
        svg("text.end", { x: LEFT - 7, y: y(share) }, `${100 * share}%`),
      ]),
      ticks.map(([at, label]) => [
        label !== "free" && svg("path.grid", { d: `M${at} ${TOP}V${BOTTOM}` }),
        svg("text.middle", { x: at, y: BOTTOM + 15 }, label),
      ]),
      svg("text.middle", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 9 }, "mean cost of an attempt"),
      plotted.map((series) => point(series, x, plotted)),
    );
  }

  return (group) => {
    const gap = (series) => Object.keys(GAPS).find((reason) => GAPS[reason](series));
    const plotted = group.filter((series) => !gap(series));
    const absent = Object.keys(GAPS)
      .map((reason) => [reason, group.filter((s) => gap(s) === reason).map((s) => s.letter)])
      .filter(([, letters]) => letters.length)
      .map(([reason, letters]) => `Not drawn, ${reason}: ${letters.join(", ")}.`);
    if (!plotted.length) return h("p.note.unplotted", `Cost against accuracy. ${absent.join(" ")}`);
    return Dom.card(
      "Cost against accuracy",
      plot(plotted),
      h(
        "p.note",
        [
          plotted.some((s) => s.row.rate) && "Whiskers are 95% intervals.",
          plotted.some((s) => !s.row.rate) &&
            "A hollow point has too few positions for an interval.",
          ...absent,
        ]
          .filter(Boolean)
          .join(" "),
      ),
    );
  };
})();
