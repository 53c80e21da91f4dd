// Reads what chart_data.cpp writes. Sizes are in bytes and call times in nanoseconds.

/** @typedef {(number | null)[]} Column */
/** @typedef {{low: Column, high: Column}} Extents */
/** @typedef {Extents & {mean: Column}} Spreads */
/** @typedef {"seconds" | "calls"} Axis */
/** @typedef {Record<Axis, number[]>} Places */
/** @typedef {{from: number, to: number, start: number, slope: number, clear: boolean}} FittedLine By call number. */

/**
 * @typedef {object} Figures
 * @property {Spreads} call
 * @property {Column} p99
 * @property {Column} slowest
 * @property {Extents} resident
 * @property {Column} peak
 * @property {Column | null} touched Only WebAssembly has it, and its other sizes are of linear memory.
 * @property {Column} held
 * @property {Column} heldLive
 * @property {Column} outside
 * @property {Column} harness
 * @property {Record<string, Column | number>} others By their names in run.db. A number is one that never changes.
 */

/**
 * @typedef {object} Night
 * @property {string} startedAt
 * @property {string} verdict
 * @property {boolean} isBaseline
 * @property {number | null} allocations
 * @property {number | null} bytes
 * @property {number | null} resident
 * @property {number | null} median
 * @property {number | null} ratio
 */

/**
 * @template Where
 * @typedef {object} CellOf
 * @property {string} allocator
 * @property {number} allocatorIndex
 * @property {boolean} hasCalls A command has none: its call numbers are milliseconds, and its times are of malloc.
 * @property {number} memoryLimit
 * @property {number} warmUpCalls
 * @property {{calls: number, newBuild: boolean}[]} reloads
 * @property {Night[] | null} nights
 * @property {Where & Figures} course
 * @property {Where & Extents} live A twin's samples, so only their calls are stored.
 * @property {Where & {ratio: Spreads}} comparisons
 * @property {Partial<Record<"resident" | "live" | "held" | "outside" | "slowdown", FittedLine>>} lines
 * @property {[seconds: number, low: number, likely: number, high: number][]} forecast Of the resident size.
 * @property {[time: number, count: number][]} latency After warm-up.
 * @property {{limit: number, open: boolean, count: number}[] | null} sizes The last class is open: it has no limit.
 */

/** @typedef {{calls: number[], microseconds: number[]}} StoredPlaces */
/** @typedef {CellOf<Places>} Cell */

/**
 * @template {number | null} Value
 * @param {Value[]} steps
 * @returns {Value[]}
 */
function addUp(steps) {
  let total = 0;
  return steps.map((step) => (step === null ? step : /** @type {Value} */ (total += step)));
}

/**
 * Reads `to` at the place where `from` has the value `at`, between points too.
 * @param {number[]} from @param {number[]} to @param {number} at
 */
export function interpolate(from, to, at) {
  const after = from.findIndex((value) => value >= at);
  if (after <= 0) return to.at(after) ?? 0;
  return (
    to[after - 1] + ((to[after] - to[after - 1]) * (at - from[after - 1])) / (from[after] - from[after - 1])
  );
}

/** @param {StoredPlaces} stored @returns {Places} */
function readPlaces(stored) {
  return { calls: addUp(stored.calls), seconds: addUp(stored.microseconds).map((time) => time / 1e6) };
}

/** @param {Extents} stored @returns {Extents} */
function readExtents(stored) {
  return { low: addUp(stored.low), high: addUp(stored.high) };
}

/**
 * Not every sample of a large program has its account, so each holds until the next.
 * @param {Column} steps @param {Column} harness Known in just those that have one.
 * @returns {Column}
 */
function readAccountPart(steps, harness) {
  /** @type {number | null} */
  let latest = null;
  return addUp(steps).map((value, at) => (latest = harness[at] === null ? (value ?? latest) : value));
}

/** @param {CellOf<StoredPlaces>} stored @returns {Cell} */
function readCell(stored) {
  const { course, comparisons } = stored;
  const places = readPlaces(course);
  // By age, so that commands that ran one after another lie over each other.
  if (!stored.hasCalls) places.seconds = places.calls.map((milliseconds) => milliseconds / 1000);
  const liveCalls = addUp(stored.live.calls);
  return {
    ...stored,
    live: {
      ...readExtents(stored.live),
      calls: liveCalls,
      seconds: liveCalls.map((calls) => interpolate(places.calls, places.seconds, calls)),
    },
    course: {
      ...course,
      ...places,
      resident: readExtents(course.resident),
      peak: addUp(course.peak),
      touched: course.touched && addUp(course.touched),
      held: readAccountPart(course.held, course.harness),
      heldLive: readAccountPart(course.heldLive, course.harness),
      outside: readAccountPart(course.outside, course.harness),
      harness: readAccountPart(course.harness, course.harness),
      others: Object.fromEntries(
        Object.entries(course.others).map(([name, each]) => [
          name,
          typeof each === "number" ? each : addUp(each),
        ]),
      ),
    },
    comparisons: { ...comparisons, ...readPlaces(comparisons) },
  };
}

/** What a cell's times are of. @param {Cell} cell */
export function timedThing({ hasCalls }) {
  return hasCalls ? "call" : "malloc";
}

/** @returns {Cell[]} */
export function readCells() {
  return JSON.parse(document.getElementById("chart-data")?.textContent ?? "[]").map(readCell);
}
