// Reads the counters that a counting build keeps in its own memory. workloads/wasm/count.c lays them out.

import { addressOf } from "./pointers.mjs";
import { Refusal } from "./protocol.mjs";

const slots = { allocations: 0, frees: 1, bytes: 2, liveBytes: 3, peakLiveBytes: 4, firstSizeClass: 5 };
const sizeClasses = 29;

export class HeapCounts {
  #memory;
  #address;
  #view;
  #atStart;
  #allocations;
  #bytes;
  #skippedAllocations = 0;
  #skippedBytes = 0;
  #mostPerCall = 0;

  /** Counts from now on. @param {WebAssembly.Exports[]} instances */
  constructor(instances) {
    const exports = instances.find((each) => typeof each.heapsoak_counts === "function");
    const memory = Object.values(exports ?? {}).find((item) => item instanceof WebAssembly.Memory);
    if (!exports || !memory) {
      throw new Refusal(
        "it does not export the function `heapsoak_counts`; a `counting` build links count.c, or wraps its allocator in the crate heapsoak",
      );
    }
    this.#memory = memory;
    this.#address = addressOf(/** @type {() => number | bigint} */ (exports.heapsoak_counts)());
    this.#view = new Uint32Array(0);
    this.#atStart = this.#readAll();
    this.#allocations = this.#atStart[slots.allocations];
    this.#bytes = this.#atStart[slots.bytes];
  }

  /** @param {boolean} skipped */
  afterCall(skipped) {
    const allocations = this.#read(slots.allocations) - this.#allocations;
    const bytes = this.#read(slots.bytes) - this.#bytes;
    this.#allocations += allocations;
    this.#bytes += bytes;
    if (skipped) {
      this.#skippedAllocations += allocations;
      this.#skippedBytes += bytes;
    } else {
      this.#mostPerCall = Math.max(this.#mostPerCall, allocations);
    }
  }

  /** By the names of a Sample's members. */
  figures() {
    return {
      allocations: this.#sinceStart(slots.allocations),
      frees: this.#sinceStart(slots.frees),
      allocated_bytes: this.#sinceStart(slots.bytes),
      skipped_allocations: this.#skippedAllocations,
      skipped_allocated_bytes: this.#skippedBytes,
      max_allocations_per_call: this.#mostPerCall,
      live_bytes: this.#read(slots.liveBytes),
      peak_live_bytes: this.#read(slots.peakLiveBytes),
    };
  }

  /** @param {Buffer} sizeCounts */
  writeSizes(sizeCounts) {
    if (sizeCounts.length !== 8 * sizeClasses) throw new Error("SizeCounts is not what counting builds keep");
    for (let index = 0; index < sizeClasses; index++) {
      sizeCounts.writeBigUInt64LE(BigInt(this.#sinceStart(slots.firstSizeClass + index)), 8 * index);
    }
  }

  #readAll() {
    return Array.from({ length: slots.firstSizeClass + sizeClasses }, (_, slot) => this.#read(slot));
  }

  /** @param {number} slot */
  #sinceStart(slot) {
    return this.#read(slot) - this.#atStart[slot];
  }

  /** @param {number} slot */
  #read(slot) {
    // Growth empties the old view.
    if (this.#view.length === 0) {
      this.#view = new Uint32Array(
        this.#memory.buffer,
        this.#address,
        2 * (slots.firstSizeClass + sizeClasses),
      );
    }
    return this.#view[2 * slot] + this.#view[2 * slot + 1] * 2 ** 32;
  }
}
