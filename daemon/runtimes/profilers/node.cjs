// Writes the live bytes of each of a Node process's heaps by stack, and snapshots of them, for `heapsoak explain`.
// NODE_OPTIONS requires it.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const v8 = require("node:v8");
const { isMainThread, threadId } = require("node:worker_threads");

/** @typedef {import("node:inspector").HeapProfiler.SamplingHeapProfileNode} ProfileNode */
/** @typedef {ProfileNode["callFrame"]} Frame */

const bytesBetweenSamples = 4096;
const mostFrames = 16;
const largestHeapForSnapshot = 200 << 20;

/** @param {Frame} frame */
const isOfLibrary = ({ url }) => url.startsWith("node:") || url.includes("/node_modules/");

/** @param {Frame} frame */
const makesBuffer = ({ url, functionName }) =>
  url ? /^node:(internal\/)?buffer$/.test(url) : /^(\w+\d+\w*Array|ArrayBuffer)$/.test(functionName);

/**
 * V8 gives the line on which a function starts.
 * @param {Frame} frame
 * @param {Frame | undefined} caller
 */
function nameOf(frame, caller) {
  const within = caller?.functionName && caller.url === frame.url ? ` in ${caller.functionName}` : "";
  const name = frame.functionName || `(anonymous${within})`;
  const library = frame.url.startsWith("node:") ? "node" : frame.url.match(/.*\/node_modules\/([^/]+)/)?.[1];
  const file = path.basename(frame.url.replace(/^node:/, ""));
  return `${name} (${library ? `${library}/` : ""}${file}:${frame.lineNumber + 1})`.replace(/\s/g, " ");
}

/** @typedef {{ bytes: number, isBuffer: boolean, frames: string }} Site */

/**
 * A stack starts at the program's own innermost function, or else at a package's.
 * @param {ProfileNode} node
 * @param {Frame[]} callers innermost first
 * @param {Site[]} sites
 */
function addSites(node, callers, sites) {
  if (node.callFrame.url.endsWith(__filename)) return;
  const stack = node.callFrame.url ? [node.callFrame, ...callers] : callers;
  if (node.selfSize > 0 && stack.length > 0) {
    const own = [
      stack.findIndex((frame) => !isOfLibrary(frame)),
      stack.findIndex((frame) => !frame.url.startsWith("node:")),
      0,
    ].find((at) => at >= 0);
    const names = stack.slice(own).slice(0, mostFrames);
    const frames = names.map((frame, at) => nameOf(frame, names[at + 1])).join("\t");
    sites.push({ bytes: node.selfSize, isBuffer: makesBuffer(node.callFrame), frames });
  }
  for (const child of node.children) addSites(child, stack, sites);
}

/**
 * The bytes of Buffers lie outside the heap, and are shared out among the sites that have made Buffers.
 * @param {ProfileNode} head
 */
function linesOf(head) {
  /** @type {Site[]} */
  const sites = [];
  addSites(head, [], sites);
  const sampled = sites.reduce((sum, site) => sum + (site.isBuffer ? site.bytes : 0), 0);
  const factor = 1 + process.memoryUsage().arrayBuffers / sampled;
  return sites
    .map((site) => `${Math.round(site.bytes * (site.isBuffer ? factor : 1))}\t${site.frames}\n`)
    .join("");
}

/** @param {string} file @param {string} text */
function replaceFile(file, text) {
  fs.writeFileSync(`${file}.new`, text);
  fs.renameSync(`${file}.new`, file);
}

/** The descriptor of the last snapshot. */
let snapshot = -1;

/**
 * It has the program's secrets, so its file has no name. It takes several times the heap while it is made.
 * @param {import("node:inspector").Session} session
 * @param {string} file
 */
function takeSnapshot(session, file) {
  const { rss, heapUsed } = process.memoryUsage();
  if (heapUsed > largestHeapForSnapshot || rss + 8 * heapUsed > Number(process.env.HEAPSOAK_PROFILE_LIMIT))
    return;
  const seconds = process.uptime();
  if (session.eventNames().length > 0) return;
  if (snapshot >= 0) fs.closeSync(snapshot);
  snapshot = fs.openSync(`${file}.new`, "w");
  fs.unlinkSync(`${file}.new`);
  session.on("HeapProfiler.addHeapSnapshotChunk", ({ params }) => writeChunk(params.chunk));
  // Newer versions answer in a later turn of the loop.
  session.post("HeapProfiler.takeHeapSnapshot", () => {
    session.removeAllListeners();
    try {
      replaceFile(file, `${seconds}\n${snapshot}\n`);
    } catch {
      // The profile is over.
    }
  });
}

/** @param {string} chunk */
function writeChunk(chunk) {
  try {
    fs.writeSync(snapshot, chunk);
  } catch {
    // A snapshot that is cut short is not read.
  }
}

/**
 * @param {string} folder
 * @param {number} intervalMs
 */
function writeForEver(folder, intervalMs) {
  // Inlining would move a function's bytes to its caller.
  if (isMainThread) v8.setFlagsFromString("--no-turbo-inlining");
  if (isMainThread && parseInt(process.versions.node, 10) >= 22)
    v8.setFlagsFromString("--no-maglev-inlining");
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("HeapProfiler.startSampling", { samplingInterval: bytesBetweenSamples });
  const file = path.join(folder, `${process.pid}-${threadId}`);
  const born = performance.now();
  let nextSnapshot = born + 9 * intervalMs;
  const write = () => {
    const start = performance.now();
    let took = 0;
    try {
      // It collects the garbage first, and answers at once.
      let lines = "";
      session.post(
        "HeapProfiler.getSamplingProfile",
        (error, answer) => (lines = error ? "" : linesOf(answer.profile.head)),
      );
      replaceFile(file, lines);
      took = performance.now() - start;
      if (start >= nextSnapshot) {
        nextSnapshot = start + (start - born) / 2;
        takeSnapshot(session, `${file}.holders`);
      }
    } catch {
      return;
    }
    setTimeout(write, Math.max(intervalMs, 4 * took)).unref();
  };
  setTimeout(write, intervalMs).unref();
}

const { HEAPSOAK_PROFILE_FOLDER: target, HEAPSOAK_PROFILE_EVERY: seconds } = process.env;
if (target && process.features.inspector) writeForEver(target, 1000 * Number(seconds));
