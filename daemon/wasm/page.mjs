// The shared page of base/shared_page.hpp. Node cannot map it, so a copy is written out every few milliseconds.

import { readSync, writeSync } from "node:fs";
import { descriptors, shapes, Struct } from "./protocol.mjs";

/** @import { CallLoop } from "./call_loop.mjs" */

export class Page {
  #header = new Struct("PageHeader");
  #thread = new Struct("ThreadPage");
  #latency = this.#thread.member("latency");
  #failureIsWritten = false;

  /** The histogram's 64-bit counters, each as its low half and its high half. */
  latencyWords = new Uint32Array(this.#latency.buffer, this.#latency.byteOffset, this.#latency.length / 4);

  haltedTurn() {
    readSync(descriptors.page, this.#header.bytes, 0, this.#header.bytes.length, 0);
    return this.#header.get("halted_turn");
  }

  /** @param {CallLoop} loop @param {boolean} calling Whether `calls` is expected to advance. */
  publish(loop, calling) {
    // A reader that sees a failed call must find its text.
    if (loop.failedCalls > 0 && !this.#failureIsWritten) {
      const text = this.#thread.member("first_failure");
      text.write(loop.firstFailure, 0, text.length - 1);
      this.#thread.set({ first_failed_call: loop.firstFailedCall });
      this.#write();
      this.#failureIsWritten = true;
    }
    this.#thread.set({
      calling: Number(calling),
      calls: loop.calls,
      total_ticks: loop.totalTicks(),
      skipped_calls: loop.skippedCalls,
      failed_calls: loop.failedCalls,
    });
    this.#write();
  }

  #write() {
    const { bytes } = this.#thread;
    writeSync(descriptors.page, bytes, 0, bytes.length, shapes.PageHeader.bytes);
  }
}
