// Writes a Node process's live bytes by stack, now and then, for `heapsoak explain`. NODE_OPTIONS requires it.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const v8 = require("node:v8");

/** @typedef {import("node:inspector").HeapProfiler.SamplingHeapProfileNode} ProfileNode */
/** @typedef {ProfileNode["callFrame"]} Frame */

const bytesBetweenSamples = 4096;
const mostFrames = 16;

/** @param {Frame} frame */
const isOfLibrary = ({ url }) => url.startsWith("node:") || url.includes("/node_modules/");

/**
 * V8 gives the line on which a function starts.
 * @param {Frame} frame
 * @param {Frame | undefined} caller
 */
function nameOf(frame, caller) {
  const within = caller?.functionName && caller.url === frame.url ? ` in ${caller.functionName}` : "";
  const name = frame.functionName || `(anonymous${within})`;
  return `${name} (${path.basename(frame.url)}:${frame.lineNumber + 1})`.replace(/\s/g, " ");
}

/**
 * A stack starts at the program's own innermost function, if it has one.
 * @param {ProfileNode} node
 * @param {Frame[]} callers innermost first
 * @param {string[]} lines
 */
function addLines(node, callers, lines) {
  if (node.callFrame.url.endsWith(__filename)) return;
  const stack = node.callFrame.url ? [node.callFrame, ...callers] : callers;
  if (node.selfSize > 0 && stack.length > 0) {
    const own = Math.max(
      0,
      stack.findIndex((frame) => !isOfLibrary(frame)),
    );
    const names = stack.slice(own, own + mostFrames).map((frame, at, all) => nameOf(frame, all[at + 1]));
    lines.push(`${node.selfSize}\t${names.join("\t")}\n`);
  }
  for (const child of node.children) addLines(child, stack, lines);
}

/**
 * @param {string} folder
 * @param {number} intervalMs
 */
function writeForEver(folder, intervalMs) {
  // Inlining would move a function's bytes to its caller.
  v8.setFlagsFromString("--no-turbo-inlining");
  if (parseInt(process.versions.node, 10) >= 22) v8.setFlagsFromString("--no-maglev-inlining");
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("HeapProfiler.startSampling", { samplingInterval: bytesBetweenSamples });
  const file = path.join(folder, String(process.pid));
  const write = () => {
    const start = performance.now();
    // It collects the garbage first.
    session.post("HeapProfiler.getSamplingProfile", (error, answer) => {
      if (error) return;
      /** @type {string[]} */
      const lines = [];
      addLines(answer.profile.head, [], lines);
      fs.writeFile(`${file}.new`, lines.join(""), () => fs.rename(`${file}.new`, file, () => {}));
      setTimeout(write, Math.max(intervalMs, 4 * (performance.now() - start))).unref();
    });
  };
  setTimeout(write, intervalMs).unref();
}

const { HEAPSOAK_PROFILE_FOLDER: target, HEAPSOAK_PROFILE_EVERY: seconds } = process.env;
if (target && process.features.inspector && require("node:worker_threads").isMainThread) {
  writeForEver(target, 1000 * Number(seconds));
}
