// Times the empty function between turns, in the same loop and so under the same conditions as the calls.

import { Fatal } from "./failures.mjs";
import { countsIn, quantile } from "./histogram.mjs";
import { order } from "./order.mjs";

/** @import { Call } from "./call_loop.mjs" */

const callsPerEmptyCall = 256;
const fewestEmptyCalls = 32;

/**
 * The engine optimises a loop for the one function that it calls, so each function gets a copy of the code.
 * @param {string} copy @param {Call} call @param {Uint8Array[]} inputs @param {number} wordCount
 */
async function ownLoop(copy, call, inputs, wordCount) {
  /** @type {typeof import("./call_loop.mjs")} */
  const { CallLoop } = await import(`./call_loop.mjs?${copy}`);
  const words = new Uint32Array(wordCount);
  const loop = new CallLoop(call, inputs, words, order.secondsPerTick);
  const medianNanoseconds = () => {
    const ticks = quantile(countsIn(words), 0.5);
    return ticks && ticks * order.secondsPerTick * 1e9;
  };
  return { loop, medianNanoseconds };
}

/** @param {Call} noop @param {Uint8Array[]} inputs @param {number} wordCount The size of a histogram. */
export async function makeBoundaryTimer(noop, inputs, wordCount) {
  const empty = await ownLoop("empty", noop, inputs, wordCount);
  const clock = await ownLoop("clock", () => 0, inputs, wordCount);
  return {
    /** @param {number} calls How many the turn has made. */
    async measure(calls) {
      if (calls === 0) return;
      const count = Math.max(Math.min(calls, fewestEmptyCalls), Math.floor(calls / callsPerEmptyCall));
      for (const { loop } of [empty, clock]) await loop.run(loop.calls + count, Infinity);
      if (empty.loop.failedCalls > 0) throw new Fatal(`ended when its \`noop\` ${empty.loop.firstFailure}`);
    },
    figures: () => ({ empty_call_ns: empty.medianNanoseconds(), clock_ns: clock.medianNanoseconds() }),
  };
}
