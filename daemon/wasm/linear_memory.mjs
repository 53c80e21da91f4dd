// The size and the growth of every linear memory that the workload uses.

import { touchedBytesOf } from "./touched_pages.mjs";

/** @typedef {{bytes: number}} Size */

export class LinearMemory {
  bytes = 0;
  peakBytes = 0;
  initialBytes = 0;
  growthSteps = 0;
  growthMilliseconds = 0;
  /** Called after `bytes` has risen. */
  onRise = () => {};

  /** @type {Set<Size>} A memory counts until it is collected. */
  #sizes = new Set();
  /** @type {WeakMap<WebAssembly.Memory, Size>} */
  #sizeOf = new WeakMap();
  /** @type {FinalizationRegistry<Size>} */
  #collected = new FinalizationRegistry((size) => {
    this.#sizes.delete(size);
    this.bytes -= size.bytes;
  });
  /** @type {WebAssembly.Memory[]} */
  #lasting = [];

  constructor() {
    const { grow } = WebAssembly.Memory.prototype;
    const self = this;
    /** @param {number} pages */
    WebAssembly.Memory.prototype.grow = function (pages) {
      const start = performance.now();
      const before = grow.call(this, pages);
      if (pages > 0 && self.#sizeOf.has(this)) {
        self.growthMilliseconds += performance.now() - start;
        self.growthSteps++;
        self.#measure(this);
      }
      return before;
    };
  }

  /**
   * One that a call makes is not held on to, even weakly: looking at it would keep it from being collected.
   * @param {WebAssembly.Memory} memory @param {boolean} lasts
   */
  add(memory, lasts) {
    if (this.#sizeOf.has(memory)) return;
    const size = { bytes: 0 };
    this.#sizes.add(size);
    this.#sizeOf.set(memory, size);
    this.#collected.register(memory, size);
    if (lasts) {
      this.#lasting.push(memory);
      this.initialBytes += memory.buffer.byteLength;
    }
    this.#measure(memory);
  }

  /** Finds growth that did not go through `grow`. */
  look() {
    for (const memory of this.#lasting) this.#measure(memory);
  }

  /** The part that is resident. */
  touchedBytes() {
    return touchedBytesOf([...this.#sizes].map(({ bytes }) => bytes).filter((bytes) => bytes > 0));
  }

  /** @param {WebAssembly.Memory} memory */
  #measure(memory) {
    const size = /** @type {Size} */ (this.#sizeOf.get(memory));
    const rise = memory.buffer.byteLength - size.bytes;
    if (rise === 0) return;
    size.bytes += rise;
    this.bytes += rise;
    this.peakBytes = Math.max(this.peakBytes, this.bytes);
    this.onRise();
  }
}
