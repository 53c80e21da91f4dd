// Keeps each object for long enough to grow old. Usage: node service.cjs healthy|objects|buffers|worker|cluster|busy
const cluster = require("node:cluster");
const { Worker, isMainThread, workerData } = require("node:worker_threads");

const way = isMainThread ? process.argv[2] : workerData;
const recent = new Array(4000).fill(null);
const state = { byRequest: new Map() };
let turn = 0;

function remember() {
  state.byRequest.set(`token-${turn}`, new Array(200).fill(turn));
}

function keepSlice() {
  state.byRequest.set(turn, Buffer.alloc(16384, 1).subarray(0, 8));
}

function step() {
  for (let count = 0; count < 20; ++count) recent[++turn % recent.length] = new Array(100).fill(turn);
  if (way === "buffers") keepSlice();
  else if (way !== "healthy") remember();
}

if (way === "worker" && isMainThread) new Worker(__filename, { workerData: way });
else if (way === "cluster" && cluster.isPrimary) [1, 2].forEach(() => cluster.fork());
else if (way !== "busy") setInterval(step, 5);
else for (const lock = new Int32Array(new SharedArrayBuffer(4)); ; Atomics.wait(lock, 0, 0, 5)) step();
