// What an instance costs until its first call has returned.

import { order } from "./order.mjs";

/** @import { Subject } from "./cell.mjs" */
/** @typedef {{instantiate: number, setUp: number, firstCall?: number}} ColdCost In milliseconds. */

const wantedInstances = 5;
const affordableMilliseconds = 500;
// Half of what the supervisor allows Node over the memory limit.
const affordableExcessBytes = 256 * 2 ** 20;

export class ColdCosts {
  /** @param {ColdCost} own That of the instance that is soaked. */
  constructor(own) {
    this.own = own;
    this.all = [own];
  }

  /**
   * @param {NonNullable<Subject["fresh"]>} makeFresh @param {Uint8Array | undefined} firstInput
   * @param {number} bytesEach The most that one could take.
   */
  addFreshInstances(makeFresh, firstInput, bytesEach) {
    const each = this.own.instantiate + this.own.setUp + (this.own.firstCall ?? Infinity);
    while (this.all.length < wantedInstances && this.all.length * each < affordableMilliseconds) {
      if (process.memoryUsage.rss() + bytesEach > order.memoryLimit + affordableExcessBytes) return;
      const began = performance.now();
      const { subject, instantiateMilliseconds: instantiate } = makeFresh();
      const ready = performance.now();
      subject.call(firstInput);
      this.all.push({
        instantiate,
        setUp: ready - began - instantiate,
        firstCall: performance.now() - ready,
      });
      subject.teardown?.();
    }
  }

  figures() {
    const median = (/** @type {keyof ColdCost} */ name) => {
      const times = this.all.flatMap((cost) => cost[name] ?? []).sort((a, b) => a - b);
      return times.length > 0 ? 1e6 * times[(times.length - 1) >> 1] : undefined;
    };
    return {
      fresh_instances: this.all.length,
      instantiate_ns: median("instantiate"),
      set_up_ns: median("setUp"),
      first_call_ns: median("firstCall"),
    };
  }
}
