// Draws each figure of the page once it can be seen, and keeps a live page current.

import { cellCharts } from "./cell_charts.js";
import { drawChart } from "./chart.js";
import { readCells } from "./data.js";
import { nightCharts } from "./nights.js";
import { overlayCharts } from "./overlays.js";

/** @import { DrawnChart } from "./chart.js" */
/** @import { Axis } from "./data.js" */

let cells = readCells();
/** @type {Map<HTMLElement, DrawnChart | undefined>} */
const drawn = new Map();
/** The figures of one group zoom together. @type {Map<string, [number, number]>} */
const zooms = new Map();
/** @type {Map<string, Set<number>>} */
const hiddenSeries = new Map();
// The first screen should not wait for all the charts of a large run.
const painted = new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/** @param {string} selector @param {ParentNode} [within] */
function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

function chosenAxis() {
  return /** @type {Axis} */ (/** @type {HTMLInputElement} */ (find("#axis :checked")).value);
}

/** @param {string} group @param {[number, number] | undefined} zoom */
function zoomGroup(group, zoom) {
  if (zoom) zooms.set(group, zoom);
  else zooms.delete(group);
  for (const [figure, chart] of drawn) {
    if (figure.dataset.group === group) chart?.zoomTo(zoom);
  }
  find("#reset-zoom").hidden = zooms.size === 0;
}

function resetZooms() {
  for (const group of [...zooms.keys()]) zoomGroup(group, undefined);
}

/** @param {HTMLElement} figure */
function drawFigure(figure) {
  const { chart: name = "", cells: indexes = "", group = "" } = figure.dataset;
  const shown = indexes.split(",").map((index) => cells[Number(index)]);
  const axis = shown[0].hasCalls ? chosenAxis() : "seconds";
  const chart = overlayCharts[name]?.(shown, axis) ?? (nightCharts[name] ?? cellCharts[name])(shown[0], axis);
  if (figure.closest(".problem")) chart.title += ` under ${shown[0].allocator}`;
  const hidden = hiddenSeries.get(`${group} ${name}`) ?? new Set();
  hiddenSeries.set(`${group} ${name}`, hidden);
  return drawChart(figure, chart, {
    hidden,
    zoom: zooms.get(group),
    onZoom: (zoom) => zoomGroup(group, zoom),
  });
}

/** @param {string} [within] */
function drawOpenFigures(within = "main") {
  for (const figure of document.querySelector(within)?.querySelectorAll("figure") ?? []) {
    if (!drawn.has(figure) && !figure.closest("details:not([open])")) drawn.set(figure, drawFigure(figure));
  }
  if (within === "main") find("#hint").hidden = false;
}

/** @param {() => void} [change] */
function redraw(change) {
  const { scrollX, scrollY } = window;
  for (const chart of drawn.values()) chart?.destroy();
  drawn.clear();
  change?.();
  drawOpenFigures();
  window.scrollTo(scrollX, scrollY);
}

/** @param {string} hash */
function openTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

/** Takes the content of a newer page, and keeps what the reader has opened. @param {Document} page */
function adopt(page) {
  for (const details of page.querySelectorAll("details")) {
    const old = document.getElementById(details.id);
    if (old instanceof HTMLDetailsElement) details.open = old.open;
  }
  document.title = page.title;
  redraw(() => {
    find("main").replaceWith(find("main", page));
    cells = readCells();
  });
}

/** Replacing the page would end a drag, a selection, or a look at a chart's values. */
function readerIsBusy() {
  return (
    (document.querySelector("main:active, .plot:hover") !== null && matchMedia("(hover: hover)").matches) ||
    document.getSelection()?.isCollapsed === false
  );
}

async function refresh() {
  const status = find("#status");
  try {
    const response = await fetch(location.pathname, { signal: AbortSignal.timeout(20_000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok || !find("main[data-live-for]", page)) throw new Error(response.statusText);
    if (readerIsBusy()) return;
    adopt(page);
    status.className = "";
    status.textContent = `live, as of ${new Date().toLocaleTimeString()}`;
  } catch {
    status.className = "lost";
    status.textContent = "Out of date: heapsoak no longer answers";
  }
}

/** An old soak changes slowly, and its page costs the daemon more. */
function keepCurrent() {
  const seconds = Math.min(Math.max(Number(find("main").dataset.liveFor) / 30, 2), 30);
  setTimeout(async () => {
    if (!document.hidden) await refresh();
    keepCurrent();
  }, seconds * 1000);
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
if (find("main").dataset.liveFor !== undefined && location.protocol !== "file:") keepCurrent();
