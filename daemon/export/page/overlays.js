// The charts that lay one workload's allocators over each other.

import { dashes } from "./cell_charts.js";
import { timedThing } from "./data.js";
import { scales, wholeTicks } from "./units.js";

/** @import { Chart, Series } from "./chart.js" */
/** @import { Axis, Cell } from "./data.js" */

export const lineColours = 7;

/** An allocator looks the same in every chart. @param {Cell} cell */
function styleOf({ allocator, allocatorIndex }) {
  return {
    label: allocator,
    colour: `line-${allocatorIndex % lineColours}`,
    dash: dashes[allocatorIndex % dashes.length],
  };
}

/**
 * @param {Cell[]} cells @param {Axis} axis @param {(cell: Cell) => Pick<Series, "y" | "low" | "high">} read
 * @returns {Pick<Chart, "series" | "xTicks" | "describe" | "absent">}
 */
function overRun(cells, axis, read) {
  return {
    series: cells.map((cell) => ({ ...styleOf(cell), x: cell.course[axis], ...read(cell) })),
    xTicks: scales[axis].ticks,
    describe: (at) => `At ${axis === "calls" ? "call " : ""}${scales[axis].format(at)}`,
    absent: "There are too few samples.",
  };
}

/** @param {number} nines 1 is the 90th percentile, 2 the 99th, and so on. */
function namePercentile(nines) {
  return `p${Number((100 - 100 * 10 ** -nines).toFixed(Math.max(0, Math.ceil(nines) - (Number.isInteger(nines) ? 2 : 0))))}`;
}

/** As far into the tail as the number of calls can tell. @param {Cell} cell */
function percentiles(cell) {
  const total = cell.latency.reduce((sum, [, count]) => sum + count, 0);
  const x = [];
  for (let tenths = 0; 10 ** (tenths / 10) <= total; tenths++)
    x.push(tenths === 3 ? Math.log10(2) : tenths / 10);
  const timeAt = (/** @type {number} */ nines) => {
    const rank = total * (1 - 10 ** -nines) - 1e-7;
    let seen = 0;
    return cell.latency.find(([, count]) => (seen += count) >= rank)?.[0] ?? null;
  };
  return { ...styleOf(cell), x, y: x.map(timeAt) };
}

/** @type {Record<string, (cells: Cell[], axis: Axis) => Chart>} */
export const overlayCharts = {
  overlaidTime: (cells, axis) => ({
    ...overRun(cells, axis, ({ course }) => ({ y: course.call.mean, ...course.call })),
    title: cells[0].hasCalls ? "Mean time per call" : "Typical time per malloc",
    subtitle: "logarithmic",
    y: scales.callTime,
    yFrom: "logarithmic",
  }),
  overlaidMemory: (cells, axis) => ({
    ...overRun(cells, axis, ({ course }) => ({ y: course.resident.high, ...course.resident })),
    title: cells[0].course.touched ? "Linear memory" : "Resident size",
    y: scales.bytes,
    yFrom: "zero",
  }),
  overlaidLatency: (cells) => ({
    title: `Time per ${timedThing(cells[0])} by percentile`,
    subtitle: cells[0].hasCalls ? "after warm-up" : "sampled",
    absent: "Too few calls were timed.",
    series: cells.map(percentiles),
    xTicks: wholeTicks(namePercentile),
    describe: (nines) => `At ${namePercentile(nines)}`,
    restsAt: Math.log10(2),
    y: scales.callTime,
    yFrom: "logarithmic",
  }),
};
