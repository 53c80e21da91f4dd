// Counts what JavaScript asks of a module's allocator, by standing in front of the allocator's exports.

import { Refusal } from "./protocol.mjs";

/** @typedef {(...values: number[]) => unknown} Export */
/** @typedef {{frees: boolean, size?: (values: number[]) => number}} Role An allocation has a size. */

/** @type {Record<string, Role>} */
const roles = {
  malloc: { frees: false, size: (values) => values[0] },
  calloc: { frees: false, size: (values) => values[0] * values[1] },
  aligned_alloc: { frees: false, size: (values) => values[1] },
  realloc: { frees: true, size: (values) => values[1] },
  free: { frees: true },
  __wbindgen_malloc: { frees: false, size: (values) => values[0] },
  __wbindgen_realloc: { frees: true, size: (values) => values[2] },
  __wbindgen_free: { frees: true },
};

// Newer versions of wasm-bindgen number these three, and only their parameters tell them apart.
/** @type {Record<number, Role>} */
const bindgenByArity = { 2: roles.__wbindgen_malloc, 3: roles.__wbindgen_free, 4: roles.__wbindgen_realloc };

export class GlueCounter {
  /** False as long as no export is known to be an allocator's. */
  sees = false;
  allocations = 0;
  frees = 0;
  bytes = 0;

  #roles = new Map(Object.entries(roles));

  /** @param {Record<string, string>} exportNames By role, for a module whose names are minified. */
  name(exportNames) {
    for (const [role, name] of Object.entries(exportNames)) {
      if (!Object.hasOwn(roles, role)) {
        throw new Refusal(
          `allocatorExports has the key '${role}'; expected one of: ${Object.keys(roles).join(", ")}`,
        );
      }
      this.#roles.set(name, roles[role]);
    }
  }

  /** @param {WebAssembly.Exports} exports @returns {WebAssembly.Exports} */
  wrap(exports) {
    const wrapped = Object.entries(exports).map(([name, item]) => {
      if (typeof item !== "function") return [name, item];
      const numbered = /^__wbindgen_export_?\d*$/.test(name) ? bindgenByArity[item.length] : undefined;
      const role = this.#roles.get(name) ?? numbered;
      return [name, role ? this.#counted(/** @type {Export} */ (item), role) : item];
    });
    return Object.fromEntries(wrapped);
  }

  /** @param {Export} real @param {Role} role @returns {Export} */
  #counted(real, { frees, size }) {
    this.sees ||= size !== undefined;
    return (...values) => {
      const result = real(...values);
      if (size && result === undefined) return result;
      if (frees && values[0] !== 0) this.frees++;
      if (size && result !== 0) {
        this.allocations++;
        this.bytes += size(values) >>> 0;
      }
      return result;
    };
  }
}
