// Leaks in one way, beside a busy function and a full cache. Usage: node planted.cjs entries|listeners|strings
const { EventEmitter } = require("node:events");

const recent = new Array(3000);
const entries = new Map();
const emitter = new EventEmitter().setMaxListeners(0);
const lines = [];

function busy(step) {
  recent[step % recent.length] = new Array(100).fill(step);
  return JSON.stringify({ step }).length;
}

const leaks = {
  entries: function leakEntries(step) {
    entries.set(step, { step, tags: new Array(60).fill(step) });
  },
  listeners: function leakListeners(step) {
    const held = new Array(60).fill(step);
    emitter.on("end", () => held);
  },
  strings: function leakStrings(step) {
    lines.push(new Array(80).fill(step).join(" "));
  },
};

let step = 0;
while (step < recent.length) busy(step++);
setInterval(() => {
  for (let each = 0; each < 20; ++each) {
    busy(step);
    leaks[process.argv[2]](step++);
  }
}, 5);
