// Draws each figure of the page once it can be seen, and keeps a live page current.

import { cellCharts } from "./cell_charts.js";
import { chartIn } from "./chart.js";
import { readCells } from "./data.js";
import { followSoak } from "./live.js";
import { nightCharts } from "./nights.js";
import { overlayCharts } from "./overlays.js";
import { keepingPlace, patch } from "./patch.js";
import { plotCharts } from "./plots.js";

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

/** @param {HTMLElement} figure */
function chartOf(figure) {
  const { chart: name = "", cells: indexes = "", plot } = figure.dataset;
  if (plot) return plotCharts[name](JSON.parse(plot));
  const shown = indexes.split(",").map((index) => cells[Number(index)]);
  const axis = shown[0].hasCalls ? chosenAxis() : "seconds";
  const chart = overlayCharts[name]?.(shown, axis) ?? (nightCharts[name] ?? cellCharts[name])(shown[0], axis);
  if (figure.closest(".problem")) chart.title += ` under ${shown[0].allocator}`;
  return chart;
}

/** Draws it, or gives it its present data. @param {HTMLElement} figure */
function drawFigure(figure) {
  const { group = "" } = figure.dataset;
  const drawing = drawn.get(figure) ?? chartIn(figure, zooms.get(group), (zoom) => zoomGroup(group, zoom));
  drawn.set(figure, drawing);
  drawing.show(chartOf(figure));
}

/** @param {string} [within] */
function drawOpenFigures(within = "main") {
  for (const figure of document.querySelector(within)?.querySelectorAll("figure") ?? []) {
    if (
      !figure.dataset.chart ||
      figure.closest("details:not([open])") ||
      (drawn.has(figure) && !stale.delete(figure))
    )
      continue;
    drawFigure(figure);
  }
  if (within === "main") document.getElementById("hint")?.removeAttribute("hidden");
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

/** Only a secure page has the clipboard, and a live one may come from another host. @param {Element} button */
async function copyCommand(button) {
  const code = find("pre", button.parentElement ?? document);
  getSelection()?.selectAllChildren(code);
  if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent ?? "");
  else document.execCommand("copy");
  button.textContent = "Copied";
}

find("#axis").hidden = !cells.some(({ hasCalls }) => hasCalls) || !find("[data-cells]");
find("#axis").addEventListener("change", () => {
  resetZooms();
  redraw();
});
find("#reset-zoom").addEventListener("click", resetZooms);
document.addEventListener("toggle", () => painted.then(() => drawOpenFigures()), true);
document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  openTarget(target.closest("a")?.hash ?? "");
  if (target.matches(".command button")) copyCommand(target);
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
