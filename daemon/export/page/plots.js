// The charts of a tuning and of a bisection, whose figures hold their data.

import { dashes } from "./cell_charts.js";
import { interpolate } from "./data.js";
import { lineColours } from "./overlays.js";
import { scales, wholeTicks } from "./units.js";

/** @import { Chart } from "./chart.js" */
/** @typedef {{colour: number, size: number, points: number[][], runs: number[][][]}} Plotted */
/** @typedef {{across: "ratio" | "number", limit: number | null, series: Record<string, Plotted>}} Plot */

/**
 * @typedef {object} CommitPlot
 * @property {string} title
 * @property {string} subtitle
 * @property {keyof scales} scale
 * @property {number} commits
 * @property {{position: number, name: string, answer: string, value: number | null}[]} steps
 * @property {{x: number, label: string}[]} marks
 */

/** @param {number[][]} points @param {number} index */
const coordinates = (points, index) => points.map((point) => point[index]);

const coloursOfAnswers = { good: "line-0", bad: "line-1", unknown: "line-6" };

/** @type {Record<string, (plot: Plot & CommitPlot) => Chart>} */
export const plotCharts = {
  commits({ title, subtitle, scale, commits, steps, marks }) {
    const inOrder = [...steps].sort((one, other) => one.position - other.position);
    const untestable = inOrder.filter(({ answer }) => answer === "untestable");
    return {
      title,
      subtitle,
      absent: "No commit has been measured.",
      series: Object.entries(coloursOfAnswers)
        .map(([label, colour]) => {
          const own = inOrder.filter(({ answer, value }) => answer === label && value !== null);
          const x = own.map((step) => step.position + inOrder.indexOf(step) * 1e-9);
          return { label, colour, dotSize: 4, x, y: own.map(({ value }) => value) };
        })
        .filter(({ x }) => x.length > 0),
      marks: [...marks, ...untestable.map(({ position }) => ({ x: position, label: "" }))],
      span: [-commits / 40, commits * (1 + 1 / 40)],
      restsAt: marks[0]?.x ?? commits,
      xTicks: wholeTicks(String),
      describe: (x) => steps.find(({ position }) => position === Math.round(x))?.name ?? "",
      y: scales[scale],
      yFrom: inOrder.some(({ value }) => value !== null && value < 0) ? "data" : "zero",
    };
  },
  trials({ across, limit, series }) {
    const places = Object.values(series).flatMap(({ points }) => coordinates(points, 0));
    return {
      title: "Every trial's memory",
      subtitle: across === "ratio" ? "by its time, over the baseline's" : "in order; time was not judged",
      absent: "There are too few trials.",
      series: Object.entries(series).map(([label, { colour, size, points }]) => ({
        label,
        colour: `line-${colour % lineColours}`,
        dotSize: size,
        // A series has one value at each x.
        x: coordinates(points, 0).map((x, index) => x + index * 1e-9),
        y: coordinates(points, 1),
      })),
      marks: limit ? [{ x: limit, label: "slowest allowed" }] : [],
      span: [
        across === "ratio" ? Math.min(...places) * 0.97 : 0,
        Math.max(...places, Math.min(limit ?? 0, 1.2)) * 1.03,
      ],
      xTicks: scales[across].ticks,
      describe: (x) => `At ${scales[across].format(x)}`,
      y: scales.bytes,
      yFrom: "zero",
    };
  },
  courses: ({ series }) => ({
    title: "Resident size over time",
    subtitle: "the mean of the runs, and their range",
    absent: "There are too few samples.",
    series: Object.entries(series).map(([label, { colour, runs }], index) => {
      const x = coordinates(runs[0], 0);
      const sizes = x.map((at) =>
        runs.map((run) => interpolate(coordinates(run, 0), coordinates(run, 1), at)),
      );
      return {
        label,
        colour: `line-${colour % lineColours}`,
        dash: dashes[index],
        x,
        y: sizes.map((each) => each.reduce((sum, size) => sum + size) / each.length),
        low: sizes.map((each) => Math.min(...each)),
        high: sizes.map((each) => Math.max(...each)),
      };
    }),
    xTicks: scales.seconds.ticks,
    describe: (x) => `At ${scales.seconds.format(x)}`,
    y: scales.bytes,
    yFrom: "zero",
  }),
};
