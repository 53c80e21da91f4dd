// Stands in front of the WebAssembly API, so that a package's own glue is measured as it is.

import { gzipSync } from "node:zlib";
import { connectGrows, patchGrows } from "./grow_patch.mjs";
import { noteWidth } from "./pointers.mjs";
import { LinearMemory } from "./linear_memory.mjs";

const real = { Module: WebAssembly.Module, Instance: WebAssembly.Instance };

/** @typedef {object | undefined} CompileOptions Such as `builtins`, which newer engines take. */

/** @param {BufferSource} source @param {CompileOptions} options @returns {WebAssembly.Module} */
const compileAsIs = (source, options) => Reflect.construct(real.Module, [source, options]);

/** Node reads CommonJS and HTTP with modules of its own, which are no part of the workload. */
function calledByNode() {
  const caller = new Error().stack
    ?.split("\n")
    .find((line, index) => index > 0 && !line.includes(import.meta.url));
  return /[ (]node:/.test(caller ?? "");
}

/** @param {BufferSource} source */
function copyOf(source) {
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
  if (source instanceof ArrayBuffer) return new Uint8Array(source).slice();
  throw new TypeError("WebAssembly can only be compiled from a buffer");
}

export class Engine {
  memory = new LinearMemory();
  moduleBytes = 0;
  compileMilliseconds = 0;
  instantiateMilliseconds = 0;
  /** All the time spent in here, which is no part of the workload's own set-up. */
  overheadMilliseconds = 0;
  seesEveryGrow = true;
  /** @type {WebAssembly.Exports[]} Of each instance that was made during set-up. */
  exportsAtSetUp = [];
  /** @type {(exports: WebAssembly.Exports) => WebAssembly.Exports} */
  wrapExports = (exports) => exports;

  #settingUp = true;
  /** @type {Uint8Array[]} */
  #uncompressed = [];
  #gzipBytes = 0;
  #ours = new WeakSet();

  constructor() {
    /** @param {BufferSource} source @param {CompileOptions} options */
    const compile = (source, options) =>
      calledByNode() ? compileAsIs(source, options) : this.compile(source, options);
    /**
     * @param {BufferSource | WebAssembly.Module} source @param {WebAssembly.Imports} [imports]
     * @param {CompileOptions} [options]
     */
    const instantiate = async (source, imports, options) => {
      if (source instanceof real.Module) return this.instantiate(source, imports);
      const module = compile(/** @type {BufferSource} */ (source), options);
      return { module, instance: this.instantiate(module, imports) };
    };
    /** @param {Response | Promise<Response>} response @param {CompileOptions} options */
    const compileStreaming = async (response, options) =>
      this.compile(await (await response).arrayBuffer(), options);
    Object.assign(WebAssembly, {
      Module: new Proxy(real.Module, { construct: (_, [source, options]) => compile(source, options) }),
      Instance: new Proxy(real.Instance, {
        construct: (_, [module, imports]) => this.instantiate(module, imports),
      }),
      /** @param {BufferSource} source @param {CompileOptions} options */
      compile: async (source, options) => compile(source, options),
      instantiate,
      compileStreaming,
      /**
       * @param {Response | Promise<Response>} response @param {WebAssembly.Imports} [imports]
       * @param {CompileOptions} [options]
       */
      async instantiateStreaming(response, imports, options) {
        const module = await compileStreaming(response, options);
        return { module, instance: await instantiate(module, imports) };
      },
    });
  }

  /** What calls compile and instantiate from now on is part of their own time. */
  endSetUp() {
    this.#settingUp = false;
  }

  /** @param {BufferSource} source @param {CompileOptions} [options] */
  compile(source, options) {
    const began = performance.now();
    const bytes = copyOf(source);
    let module;
    try {
      module = this.#timedCompile(patchGrows(bytes), options);
    } catch {
      // If the fault is the module's own, the engine names it, at the offset that it has in the file.
      module = this.#timedCompile(bytes, options);
      this.seesEveryGrow = false;
    }
    this.#ours.add(module);
    noteWidth(module, bytes);
    if (this.#settingUp) {
      this.moduleBytes += bytes.length;
      this.#uncompressed.push(bytes);
    }
    this.overheadMilliseconds += performance.now() - began;
    return module;
  }

  /** @param {WebAssembly.Module} module @param {WebAssembly.Imports} [imports] */
  instantiate(module, imports) {
    if (!this.#ours.has(module)) return new real.Instance(module, imports);
    const began = performance.now();
    const { instance, milliseconds } = instantiateApart(module, imports, (exports) => {
      const imported = real.Module.imports(module).map((each) => imports?.[each.module][each.name]);
      for (const item of [...imported, ...Object.values(exports)]) {
        if (item instanceof WebAssembly.Memory) this.memory.add(item, this.#settingUp);
      }
    });
    Object.defineProperty(instance, "exports", { value: this.wrapExports(instance.exports) });
    if (this.#settingUp) {
      this.instantiateMilliseconds += milliseconds;
      this.exportsAtSetUp.push(instance.exports);
    }
    this.overheadMilliseconds += performance.now() - began;
    return instance;
  }

  gzipBytes() {
    for (const bytes of this.#uncompressed.splice(0)) this.#gzipBytes += gzipSync(bytes, { level: 9 }).length;
    return this.#gzipBytes;
  }

  /** @param {BufferSource} bytes @param {CompileOptions} options */
  #timedCompile(bytes, options) {
    const start = performance.now();
    const module = compileAsIs(bytes, options);
    if (this.#settingUp) this.compileMilliseconds += performance.now() - start;
    return module;
  }
}

/**
 * An instance that no figure of the cell includes, unless `beforeStart` sees to that.
 * @param {WebAssembly.Module} module @param {WebAssembly.Imports} [imports]
 * @param {(exports: WebAssembly.Exports) => void} [beforeStart]
 */
export function instantiateApart(module, imports, beforeStart) {
  const began = performance.now();
  const instance = new real.Instance(module, imports);
  const made = performance.now();
  const start = connectGrows(instance.exports);
  beforeStart?.(instance.exports);
  const resumed = performance.now();
  start?.();
  return { instance, milliseconds: made - began + (performance.now() - resumed) };
}
