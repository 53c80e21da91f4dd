// Puts the state of the process into the protocol's samples and checkpoints.

import { countsIn, quantile } from "./histogram.mjs";
import { order } from "./order.mjs";
import { send, shapes, Struct } from "./protocol.mjs";

/** @import { CallLoop } from "./call_loop.mjs" */
/** @import { HeapCounts } from "./heap_counts.mjs" */
/** @import { LinearMemory } from "./linear_memory.mjs" */

export class Sampler {
  runningMilliseconds = 0;
  lastSampledCall = -1;

  #loop;
  #words;
  #memory;
  #heap;
  #usageAtStart = process.resourceUsage();
  #countsBefore;
  /** @type {Record<string, number | undefined>} */
  #recentTimes = {};

  /**
   * @param {CallLoop} loop @param {Uint32Array} latencyWords @param {LinearMemory} memory
   * @param {HeapCounts | undefined} heap
   */
  constructor(loop, latencyWords, memory, heap) {
    this.#loop = loop;
    this.#words = latencyWords;
    this.#memory = memory;
    this.#heap = heap;
    this.#countsBefore = countsIn(latencyWords);
  }

  turnDone() {
    const done = new Struct("TurnDone").set({ ...this.#reading(), reached_call: this.#loop.calls });
    this.#heap?.writeSizes(done.member("sizes"));
    return done;
  }

  sendSample() {
    const sample = new Struct("Sample").set({
      ...this.#reading(),
      ...(order.role === "twin" ? {} : this.#times()),
      // All of linear memory is the module's to hand out, and none of it is the harness's.
      held_bytes: this.#memory.bytes,
      harness_bytes: 0,
      touched_bytes: order.role === "young" ? undefined : this.#memory.touchedBytes(),
    });
    this.lastSampledCall = this.#loop.calls;
    send("sample", sample.bytes);
  }

  sendCheckpoint() {
    const head = new Struct("Checkpoint").set({
      calls: this.#loop.calls,
      // Node's own page faults say nothing of the module's warm-up.
      faults: (this.#memory.touchedBytes() ?? 0) / 4096,
      total_ticks: this.#loop.totalTicks(),
    });
    const parts = [head.bytes.subarray(0, shapes.Checkpoint.fields.buckets[0])];
    countsIn(this.#words).forEach((count, bucket) => {
      if (count > 0) parts.push(new Struct("BucketCount").set({ bucket, count }).bytes);
    });
    send("checkpoint", Buffer.concat(parts));
  }

  sendCounts() {
    send("counted", new Struct("Sample").set(this.#reading()).bytes);
  }

  #faults() {
    const usage = process.resourceUsage();
    return {
      minor_faults: usage.minorPageFault - this.#usageAtStart.minorPageFault,
      major_faults: usage.majorPageFault - this.#usageAtStart.majorPageFault,
    };
  }

  #reading() {
    const loop = this.#loop;
    return {
      calls: loop.calls,
      failed_calls: loop.failedCalls,
      skipped_calls: loop.skippedCalls,
      time_ns: process.hrtime.bigint(),
      running_ns: this.runningMilliseconds * 1e6,
      inputs_used: order.hasInputs ? loop.inputsUsed : undefined,
      ...this.#faults(),
      resident_bytes: this.#memory.bytes,
      peak_resident_bytes: this.#memory.peakBytes,
      node_resident_bytes: process.memoryUsage.rss(),
      ...this.#heap?.figures(),
    };
  }

  #times() {
    // A sample replaces an earlier one at the same call, and so must repeat its figures.
    if (this.#loop.calls !== this.lastSampledCall) {
      const counts = countsIn(this.#words);
      const recent = counts.map((count, bucket) => count - this.#countsBefore[bucket]);
      this.#countsBefore = counts;
      this.#recentTimes = {
        recent_p99_ticks: quantile(recent, 0.99),
        recent_slowest_ticks: quantile(recent, 1),
      };
    }
    const { user, system } = process.cpuUsage();
    return {
      total_call_ticks: this.#loop.totalTicks(),
      cpu_ns: (user + system) * 1000,
      ...this.#recentTimes,
    };
  }
}
