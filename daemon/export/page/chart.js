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
 * @property {number} [dotSize] It is drawn as dots, with no line.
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
 * @property {boolean} [hasDots]
 * @property {number} [restsAt] What the legend shows with no pointer, if not the last values.
 */

/** @typedef {{x?: [number, number]}} Zoom Without `x`, only some chart's vertical axis is zoomed. */

/**
 * @typedef {object} DrawnChart It keeps what the reader has done to it, whatever it is given to show.
 * @property {(chart: Chart) => void} show
 * @property {(zoom: Zoom | undefined) => void} zoomTo
 * @property {() => void} destroy
 */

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
    const { width } = pen.measureText(label);
    // The last has no room to its right.
    const start = at + width + 8 < free || free < area.x + area.w ? at + 4 : at - width - 4;
    if (start + width + 4 <= free) pen.fillText(label, start, area.y + area.h - 6);
    free = Math.min(at, start);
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
    ...(series.dotSize && { drawPoints: true, pointSize: series.dotSize }),
    strokeWidth: series.dotSize ? 0 : chart.form || series.isGuide ? 1 : 1.8,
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
    drawPoints: chart.hasDots ?? false,
    pointSize: 2.5,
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
  };
}

/** The row that a key leads to, or nothing for another key. @param {string} key @param {number} row @param {number} rows */
function rowAfterKey(key, row, rows) {
  const leap = Math.ceil(rows / 10);
  const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -leap, PageDown: leap, Home: -rows, End: rows }[key];
  return step === undefined ? undefined : Math.min(Math.max(row + step, 0), rows - 1);
}

/**
 * Around the chosen place, and no further out than all of it.
 * @param {HTMLElement} plot
 * @param {() => {all: number[], shown?: number[], chosen?: number}} view
 * @param {(zoom: Zoom | undefined) => void} onZoom
 */
function zoomByKeys(plot, view, onZoom) {
  plot.addEventListener("keydown", (event) => {
    const factor = { "+": 0.5, "=": 0.5, "-": 2, Escape: Infinity }[event.key];
    if (!factor || event.ctrlKey || event.metaKey) return;
    const { all, shown, chosen } = view();
    const [first, last] = [all[0], all[all.length - 1]];
    const [from, to] = shown ?? [first, last];
    const width = (to - from) * factor;
    const start = Math.min(Math.max((chosen ?? (from + to) / 2) - width / 2, first), last - width);
    onZoom(width < 0.999 * (last - first) ? { x: [start, start + width] } : undefined);
  });
}

/**
 * @param {HTMLElement} figure
 * @param {Zoom | undefined} zoom
 * @param {(zoom: Zoom | undefined) => void} onZoom
 * @returns {DrawnChart}
 */
export function chartIn(figure, zoom, onZoom) {
  const caption = element("figcaption", {});
  const absence = element("p", { className: "quiet" });
  const plot = element("div", { className: "plot", tabIndex: 0 });
  const legend = makeLegend(() => graph?.updateOptions({ visibility: legend.visibility() }));
  /** @type {Dygraph | undefined} */
  let graph;
  /** @type {[number, number] | undefined} */
  let span;
  /** @type {[number, number] | undefined} */
  let vertical;
  /** @type {number[]} */
  let places = [];
  /** The x that the pointer or the keys are at. @type {number | undefined} */
  let chosen;

  const ranges = () => ({ dateWindow: zoom?.x ?? span ?? null, valueRange: vertical ?? null });
  const chosenRow = () => places.findLastIndex((x) => x <= (chosen ?? Infinity));
  /** @param {number} [x] */
  const choose = (x) => legend.show((chosen = x));
  /** @param {number} from @param {number} to @param {readonly [number, number][]} heights */
  const zoomCallback = (from, to, heights) => {
    vertical = graph?.isZoomed("y") ? heights[0] : undefined;
    const x =
      graph?.isZoomed("x") && String([from, to]) !== String(span)
        ? /** @type {[number, number]} */ ([from, to])
        : undefined;
    onZoom(x || vertical ? { x } : undefined);
  };

  plot.setAttribute("role", "application");
  zoomByKeys(plot, () => ({ all: span ?? places, shown: zoom?.x, chosen }), onZoom);
  plot.addEventListener("keydown", (event) => {
    const row = rowAfterKey(event.key, chosenRow(), places.length);
    if (row === undefined || event.altKey) return;
    event.preventDefault();
    graph?.setSelection(row);
    choose(places[row]);
  });
  // Only while it has the focus, or every chart of a live page would be read out.
  plot.addEventListener("focus", () => legend.list.setAttribute("aria-live", "polite"));
  plot.addEventListener("blur", () => {
    legend.list.removeAttribute("aria-live");
    graph?.clearSelection();
    choose();
  });
  figure.replaceChildren(caption);

  return {
    show(whole) {
      const chart = {
        ...whole,
        series: whole.series.filter((series) => series.y.some((value) => value !== null)),
      };
      if (caption.textContent !== `${chart.title} ${chart.subtitle ?? ""}`)
        caption.replaceChildren(chart.title, " ", element("span", {}, chart.subtitle ?? ""));
      const rows = rowsOf(chart);
      if (chart.series.every((series) => series.isGuide) || (rows.length < 2 && chart.form !== "bars")) {
        absence.textContent = chart.absent;
        figure.replaceChildren(caption, absence);
        return;
      }
      if (!plot.isConnected) figure.replaceChildren(caption, plot, legend.list);
      plot.setAttribute("aria-label", `${chart.title}. The arrow keys give its values, and + and - zoom.`);
      places = rows.map(([x]) => Number(x));
      span = chart.span;
      legend.take(chart);
      const file = /** @type {dygraphs.Data} */ (rows);
      const options = { ...optionsOf(chart), ...ranges(), visibility: legend.visibility() };
      const wasChosen = chosen;
      graph?.updateOptions({ ...options, file });
      graph ??= new Dygraph(plot, file, {
        ...options,
        interactionModel: gestures(),
        highlightCallback: (_, x) => choose(x),
        unhighlightCallback: () => choose(),
        zoomCallback,
      });
      Object.assign(figure, { graph });
      choose(wasChosen);
      if (chosen !== undefined) graph.setSelection(chosenRow());
    },
    zoomTo(wanted) {
      zoom = wanted;
      if (!zoom) vertical = undefined;
      graph?.updateOptions(ranges());
    },
    destroy: () => graph?.destroy(),
  };
}
