// What a module may import: heapsoak's own functions, and a WASI with a log, clocks and seeded random
// bytes, but no files or sockets.

import { createHash } from "node:crypto";
import { writeSync } from "node:fs";
import { Fatal } from "./failures.mjs";
import { order, params } from "./order.mjs";
import { addressOf, pointerMaker } from "./pointers.mjs";
import { Refusal } from "./protocol.mjs";

/** @import { Pointer } from "./pointers.mjs" */
/** @typedef {() => Buffer} MemoryView */

const errno = { success: 0, badDescriptor: 8, notImplemented: 52, cannotSeek: 70 };
const characterDevice = 2;

const wasiOnDescriptors = `fd_advise fd_allocate fd_close fd_datasync fd_fdstat_set_flags fd_fdstat_set_rights
  fd_filestat_get fd_filestat_set_size fd_filestat_set_times fd_pread fd_prestat_dir_name fd_prestat_get fd_pwrite
  fd_read fd_readdir fd_renumber fd_sync fd_tell path_create_directory path_filestat_get path_filestat_set_times
  path_link path_open path_readlink path_remove_directory path_rename path_symlink path_unlink_file sock_accept
  sock_recv sock_send sock_shutdown`.split(/\s+/);

/** @param {number} descriptor */
const isLog = (descriptor) => descriptor === 1 || descriptor === 2;

/** @param {MemoryView} view */
function wasi(view) {
  /** A size is as wide as a pointer. @param {Pointer} at @param {number} size */
  const writeSize = (at, size) =>
    typeof at === "bigint"
      ? view().writeBigUInt64LE(BigInt(size), Number(at))
      : view().writeUInt32LE(size, at >>> 0);
  /** @param {Pointer} count @param {Pointer} bytes */
  const none = (count, bytes) => {
    for (const at of [count, bytes]) writeSize(at, 0);
    return errno.success;
  };
  /** @param {Pointer} at @param {bigint} value */
  const answer = (at, value) => {
    view().writeBigUInt64LE(value, addressOf(at));
    return errno.success;
  };
  let draws = 0;
  return {
    ...Object.fromEntries(wasiOnDescriptors.map((name) => [name, () => errno.badDescriptor])),
    args_get: () => errno.success,
    args_sizes_get: none,
    environ_get: () => errno.success,
    environ_sizes_get: none,
    fd_seek: () => errno.cannotSeek,
    poll_oneoff: () => errno.notImplemented,
    proc_raise: () => errno.notImplemented,
    sched_yield: () => errno.success,
    /** @param {number} _ @param {Pointer} at */
    clock_res_get: (_, at) => answer(at, 1n),
    /** @param {number} clock @param {bigint} _ @param {Pointer} at */
    clock_time_get: (clock, _, at) =>
      answer(at, clock === 0 ? BigInt(Date.now()) * 1000000n : process.hrtime.bigint()),
    /** A terminal, so that the C library writes whole lines at once. @param {number} descriptor @param {Pointer} at */
    fd_fdstat_get(descriptor, at) {
      if (!isLog(descriptor)) return errno.badDescriptor;
      view().fill(0, addressOf(at), addressOf(at) + 24)[addressOf(at)] = characterDevice;
      return errno.success;
    },
    /** @param {number} descriptor @param {Pointer} spans @param {Pointer} count @param {Pointer} written */
    fd_write(descriptor, spans, count, written) {
      if (!isLog(descriptor)) return errno.badDescriptor;
      const memory = view();
      const width = typeof spans === "bigint" ? 8 : 4;
      const parts = Array.from({ length: addressOf(count) }, (_, index) => {
        const [start, size] = [0, 1].map((field) =>
          memory.readUIntLE(addressOf(spans) + width * (2 * index + field), Math.min(width, 6)),
        );
        return memory.subarray(start, start + size);
      });
      writeSize(written, writeSync(descriptor, Buffer.concat(parts)));
      return errno.success;
    },
    /** @param {number} status */
    proc_exit(status) {
      throw new Fatal(`exited with status ${status}`);
    },
    /** @param {Pointer} at @param {Pointer} size */
    random_get(at, size) {
      const bytes = createHash("shake128", { outputLength: addressOf(size) })
        .update(`${order.seed} ${draws++}`)
        .digest();
      view().set(bytes, addressOf(at));
      return errno.success;
    },
  };
}

/** @param {MemoryView} view @param {(value: number) => Pointer} asSize */
function heapsoak(view, asSize) {
  /** @param {0 | 1} part @returns {(index: Pointer, buffer: Pointer, capacity: Pointer) => Pointer} */
  const copier = (part) => (index, buffer, capacity) => {
    const param = params[addressOf(index)];
    if (!param) return asSize(-1);
    const text = Buffer.from(param[part]);
    view().set(text.subarray(0, addressOf(capacity)), addressOf(buffer));
    return asSize(text.length);
  };
  return {
    seed: () => BigInt(order.seed),
    arena_size: () => asSize(Math.min(order.arenaBytes, 2 ** 31 - 2 ** 16)),
    param_count: () => asSize(params.length),
    param_name: copier(0),
    param_value: copier(1),
    /** @param {Pointer} at @param {Pointer} size */
    log: (at, size) => console.error(view().toString("utf8", addressOf(at), addressOf(at) + addressOf(size))),
  };
}

/**
 * Refuses a module that needs anything else.
 * @param {WebAssembly.Module} module @param {MemoryView} view @param {WebAssembly.Imports} more From a driver.
 */
export function importsFor(module, view, more) {
  /** @type {WebAssembly.Imports} */
  const imports = {
    heapsoak: heapsoak(view, pointerMaker(module)),
    wasi_snapshot_preview1: wasi(view),
    env: { emscripten_notify_memory_growth() {} },
  };
  for (const [name, items] of Object.entries(more)) imports[name] = { ...imports[name], ...items };
  const unknown = WebAssembly.Module.imports(module)
    .filter((each) => !Object.hasOwn(imports[each.module] ?? {}, each.name))
    .map((each) => `${each.module}.${each.name}`);
  if (unknown.length === 0) return imports;
  const names =
    unknown.slice(0, 8).join(", ") + (unknown.length > 8 ? ` and ${unknown.length - 8} more` : "");
  throw new Refusal(
    `it imports ${names}, which heapsoak does not provide; a module that has its own JavaScript glue needs a \`driver\``,
  );
}
