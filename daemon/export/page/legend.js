// The list below a chart, which shows the values under the pointer and hides lines.

/** @import { Chart, Series } from "./chart.js" */

/**
 * Names come from users, so text is only ever set as text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} name A custom property of report.css. */
export function colourOf(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {Series} series @param {boolean} filled */
function swatch(series, filled) {
  const canvas = element("canvas", { width: 48, height: 20 });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(2, 2);
  pen.strokeStyle = colourOf(series.colour);
  pen.lineWidth = filled ? 10 : 2;
  pen.setLineDash(filled ? [] : (series.dash ?? []));
  if (series.dotSize) {
    pen.fillStyle = pen.strokeStyle;
    pen.arc(12, 5, series.dotSize * 0.7, 0, 2 * Math.PI);
    pen.fill();
    return canvas;
  }
  pen.moveTo(0, 5);
  pen.lineTo(24, 5);
  pen.stroke();
  return canvas;
}

/**
 * The series' known point nearest to `x`, or -1 where the series does not reach.
 * @param {Series} series
 * @param {number} x
 * @param {number} reach How far past its ends a series still answers.
 */
function nearestIndex(series, x, reach) {
  const known = series.x.flatMap((_, index) => (series.y[index] === null ? [] : [index]));
  if (known.length === 0 || x < series.x[known[0]] - reach || x > series.x[known[known.length - 1]] + reach)
    return -1;
  return known.reduce((best, index) =>
    Math.abs(series.x[index] - x) < Math.abs(series.x[best] - x) ? index : best,
  );
}

/** @param {Chart} chart @param {Series} series @param {number} index */
function describeValue(chart, series, index) {
  const value = series.y[index];
  if (value === null || value === undefined) return { value: "", textContent: "-" };
  const low = chart.y.format(series.low?.[index] ?? value);
  const high = chart.y.format(series.high?.[index] ?? value);
  return {
    value: String(value),
    textContent: chart.y.format(value) + (low === high ? "" : ` (${low} to ${high})`),
  };
}

/** A trend's label goes on with its slope, which changes. @param {Series} series */
const nameOfSeries = ({ label, isGuide }) => (isGuide ? label.split(",")[0] : label);

/**
 * @param {() => void} onToggle
 * @returns {{list: HTMLElement, take: (chart: Chart) => void, show: (x?: number) => void, visibility: () => boolean[]}}
 *   With no `x`, it shows the values at rest.
 */
export function makeLegend(onToggle) {
  const place = element("span", { className: "place" });
  const list = element("div", { className: "legend" }, place);
  /** By name. One that is out of the chart for a while keeps its state. @type {Map<string, HTMLButtonElement>} */
  const entries = new Map();
  /** @type {Chart | undefined} */
  let chart;
  let reach = 0;

  const isShown = (/** @type {Element} */ entry) => entry.getAttribute("aria-pressed") !== "false";
  /** @param {Series} series */
  function entryOf(series) {
    const known = entries.get(nameOfSeries(series));
    if (known) return known;
    const entry = element("button", { type: "button" }, element("canvas", {}), "", element("data", {}));
    entry.setAttribute("aria-pressed", "true");
    entry.addEventListener("click", () => {
      entry.setAttribute("aria-pressed", String(!isShown(entry)));
      onToggle();
    });
    entries.set(nameOfSeries(series), entry);
    return entry;
  }

  return {
    list,
    take(newer) {
      chart = newer;
      const wanted = newer.series.map(entryOf);
      for (const entry of entries.values()) if (!wanted.includes(entry)) entry.remove();
      newer.series.forEach((series, index) => {
        const entry = wanted[index];
        entry.childNodes[0].replaceWith(swatch(series, newer.form !== undefined));
        if (entry.childNodes[1].nodeValue !== series.label) entry.childNodes[1].nodeValue = series.label;
        if (list.children[index + 1] !== entry) list.children[index].after(entry);
      });
      const allX = newer.series.flatMap((series) => series.x);
      reach = (Math.max(...allX) - Math.min(...allX)) / 100;
    },
    show(x = chart?.restsAt) {
      if (!chart) return;
      place.textContent = x === undefined ? "At the last sample" : chart.describe(x);
      for (const series of chart.series.filter(({ isGuide }) => !isGuide)) {
        const at =
          x === undefined
            ? series.y.findLastIndex((value) => value !== null)
            : nearestIndex(series, x, reach);
        Object.assign(entryOf(series).childNodes[2], describeValue(chart, series, at));
      }
    },
    visibility: () => chart?.series.map((series) => isShown(entryOf(series))) ?? [],
  };
}
