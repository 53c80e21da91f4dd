// What each chart of one cell shows.

import { interpolate, timedThing } from "./data.js";
import { formatSizeClass, scales, wholeTicks } from "./units.js";

/** @import { Chart, Series } from "./chart.js" */
/** @import { Axis, Cell, Column, FittedLine, Places } from "./data.js" */

export const dashes = [[], [7, 3], [2, 2], [9, 3, 2, 3], [4, 4], [12, 3]];

/**
 * What all charts over a cell's life have in common.
 * @param {Cell} cell @param {Axis} axis
 * @returns {Pick<Chart, "xTicks" | "describe" | "warmUp" | "marks" | "span">}
 */
function overLife({ course, warmUpCalls, hasCalls, reloads }, axis) {
  const x = course[axis];
  return {
    xTicks: scales[axis].ticks,
    describe: (at) =>
      `At ${scales.seconds.format(interpolate(x, course.seconds, at))}` +
      (hasCalls ? `, call ${scales.calls.format(interpolate(x, course.calls, at))}` : ""),
    warmUp: warmUpCalls > 0 ? [x[0], interpolate(course.calls, x, warmUpCalls)] : undefined,
    marks: reloads.map(({ calls, newBuild }) => ({
      x: interpolate(course.calls, x, calls),
      label: newBuild ? "new build" : "",
    })),
    // The margin keeps a jump at the very end in sight.
    span: [x[0], x[0] + (x[x.length - 1] - x[0]) * 1.01],
  };
}

/** @param {string} label @param {number[]} x @param {Column} y @returns {Series} */
function guide(label, x, y) {
  return { label, x, y, colour: "text", dash: dashes[1], isGuide: true };
}

/**
 * The line is straight by call number, and so follows the cell's pace by time.
 * @param {string} label @param {FittedLine | undefined} line @param {Places} places @param {Axis} axis
 */
function fitted(label, line, places, axis) {
  const heightAt = (/** @type {number} */ calls) =>
    line && calls >= line.from && calls <= line.to ? line.start + line.slope * (calls - line.from) : null;
  return guide(label, places[axis], places.calls.map(heightAt));
}

/** @param {Cell} cell @param {FittedLine | undefined} line @param {string} subject */
function bytesTrend({ hasCalls }, line, subject) {
  const slope = (line?.slope ?? 0) * (hasCalls ? 1 : 3_600_000);
  // Fractions of a byte matter here, but not what is left of rounding.
  if (Math.abs(slope) < 1e-6) return `${subject}, flat`;
  if (!line?.clear) return `${subject}, no clear slope`;
  const size =
    Math.abs(slope) < 1000
      ? `${Number(Math.abs(slope).toPrecision(3))} B`
      : scales.bytes.format(Math.abs(slope));
  return `${subject}, ${slope < 0 ? "−" : "+"}${size} ${hasCalls ? "a call" : "an hour"}`;
}

/** @param {Cell} cell @param {Axis} axis @returns {Series} */
function liveSeries({ live }, axis) {
  return { label: "live", colour: "line-1", x: live[axis], y: live.high, ...live };
}

/** @param {Cell} cell @param {Axis} axis @returns {Series[]} */
function touchedSeries({ course }, axis) {
  return course.touched ? [{ label: "touched", colour: "line-2", x: course[axis], y: course.touched }] : [];
}

/**
 * @param {Cell} cell @param {Axis} axis @param {string} title @param {Series[]} series
 * @returns {Chart}
 */
function bytesChart(cell, axis, title, series) {
  return {
    ...overLife(cell, axis),
    title,
    series,
    y: scales.bytes,
    yFrom: "zero",
    absent: "There are too few samples.",
  };
}

/** @param {Cell} cell @param {Axis} axis @returns {Chart} */
function memory(cell, axis) {
  const { course, lines } = cell;
  const x = course[axis];
  const nearLimit = course.peak.some((peak) => peak !== null && peak > cell.memoryLimit / 2);
  const size = course.touched ? "linear memory" : "resident";
  return bytesChart(cell, axis, "Memory", [
    { label: "peak", colour: "line-6", dash: dashes[2], x, y: course.peak },
    { label: size, colour: "line-0", x, y: course.resident.high, ...course.resident },
    ...touchedSeries(cell, axis),
    liveSeries(cell, axis),
    fitted(bytesTrend(cell, lines.resident, `${size} trend`), lines.resident, course, axis),
    { ...fitted(bytesTrend(cell, lines.live, "live trend"), lines.live, cell.live, axis), dash: dashes[3] },
    {
      ...guide(
        "memory limit",
        x,
        x.map(() => (nearLimit ? cell.memoryLimit : null)),
      ),
      colour: "fail",
      dash: dashes[5],
    },
  ]);
}

/** @param {Cell} cell @param {Axis} axis @returns {Chart} */
function account(cell, axis) {
  const { course } = cell;
  const x = course[axis];
  const notLive = course.held.map((held, index) => {
    const live = course.heldLive[index];
    return held === null || live === null ? null : held - live;
  });
  const undivided = course.held.map((held, index) => (course.heldLive[index] === null ? held : null));
  const chart = bytesChart(cell, axis, "Where the resident bytes are", [
    { label: "held by the allocator", colour: "line-3", x, y: undivided },
    { label: "held, not live", colour: "line-0", x, y: notLive },
    { label: "live", colour: "line-1", x, y: course.heldLive },
    { label: "outside the allocator", colour: "line-2", x, y: course.outside },
    { label: "heapsoak's share", colour: "line-6", x, y: course.harness.map((bytes) => bytes || null) },
  ]);
  return {
    ...chart,
    subtitle: "stacked, listed from the top",
    form: "stack",
    absent: "This cell has no such account.",
  };
}

/**
 * One part of memory with its trend. The axis fits the data, so that a small leak shows.
 * @param {Cell} cell @param {Axis} axis @param {"live" | "held" | "outside"} part @param {string} title
 * @param {Series[]} series
 * @returns {Chart}
 */
function evidence(cell, axis, part, title, series) {
  const trend = fitted("trend", cell.lines[part], part === "live" ? cell.live : cell.course, axis);
  return { ...bytesChart(cell, axis, title, [...series, trend]), yFrom: "data" };
}

/** @param {Cell} cell @param {Axis} axis @returns {Chart} */
function time(cell, axis) {
  const { course } = cell;
  const x = course[axis];
  return {
    ...overLife(cell, axis),
    title: `Time per ${timedThing(cell)}`,
    subtitle: cell.hasCalls ? "logarithmic" : "sampled, logarithmic",
    absent: `No ${timedThing(cell)} was timed.`,
    y: scales.callTime,
    yFrom: "logarithmic",
    series: [
      { label: "slowest", colour: "line-6", dash: dashes[2], x, y: course.slowest },
      { label: "p99", colour: "line-1", dash: dashes[4], x, y: course.p99 },
      { label: cell.hasCalls ? "mean" : "typical", colour: "line-0", x, y: course.call.mean, ...course.call },
    ],
  };
}

/** @param {Cell} cell @param {Axis} axis @returns {Chart} */
function slowdown(cell, axis) {
  const { comparisons, lines } = cell;
  return {
    ...overLife(cell, axis),
    title: "Time per call against a young process",
    absent: "It was compared with a young process too seldom, or never.",
    y: scales.ratio,
    yFrom: "zero",
    series: [
      {
        label: "aged over young",
        colour: "line-0",
        x: comparisons[axis],
        y: comparisons.ratio.mean,
        ...comparisons.ratio,
      },
      fitted("trend", lines.slowdown, comparisons, axis),
    ],
  };
}

/**
 * @param {Map<number, number>} counts By the bar's x, in order.
 * @param {string} noun
 * @param {(x: number) => string} nameBar
 * @returns {Pick<Chart, "series" | "describe" | "y" | "yFrom" | "form" | "span" | "restsAt">}
 */
function bars(counts, noun, nameBar) {
  const x = [...counts.keys()];
  const heights = [...counts.values()];
  const total = heights.reduce((sum, count) => sum + count, 0);
  return {
    series: [
      { label: `share of ${noun}`, colour: "line-0", x, y: heights.map((count) => (100 * count) / total) },
    ],
    describe: (at) =>
      `${nameBar(at)}: ${scales.calls.format(counts.get(at) ?? 0)} of ${scales.calls.format(total)} ${noun}`,
    y: scales.percent,
    yFrom: "zero",
    form: "bars",
    span: [x[0] - 2, x[x.length - 1] + 2],
    restsAt: x[heights.indexOf(Math.max(...heights))],
  };
}

/** @param {Cell} cell @returns {Chart} */
function latency(cell) {
  const barsPerDoubling = 6;
  const placeOf = (/** @type {number} */ nanoseconds) => Math.log2(nanoseconds) * barsPerDoubling;
  const timeAt = (/** @type {number} */ x) => 2 ** (x / barsPerDoubling);
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const [nanoseconds, count] of cell.latency) {
    const x = Math.round(placeOf(Math.max(nanoseconds, 1)));
    counts.set(x, (counts.get(x) ?? 0) + count);
  }
  const { format, ticks } = scales.callTime;
  return {
    ...bars(counts, "calls", (x) => `About ${format(timeAt(x - 0.5))} to ${format(timeAt(x + 0.5))}`),
    title: cell.hasCalls ? "Calls by their time" : "Calls of malloc by their time",
    subtitle: cell.hasCalls ? "after warm-up" : "sampled",
    absent: `No ${timedThing(cell)} was timed.`,
    xTicks: (low, high, most) =>
      ticks(timeAt(low), timeAt(high), most).map(({ v, label }) => ({ v: placeOf(v), label })),
  };
}

/** @param {Cell} cell @returns {Chart} */
function sizes(cell) {
  const classes = cell.sizes ?? [];
  const limitAt = (/** @type {number} */ x) => formatSizeClass(2 ** x);
  const nameBar = (/** @type {number} */ x) => {
    if (classes.some(({ limit, open }) => open && limit === 2 ** x)) return `Over ${limitAt(x - 1)}`;
    return 2 ** x === 8 ? `Up to ${limitAt(x)}` : `Over ${limitAt(x - 1)}, up to ${limitAt(x)}`;
  };
  return {
    ...bars(new Map(classes.map(({ limit, count }) => [Math.log2(limit), count])), "allocations", nameBar),
    title: "Allocations by requested size",
    subtitle: "each bar up to its label",
    absent: cell.sizes ? "Nothing was allocated." : "Allocations were not counted.",
    xTicks: wholeTicks(limitAt),
  };
}

/**
 * A line for each of these figures that the cell has. Not every sample has them, so each holds until the next.
 * @param {Cell} cell @param {Axis} axis @param {Record<string, string>} labels
 * @returns {Series[]}
 */
function otherSeries({ course }, axis, labels) {
  const x = course[axis];
  return Object.entries(labels).flatMap(([name, label], index) => {
    const figure = course.others[name];
    if (!figure) return [];
    /** @type {number | null} */
    let latest = null;
    const y = x.map((_, at) => (latest = typeof figure === "number" ? figure : (figure[at] ?? latest)));
    return [{ label, colour: `line-${index}`, x, y }];
  });
}

/** @param {Cell} cell @param {Axis} axis @returns {Chart} */
function partsOutside(cell, axis) {
  const labels = {
    stack_bytes: "stacks",
    file_bytes: "clean file pages",
    shared_bytes: "shared, mapped",
    unmapped_shared_bytes: "shared, only open",
    swapped_bytes: "swapped out",
  };
  const chart = bytesChart(cell, axis, "Outside the heap", otherSeries(cell, axis, labels));
  return { ...chart, absent: "It has no stacks, files or shared memory to speak of." };
}

/** @param {Cell} cell @param {Axis} axis @returns {Chart} */
function runtime(cell, axis) {
  const labels = {
    runtime_heap_bytes: "after a collection",
    runtime_used_bytes: "with garbage",
    runtime_external_bytes: "held outside it",
    class_metadata_bytes: "class metadata",
  };
  const chart = bytesChart(cell, axis, "The runtime's heap", otherSeries(cell, axis, labels));
  return { ...chart, absent: "Its runtime has given no figures." };
}

/** @param {Cell} cell @param {Axis} axis @returns {Chart} */
function resources(cell, axis) {
  const labels = {
    descriptors: "descriptors",
    mappings: "mappings",
    threads: "threads",
    processes: "processes",
    goroutines: "goroutines",
  };
  const chart = bytesChart(cell, axis, "Resources", otherSeries(cell, axis, labels));
  return { ...chart, y: scales.calls, absent: "They were not counted." };
}

/** @param {Cell} cell @returns {Chart} */
function forecast(cell) {
  const [x, low, y, high] = [0, 1, 2, 3].map((column) => cell.forecast.map((row) => row[column]));
  return {
    title: "Forecast",
    subtitle: "to ten times its age, with a 90% range",
    xTicks: scales.seconds.ticks,
    describe: (at) => `At ${scales.seconds.format(at)}`,
    span: [0, x[x.length - 1] * 1.01],
    y: scales.bytes,
    yFrom: "zero",
    absent: "Its memory is not rising.",
    series: [
      { label: "so far", colour: "line-0", x: cell.course.seconds, y: cell.course.resident.high },
      { label: "likely", colour: "line-1", dash: dashes[1], x, y, low, high },
    ],
  };
}

/** @type {Record<string, (cell: Cell, axis: Axis) => Chart>} */
export const cellCharts = {
  time,
  memory,
  slowdown,
  account,
  parts: partsOutside,
  runtime,
  resources,
  forecast,
  latency,
  sizes,
  live: (cell, axis) => evidence(cell, axis, "live", "Live bytes", [liveSeries(cell, axis)]),
  held: (cell, axis) =>
    evidence(cell, axis, "held", cell.course.touched ? "Linear memory" : "The allocator's resident memory", [
      { label: "held", colour: "line-0", x: cell.course[axis], y: cell.course.held },
      ...touchedSeries(cell, axis),
      liveSeries(cell, axis),
    ]),
  outside: (cell, axis) =>
    evidence(cell, axis, "outside", "Resident memory outside the allocator", [
      { label: "outside the allocator", colour: "line-2", x: cell.course[axis], y: cell.course.outside },
    ]),
};
