// A module with 64-bit memory takes and gives its pointers and sizes as BigInts.

import { setFlagsFromString } from "node:v8";
import { magic, Reader, sectionsOf } from "./binary.mjs";

/** @typedef {number | bigint} Pointer */

const memorySection = 5;
const wideFlag = 4;
const wideModules = new WeakSet();

// Before Node 24 such a memory needs a flag, which later versions no longer know.
if (!WebAssembly.validate(Uint8Array.of(...magic, memorySection, 3, 1, wideFlag, 0)))
  setFlagsFromString("--experimental-wasm-memory64");

/** @param {WebAssembly.Module} module @param {Uint8Array} bytes Those that it was compiled from. */
export function noteWidth(module, bytes) {
  const memories = new Reader(
    sectionsOf(bytes).find(({ id }) => id === memorySection)?.body ?? Uint8Array.of(0),
  );
  if (memories.number() > 0 && memories.byte() & wideFlag) wideModules.add(module);
}

/** Turns a number into a pointer or a size of this module. @param {WebAssembly.Module} module @returns {(value: number) => Pointer} */
export const pointerMaker = (module) => (wideModules.has(module) ? BigInt : Number);

/** @param {Pointer} pointer */
export const addressOf = (pointer) => (typeof pointer === "bigint" ? Number(pointer) : pointer >>> 0);
