// Draws each figure of the page once it can be seen, and keeps a live page current.

import { cellCharts } from "./cell_charts.js";
import { chartIn } from "./chart.js";
import { readCells } from "./data.js";
import { followSoak } from "./live.js";
import { nightCharts } from "./nights.js";
import { overlayCharts } from "./overlays.js";
import { keepingPlace, patch } from "./patch.js";

/** @import { DrawnChart, Zoom } from "./chart.js" */
/** @import { Axis } from "./data.js" */

let cells = readCells();
/** @type {Map<HTMLElement, DrawnChart>} */
const drawn = new Map();
/** The figures of one group zoom together. Groups go by names, which a reload keeps. @type {Map<string, Zoom>} */
const zooms = new Map();
/** Those whose data has changed since they were drawn. @type {WeakSet<HTMLElement>} */
const stale = new WeakSet();
// The first screen should not wait for all the charts of a large run.
const painted = new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/** @param {string} selector @param {ParentNode} [within] */
function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

function chosenAxis() {
  return /** @type {Axis} */ (/** @type {HTMLInputElement} */ (find("#axis :checked")).value);
}

/** @param {string} group @param {Zoom | undefined} zoom */
function zoomGroup(group, zoom) {
  if (zoom) zooms.set(group, zoom);
  else zooms.delete(group);
  for (const [figure, chart] of drawn) {
    if (figure.dataset.group === group) chart.zoomTo(zoom);
  }
  find("#reset-zoom").hidden = zooms.size === 0;
}

function resetZooms() {
  for (const group of [...zooms.keys()]) zoomGroup(group, undefined);
}

/** Draws it, or gives it its present data. @param {HTMLElement} figure */
function drawFigure(figure) {
  const { chart: name = "", cells: indexes = "", group = "" } = figure.dataset;
  const shown = indexes.split(",").map((index) => cells[Number(index)]);
  const axis = shown[0].hasCalls ? chosenAxis() : "seconds";
  const chart = overlayCharts[name]?.(shown, axis) ?? (nightCharts[name] ?? cellCharts[name])(shown[0], axis);
  if (figure.closest(".problem")) chart.title += ` under ${shown[0].allocator}`;
  const drawing = drawn.get(figure) ?? chartIn(figure, zooms.get(group), (zoom) => zoomGroup(group, zoom));
  drawn.set(figure, drawing);
  drawing.show(chart);
}

/** @param {string} [within] */
function drawOpenFigures(within = "main") {
  for (const figure of document.querySelector(within)?.querySelectorAll("figure") ?? []) {
    if (figure.closest("details:not([open])") || (drawn.has(figure) && !stale.delete(figure))) continue;
    drawFigure(figure);
  }
  if (within === "main") find("#hint").hidden = false;
}

/** @param {() => void} [change] */
function redraw(change) {
  keepingPlace(() => {
    change?.();
    for (const [figure, chart] of drawn) {
      stale.add(figure);
      if (figure.isConnected) continue;
      chart.destroy();
      drawn.delete(figure);
    }
    drawOpenFigures();
  });
}

/** @param {string} hash */
function openTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

/** @param {Document} page A newer one. */
function adopt(page) {
  document.title = page.title;
  redraw(() => {
    patch(find("main"), find("main", page));
    cells = readCells();
  });
}

find("#axis").hidden = !cells.some(({ hasCalls }) => hasCalls);
find("#axis").addEventListener("change", () => {
  resetZooms();
  redraw();
});
find("#reset-zoom").addEventListener("click", resetZooms);
document.addEventListener("toggle", () => painted.then(() => drawOpenFigures()), true);
document.addEventListener("click", ({ target }) => {
  if (target instanceof Element) openTarget(target.closest("a")?.hash ?? "");
});
window.addEventListener("hashchange", () => openTarget(location.hash));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => redraw());
openTarget(location.hash);
drawOpenFigures("#findings");
painted.then(() => {
  drawOpenFigures();
  // The charts above it have just pushed it down.
  document.querySelector(":target")?.scrollIntoView();
});
if (find("main").dataset.liveFor !== undefined && location.protocol !== "file:") followSoak(adopt);
