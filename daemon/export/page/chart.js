// Draws a Chart with dygraphs. No name ever reaches the library, which would write it as HTML.

import { colourOf, element, makeLegend } from "./legend.js";

/** @import { dygraphs } from "dygraphs" */
/** @import { Column } from "./data.js" */
/** @import { Scale } from "./units.js" */

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {string} colour
 * @property {number[]} x
 * @property {Column} y
 * @property {Column} [low] With `high`, a band around the line.
 * @property {Column} [high]
 * @property {number[]} [dash]
 * @property {boolean} [isGuide] Not measured, so it has no value to show.
 */

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} [subtitle]
 * @property {string} absent What to say if there is nothing to draw.
 * @property {Series[]} series A stack lists them from the top.
 * @property {Scale["ticks"]} xTicks
 * @property {(x: number) => string} describe
 * @property {Scale} y
 * @property {"zero" | "data" | "logarithmic"} yFrom
 * @property {"stack" | "bars"} [form] Lines otherwise. Bars are 1 wide.
 * @property {[number, number]} [span] Of x, where that is more than the data's.
 * @property {[number, number]} [warmUp]
 * @property {{x: number, label: string}[]} [marks] One with no label is only a tick on the axis.
 * @property {number} [restsAt] What the legend shows with no pointer, if not the last values.
 */

/**
 * What the reader has done to a chart.
 * @typedef {object} View
 * @property {Set<number>} hidden
 * @property {[number, number] | undefined} zoom
 * @property {(zoom: [number, number] | undefined) => void} onZoom
 */

/** @typedef {{zoomTo: (zoom: [number, number] | undefined) => void, destroy: () => void}} DrawnChart */

/** @typedef {{canvasx?: number, canvasy?: number, yval?: number | null}} Bar */

/** One row for each x of any series. @param {Chart} chart */
function rowsOf(chart) {
  /** @type {Map<number, (number | number[] | null)[]>} */
  const rows = new Map();
  chart.series.forEach((series, column) => {
    series.x.forEach((x, index) => {
      const row = rows.get(x) ?? [x, ...chart.series.map(() => null)];
      const y = series.y[index];
      rows.set(x, row);
      if (y === null || (chart.yFrom === "logarithmic" && y <= 0)) return;
      row[column + 1] = chart.form ? y : [series.low?.[index] || y, y, series.high?.[index] ?? y];
    });
  });
  return [...rows].sort(([a], [b]) => a - b).map(([, row]) => row);
}

/** @param {{dygraph: Dygraph, drawingContext: CanvasRenderingContext2D, color: string, points: Bar[]}} plot */
function plotBars({ dygraph, drawingContext, color, points }) {
  const width = dygraph.toDomXCoord(1) - dygraph.toDomXCoord(0);
  const floor = dygraph.toDomYCoord(0);
  drawingContext.fillStyle = color;
  for (const { canvasx = 0, canvasy = floor, yval } of points) {
    // However rare, what happened stays visible.
    const height = yval ? Math.max(floor - canvasy, 2) : 0;
    drawingContext.fillRect(canvasx - width * 0.42, floor - height, Math.max(width * 0.84, 1), height);
  }
}

/** @param {Chart} chart @param {CanvasRenderingContext2D} pen @param {dygraphs.Area} area @param {Readonly<Dygraph>} graph */
function drawMarks({ marks = [] }, pen, area, graph) {
  pen.fillStyle = colourOf("quiet");
  pen.font = "11px system-ui, sans-serif";
  let free = area.x + area.w;
  for (const { x, label } of [...marks].reverse()) {
    const at = Math.round(graph.toDomXCoord(x));
    if (at < area.x || at > area.x + area.w) continue;
    const height = label ? area.h : 6;
    pen.fillRect(at, area.y + area.h - height, 1, height);
    if (!label) continue;
    if (at + pen.measureText(label).width + 8 < free) pen.fillText(label, at + 4, area.y + area.h - 6);
    free = at;
  }
}

/** @param {Chart} chart @param {CanvasRenderingContext2D} pen @param {dygraphs.Area} area @param {Readonly<Dygraph>} graph */
function shadeWarmUp({ warmUp }, pen, area, graph) {
  if (!warmUp) return;
  const left = Math.max(graph.toDomXCoord(warmUp[0]), area.x);
  const width = Math.min(graph.toDomXCoord(warmUp[1]), area.x + area.w) - left;
  if (width <= 0) return;
  pen.fillStyle = colourOf("shade");
  pen.fillRect(left, area.y, Math.max(width, 2), area.h);
  pen.fillStyle = colourOf("quiet");
  pen.font = "11px system-ui, sans-serif";
  if (width > pen.measureText("warm-up").width + 8) pen.fillText("warm-up", left + 4, area.y + 12);
}

/** The library's own gestures, but one finger scrolls the page. */
function gestures() {
  const model = { ...Dygraph.defaultInteractionModel };
  for (const name of ["touchstart", "touchmove"]) {
    const pinch = model[name];
    model[name] = (/** @type {TouchEvent} */ event, /** @type {unknown[]} */ ...rest) => {
      if (event.touches.length > 1) pinch(event, ...rest);
    };
  }
  delete model.touchend;
  return model;
}

/** @param {Scale["ticks"]} ticks @param {number} spacing In pixels. @returns {dygraphs.Ticker} */
function tickerOf(ticks, spacing) {
  return (low, high, pixels) => ticks(low, high, Math.max(2, Math.floor(pixels / spacing)));
}

/** @param {Chart} chart @returns {dygraphs.Options} */
function optionsOf(chart) {
  const names = chart.series.map((_, index) => `series ${index}`);
  const styles = chart.series.map((series) => ({
    color: colourOf(series.colour),
    strokePattern: series.dash ?? [],
    strokeWidth: chart.form || series.isGuide ? 1 : 1.8,
    highlightCircleSize: series.isGuide ? 0 : 3,
  }));
  return {
    labels: ["x", ...names],
    series: Object.fromEntries(names.map((name, index) => [name, styles[index]])),
    legend: "never",
    customBars: !chart.form,
    connectSeparatedPoints: !chart.form,
    stackedGraph: chart.form === "stack",
    stackedGraphNaNFill: "none",
    fillAlpha: chart.form ? 0.6 : 0.22,
    ...(chart.form === "bars" && { plotter: plotBars }),
    includeZero: chart.yFrom === "zero",
    xRangePad: 4,
    rightGap: 14,
    axisLineColor: colourOf("rule"),
    gridLineColor: colourOf("quiet"),
    gridLineWidth: 0.2,
    axes: {
      x: { ticker: tickerOf(chart.xTicks, 54), drawGrid: false },
      y: { ticker: tickerOf(chart.y.ticks, 26), axisLabelWidth: 58, logscale: chart.yFrom === "logarithmic" },
    },
    underlayCallback: (pen, area, graph) => {
      shadeWarmUp(chart, pen, area, graph);
      drawMarks(chart, pen, area, graph);
    },
    interactionModel: gestures(),
  };
}

/**
 * @param {HTMLElement} figure
 * @param {Chart} whole
 * @param {View} view
 * @returns {DrawnChart | undefined}
 */
export function drawChart(figure, whole, view) {
  const chart = {
    ...whole,
    series: whole.series.filter((series) => series.y.some((value) => value !== null)),
  };
  figure.replaceChildren(
    element("figcaption", {}, chart.title, " ", element("span", {}, chart.subtitle ?? "")),
  );
  const rows = rowsOf(chart);
  if (chart.series.every((series) => series.isGuide) || (rows.length < 2 && chart.form !== "bars")) {
    figure.append(element("p", { className: "quiet" }, chart.absent));
    return undefined;
  }
  const plot = element("div", { className: "plot", role: "img", ariaLabel: chart.title });
  const legend = makeLegend(chart, view.hidden, (index, visible) => graph.setVisibility(index, visible));
  figure.append(plot, legend.list);
  const span = chart.span ?? null;
  const graph = new Dygraph(plot, /** @type {dygraphs.Data} */ (rows), {
    ...optionsOf(chart),
    visibility: chart.series.map((_, index) => !view.hidden.has(index)),
    dateWindow: view.zoom ?? span,
    highlightCallback: (_, x) => legend.show(x),
    unhighlightCallback: () => legend.show(),
    zoomCallback: (from, to) => view.onZoom(graph.isZoomed() ? [from, to] : undefined),
  });
  Object.assign(figure, { graph });
  return {
    zoomTo: (zoom) => {
      // The chart that was zoomed is left alone, or it would lose a vertical zoom.
      if (String(zoom) !== String(graph.xAxisRange())) graph.updateOptions({ dateWindow: zoom ?? span });
    },
    destroy: () => graph.destroy(),
  };
}
