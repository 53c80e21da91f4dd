// How values are written, in the same units as the rest of the page, and where an axis has its ticks.

/**
 * @typedef {object} Scale
 * @property {(value: number) => string} format
 * @property {(low: number, high: number, most: number) => {v: number, label: string}[]} ticks
 */
/** @typedef {[size: number, name: string][]} Units From the smallest. */

/** @type {Units} */
const byteUnits = [
  [1, " B"],
  [2 ** 10, " KiB"],
  [2 ** 20, " MiB"],
  [2 ** 30, " GiB"],
  [2 ** 40, " TiB"],
];
/** @type {Units} */
const callTimeUnits = [
  [1, " ns"],
  [1e3, " us"],
  [1e6, " ms"],
  [1e9, " s"],
];
/** @type {Units} */
const runTimeUnits = [
  [1e-3, " ms"],
  [1, " s"],
  [60, " min"],
  [3600, " h"],
  [86400, " d"],
];
/** @type {Units} */
const countUnits = [
  [1, ""],
  [1e3, "k"],
  [1e6, "M"],
  [1e9, "G"],
  [1e12, "T"],
];

/** @param {Units} units @param {number} value */
function unitFor(units, value) {
  return units.findLast(([size]) => size <= Math.abs(value)) ?? units[0];
}

/** @param {number} value */
function threeDigits(value) {
  return Math.abs(value) >= 999.5 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
}

/** @param {Units} units @param {number} value */
function inUnits(units, value) {
  const [size, name] = unitFor(units, value);
  return (size === 1 && Number.isInteger(value) ? String(value) : threeDigits(value / size)) + name;
}

/** @param {number} value Loses the noise of binary fractions. */
function tidy(value) {
  return Number(value.toPrecision(12));
}

/**
 * Round multiples of one unit, with as many digits as tell them apart.
 * @param {Units} units
 * @param {number} [leastStep]
 * @returns {Scale["ticks"]}
 */
function evenTicks(units, leastStep = 0) {
  return (low, high, most) => {
    const [size, name] = unitFor(units, Math.max(Math.abs(low), Math.abs(high)) / 2);
    const rough = Math.max((high - low) / most, leastStep) / size;
    if (!(rough > 0)) return [];
    const decade = 10 ** Math.floor(Math.log10(rough));
    const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
    const first = Math.ceil(low / size / step);
    return Array.from({ length: Math.floor(high / size / step) - first + 1 }, (_, index) => {
      const value = tidy((first + index) * step);
      return { v: value * size, label: value === 0 ? "0" : value + name };
    });
  };
}

/** @type {Scale["ticks"]} */
function logarithmicTicks(low, high, most) {
  if (!(low > 0)) return [];
  const decades = Math.log10(high / low);
  if (decades < 0.8) return evenTicks(callTimeUnits)(low, high, most);
  const factors = [
    [1, 2, 5],
    [1, 3],
  ].find((each) => each.length * decades <= most) ?? [1];
  const values = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / most)) {
    values.push(...factors.map((factor) => factor * 10 ** power));
  }
  return values
    .filter((value) => value >= low && value <= high)
    .map((value) => {
      const [size, name] = unitFor(callTimeUnits, value);
      return { v: value, label: tidy(value / size) + name };
    });
}

/**
 * @param {(value: number) => string} format
 * @returns {Scale["ticks"]}
 */
export function wholeTicks(format) {
  return (low, high, most) =>
    evenTicks([[1, ""]], 1)(low, high, most).map(({ v }) => ({ v, label: format(v) }));
}

/** @param {number} bytes A power of two, which needs no decimals. */
export function formatSizeClass(bytes) {
  const [size, name] = unitFor(byteUnits, bytes);
  return bytes / size + name;
}

/** @satisfies {Record<string, Scale>} */
export const scales = {
  bytes: { format: (value) => inUnits(byteUnits, Math.round(value)), ticks: evenTicks(byteUnits, 1) },
  callTime: { format: (value) => inUnits(callTimeUnits, value), ticks: logarithmicTicks },
  evenCallTime: { format: (value) => inUnits(callTimeUnits, value), ticks: evenTicks(callTimeUnits) },
  number: { format: (value) => value.toLocaleString("en"), ticks: evenTicks(countUnits) },
  ratio: { format: (value) => `${value.toFixed(2)}×`, ticks: evenTicks([[1, "×"]]) },
  percent: { format: (value) => `${tidy(Number(value.toPrecision(3)))}%`, ticks: evenTicks([[1, "%"]]) },
  seconds: { format: (value) => inUnits(runTimeUnits, value), ticks: evenTicks(runTimeUnits) },
  calls: { format: (value) => Math.round(value).toLocaleString("en"), ticks: evenTicks(countUnits, 1) },
};
