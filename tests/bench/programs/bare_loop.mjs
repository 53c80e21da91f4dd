// Times each of N calls of a module's heapsoak_call, and prints the seconds that a call took in all.
// Usage: node bare_loop.mjs MODULE N
import { readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";

const [file, count] = process.argv.slice(2);
const call = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(file))).exports.heapsoak_call;
const counts = new Uint32Array(33);

function loop(calls) {
  const began = performance.now();
  let start = began;
  for (let left = calls; left > 0; left--) {
    call(0, 0, 0);
    const end = performance.now();
    counts[Math.clz32((end - start) * 1e6)]++;
    start = end;
  }
  return (start - began) / 1000 / calls;
}

console.log(loop(Number(count)));
