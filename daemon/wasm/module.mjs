// A module that exports heapsoak's interface, and so needs no driver.

import { readFileSync } from "node:fs";
import { instantiateApart } from "./engine.mjs";
import { Fatal } from "./failures.mjs";
import { importsFor } from "./imports.mjs";
import { build, order, params } from "./order.mjs";
import { addressOf, pointerMaker } from "./pointers.mjs";
import { Refusal } from "./protocol.mjs";

/** @import { Call } from "./call_loop.mjs" */
/** @import { Engine } from "./engine.mjs" */
/** @import { Subject } from "./cell.mjs" */
/** @import { Pointer } from "./pointers.mjs" */
/** @typedef {Record<string, (...values: Pointer[]) => number> & {memory: WebAssembly.Memory}} Exports */
/** @typedef {{exports: Exports, state: Pointer, asPointer: (value: number) => Pointer}} Started */

const paramsDoNotFit = -(2 ** 31);

const { Instance, Module } = WebAssembly;

/** (func (export "f") (param TYPE TYPE TYPE) (result i32) i32.const 0) @param {string} type Its code. */
function emptyFunctionOf(type) {
  const code = `0061736d010000000108016003${type.repeat(3)}017f03020100070501016600000a0601040041000b`;
  return /** @type {Exports} */ (new Instance(new Module(Buffer.from(code, "hex"))).exports).f;
}

/** @param {Engine} engine */
export function compileBuild(engine) {
  try {
    return engine.compile(readFileSync(build));
  } catch (error) {
    if (!(error instanceof WebAssembly.CompileError)) throw error;
    throw new Refusal(`it is not valid WebAssembly: ${error.message.replace("WebAssembly.Module(): ", "")}`);
  }
}

/** @param {WebAssembly.Module} module */
function checkExports(module) {
  const exports = WebAssembly.Module.exports(module);
  /** @param {string} name @param {string} kind @param {string} hint */
  const need = (name, kind, hint) => {
    if (!exports.some((each) => each.name === name && each.kind === kind)) {
      throw new Refusal(`it does not export the ${kind} \`${name}\`${hint}`);
    }
  };
  need("heapsoak_call", "function", "; link with --export=heapsoak_call, or include <heapsoak/workload.h>");
  need("memory", "memory", "");
  if (order.takesInputs) need("heapsoak_input", "function", ", which a workload with `inputs` needs");
}

/**
 * Runs a heapsoak_init that was built without the header, whose heapsoak_start would make its arguments. They
 * are lent the first KiB of memory, where no toolchain's heap or data lies.
 * @param {Exports} exports @returns {[status: number, state: number]}
 */
function initWithLentHost(exports) {
  const [state, host, table, room] = [8, 16, 64, 1024];
  const lent = Buffer.alloc(room);
  lent.writeUInt32LE(32, host);
  lent.writeBigUInt64LE(BigInt(order.seed), host + 8);
  [0, 1, table, params.length].forEach((value, index) => lent.writeUInt32LE(value, host + 16 + 4 * index));
  let next = table + 8 * params.length;
  for (const [index, text] of params.flat().entries()) {
    if (next + Buffer.byteLength(text) >= room)
      throw new Refusal("its `params` are too long for a module built without <heapsoak/workload.h>");
    lent.writeUInt32LE(next, table + 4 * index);
    next += lent.write(text, next) + 1;
  }
  const low = () => Buffer.from(exports.memory.buffer, 0, next);
  const saved = Buffer.from(low());
  lent.copy(low());
  const status = exports.heapsoak_init(host, state);
  const pointer = low().readInt32LE(state);
  saved.copy(low());
  return [status, pointer];
}

/** @param {Exports} exports @param {Pointer} none A null pointer. @returns {[status: number, state: Pointer]} */
function init(exports, none) {
  (exports._initialize ?? exports.__wasm_call_ctors)?.();
  if (exports.heapsoak_start) return [exports.heapsoak_start(), exports.heapsoak_state()];
  if (!exports.heapsoak_init?.length) return [exports.heapsoak_init?.(), none];
  if (typeof none === "bigint")
    throw new Refusal(
      "with 64-bit memory, a heapsoak_init that takes arguments must be built with <heapsoak/workload.h>",
    );
  return initWithLentHost(exports);
}

/**
 * Makes an instance and sets it up.
 * @param {WebAssembly.Module} module @param {WebAssembly.Imports} more
 * @param {(imports: WebAssembly.Imports) => WebAssembly.Instance} instantiate
 * @returns {Started}
 */
export function start(module, more, instantiate) {
  /** @type {Exports | undefined} */
  let exports = undefined;
  const view = () => {
    if (!exports) throw new Fatal("used an import that needs its memory from a start function");
    return Buffer.from(exports.memory.buffer);
  };
  try {
    exports = /** @type {Exports} */ (instantiate(importsFor(module, view, more)).exports);
  } catch (error) {
    throw error instanceof WebAssembly.LinkError ? new Refusal(error.message) : error;
  }
  const asPointer = pointerMaker(module);
  const [status, state] = init(exports, asPointer(0));
  if (status === paramsDoNotFit) throw new Refusal("its `params` need a larger HEAPSOAK_PARAM_BYTES");
  if (status) throw new Refusal(`heapsoak_init returned ${status}`);
  return { exports, state, asPointer };
}

/**
 * Copies each input into the module's buffer, and hands that to `target`.
 * @param {Started} started @param {Exports[string]} target @returns {Call}
 */
function withInput({ exports, state, asPointer }, target) {
  const { memory, heapsoak_input: bufferFor } = exports;
  let view = new Uint8Array(memory.buffer);
  return (given) => {
    const input = /** @type {Uint8Array} */ (given);
    const size = asPointer(input.length);
    const buffer = bufferFor(size);
    const at = addressOf(buffer);
    // Growth empties the old view.
    if (at + input.length >= view.length) {
      view = new Uint8Array(memory.buffer);
      if (at + input.length > view.length)
        throw new Error(`heapsoak_input(${input.length}) gave a buffer outside memory`);
    }
    if (at === 0 && input.length > 0) throw new Error(`heapsoak_input(${input.length}) gave no buffer`);
    view.set(input, at);
    return target(state, buffer, size);
  };
}

/** @param {Started} started @returns {Subject} */
function subjectOf(started) {
  const { exports, state } = started;
  const none = started.asPointer(0);
  const emptyFunction = emptyFunctionOf(typeof none === "bigint" ? "7e" : "7f");
  const { heapsoak_call: call, heapsoak_checksum: checksum, heapsoak_fini: fini } = exports;
  return {
    call: order.hasInputs ? withInput(started, call) : () => call(state, none, none),
    noop: order.hasInputs ? withInput(started, emptyFunction) : () => emptyFunction(state, none, none),
    checksum: checksum && (() => checksum(state)),
    teardown: () => fini?.(state),
  };
}

/** @param {Engine} engine @returns {Subject} */
export function loadModule(engine) {
  const module = compileBuild(engine);
  importsFor(module, () => Buffer.alloc(0), {});
  checkExports(module);
  return {
    ...subjectOf(start(module, {}, (imports) => engine.instantiate(module, imports))),
    fresh() {
      let instantiateMilliseconds = 0;
      const started = start(module, {}, (imports) => {
        const { instance, milliseconds } = instantiateApart(module, imports);
        instantiateMilliseconds = milliseconds;
        return instance;
      });
      return { subject: subjectOf(started), instantiateMilliseconds };
    },
  };
}
