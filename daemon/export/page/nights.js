// The charts of a cell over the nights of its history.

import { scales, wholeTicks } from "./units.js";

/** @import { Chart } from "./chart.js" */
/** @import { Axis, Cell, Night } from "./data.js" */

/**
 * @param {Exclude<keyof Night, "startedAt" | "verdict" | "isBaseline">} figure @param {string} label
 * @param {Pick<Chart, "title" | "subtitle" | "y">} rest @returns {(cell: Cell) => Chart}
 */
function overNights(figure, label, rest) {
  return (cell) => {
    const nights = cell.nights ?? [];
    const nightAt = (/** @type {number} */ x) => nights[Math.round(x)];
    return {
      ...rest,
      absent: "Fewer than two nights have this figure.",
      series: [
        {
          label,
          colour: "line-0",
          x: nights.map((_, index) => index),
          y: nights.map((night) => night[figure]),
        },
      ],
      marks: nights.flatMap(({ verdict, isBaseline }, x) => {
        if (x === nights.length - 1) return [{ x, label: "this night" }];
        if (isBaseline) return [{ x, label: "baseline" }];
        return verdict === "fail" ? [{ x, label: "failed" }] : [];
      }),
      hasDots: true,
      xTicks: wholeTicks((x) => nightAt(x)?.startedAt.slice(5, 10) ?? ""),
      describe: (x) => `${nightAt(x)?.startedAt}, ${nightAt(x)?.verdict}`,
      // From zero, one more allocation in a thousand would not show.
      yFrom: "data",
    };
  };
}

/** @type {Record<string, (cell: Cell, axis: Axis) => Chart>} */
export const nightCharts = {
  nightlyCount: overNights("allocations", "allocations", {
    title: "Allocations per call",
    subtitle: "night by night",
    y: scales.number,
  }),
  nightlyBytes: overNights("bytes", "requested", {
    title: "Bytes per call",
    subtitle: "night by night",
    y: scales.bytes,
  }),
  nightlyMemory: overNights("resident", "resident", {
    title: "Resident size at the end",
    subtitle: "night by night",
    y: scales.bytes,
  }),
  nightlyTime: overNights("median", "median", {
    title: "Median call",
    subtitle: "night by night, with the host's noise",
    y: scales.evenCallTime,
  }),
  nightlyRatio: overNights("ratio", "new over old", {
    title: "Time against the baseline's build",
    subtitle: "on nights when it changed",
    y: scales.ratio,
  }),
};
