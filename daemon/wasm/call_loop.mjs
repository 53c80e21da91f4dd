// Makes and times calls. One call's end is the next one's start, so each costs one reading of the clock.

import { performance } from "node:perf_hooks";
import { describeThrown, isFatal } from "./failures.mjs";
import { countIn } from "./histogram.mjs";

/** @typedef {(input?: Uint8Array) => unknown} Call */

const skipStatus = -1;
const allBooked = Symbol("all booked");

/** @param {unknown} value @returns {value is PromiseLike<unknown>} */
function isPromise(value) {
  return typeof (/** @type {{then?: unknown} | null} */ (value)?.then) === "function";
}

export class CallLoop {
  calls = 0;
  skippedCalls = 0;
  failedCalls = 0;
  firstFailedCall = 0;
  firstFailure = "";
  inputsUsed = 0;
  /** @type {((skipped: boolean) => void) | undefined} If it is set, calls are counted and not timed. */
  afterCall = undefined;

  #call;
  #inputs;
  #used;
  #words;
  #ticksPerMillisecond;
  #unbookedTimes = new Float64Array(2048);
  #nextInput = 0;
  #milliseconds = 0;
  #start = 0;

  /**
   * @param {Call} call @param {Uint8Array[]} inputs
   * @param {Uint32Array} latencyWords @param {number} secondsPerTick
   */
  constructor(call, inputs, latencyWords, secondsPerTick) {
    this.#call = call;
    this.#inputs = inputs.length > 0 ? inputs : [undefined];
    this.#used = new Uint8Array(this.#inputs.length);
    this.#words = latencyWords;
    this.#ticksPerMillisecond = 1e-3 / secondsPerTick;
  }

  totalTicks() {
    return this.#milliseconds * this.#ticksPerMillisecond;
  }

  /**
   * Makes at least one call. Throws what is fatal to the instance.
   * @param {number} untilCall @param {number} deadline In the time of performance.now().
   */
  async run(untilCall, deadline) {
    do {
      let status;
      try {
        const pending = this.#runUntilPromise(untilCall, deadline);
        if (!pending) continue;
        status = await pending;
      } catch (error) {
        if (isFatal(error)) throw error;
        this.#fail(`threw: ${describeThrown(error)}`);
      }
      this.#book(performance.now() - this.#start, this.#isSkip(status));
    } while (this.calls < untilCall && performance.now() < deadline);
  }

  /** @param {number} untilCall @param {number} deadline */
  #runUntilPromise(untilCall, deadline) {
    const call = this.#call;
    this.#start = performance.now();
    for (;;) {
      const isRoutine = this.afterCall === undefined && this.inputsUsed === this.#inputs.length;
      const status = isRoutine ? this.#runRoutine(untilCall, deadline) : call(this.#inputs[this.#nextInput]);
      if (status === allBooked) return undefined;
      const end = performance.now();
      const unusual = status !== 0 && status !== undefined;
      if (unusual && isPromise(status)) return status;
      this.#book(end - this.#start, unusual && this.#isSkip(status));
      if (this.calls >= untilCall || end >= deadline) return undefined;
      this.#start = end;
    }
  }

  /**
   * Nearly all calls are made here, with the least between them. It stops early at a call that gives anything
   * but success, and returns that to be booked.
   * @param {number} untilCall @param {number} deadline
   */
  #runRoutine(untilCall, deadline) {
    const call = this.#call;
    const inputs = this.#inputs;
    const times = this.#unbookedTimes;
    let count = 0;
    let next = this.#nextInput;
    let start = this.#start;
    try {
      do {
        const status = call(inputs[next]);
        if (status !== 0 && status !== undefined) return status;
        const end = performance.now();
        times[count++] = end - start;
        if (++next === inputs.length) next = 0;
        start = end;
      } while (++this.calls < untilCall && start < deadline && count < times.length);
      return allBooked;
    } finally {
      if (count > 0) {
        const stopped = performance.now();
        for (let index = 0; index < count; index++) this.#bookTime(times[index]);
        // The call that is left to be booked must not pay for that.
        this.#start = start + (performance.now() - stopped);
        this.#nextInput = next;
      }
    }
  }

  /** Books a failed status too. @param {unknown} status */
  #isSkip(status) {
    if (typeof status !== "number" || status === 0) return false;
    if (status !== skipStatus) this.#fail(`returned ${status}${status < 0 ? ", a reserved value" : ""}`);
    return status === skipStatus;
  }

  /** @param {string} text */
  #fail(text) {
    if (this.failedCalls++ > 0) return;
    this.firstFailure = text;
    this.firstFailedCall = this.calls + 1;
  }

  /** @param {number} milliseconds */
  #bookTime(milliseconds) {
    countIn(this.#words, milliseconds * this.#ticksPerMillisecond);
    this.#milliseconds += milliseconds;
  }

  /** @param {number} milliseconds @param {boolean} skipped */
  #book(milliseconds, skipped) {
    if (skipped) {
      this.skippedCalls++;
    } else if (this.#used[this.#nextInput] === 0) {
      this.#used[this.#nextInput] = 1;
      this.inputsUsed++;
    }
    if (this.afterCall !== undefined) {
      this.afterCall(skipped);
    } else if (!skipped) {
      this.#bookTime(milliseconds);
    }
    if (++this.#nextInput === this.#inputs.length) this.#nextInput = 0;
    this.calls++;
  }
}
