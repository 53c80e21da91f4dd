// No engine tells its host of a memory.grow. So each one becomes a call through a table that is added to the
// module, and the host does the growing. Everything is appended, so no index that the module uses changes.

import { leb, magic, Reader, sectionsOf, Unreadable } from "./binary.mjs";

/** @import { Section } from "./binary.mjs" */

const ids = { type: 1, import: 2, table: 4, export: 7, start: 8, code: 10 };
const sectionOrder = [1, 2, 3, 4, 5, 13, 6, 7, 8, 9, 12, 10, 11];
const kinds = { function: 0, table: 1, memory: 2, global: 3, tag: 4 };
const codes = { callIndirect: 0x11, memoryGrow: 0x40, i32Const: 0x41 };
const growType = [0x60, 1, 0x7f, 1, 0x7f];
const tableOfOneFunction = [0x70, 1, 1, 1];
const added = { table: "heapsoak:grow", memory: "heapsoak:memory", start: "heapsoak:start" };

/** @param {...(Uint8Array | number[])} parts */
const joined = (...parts) =>
  Buffer.concat(parts.map((part) => (Array.isArray(part) ? Buffer.from(part) : part)));
/** @param {Uint8Array} bytes */
const sized = (bytes) => joined(leb(bytes.length), bytes);

/** @param {Section[]} sections */
function assemble(sections) {
  return Buffer.concat([Buffer.from(magic), ...sections.map(({ id, body }) => joined([id], sized(body)))]);
}

/**
 * Adds an item to a section, which is made if need be. Gives the number of items before it.
 * @param {Section[]} sections @param {number} id @param {Uint8Array | number[]} item
 */
function append(sections, id, item) {
  let section = sections.find((each) => each.id === id);
  if (!section) {
    section = { id, body: Uint8Array.of(0) };
    const next = sections.findIndex((each) => sectionOrder.indexOf(each.id) > sectionOrder.indexOf(id));
    sections.splice(next, 0, section);
  }
  const reader = new Reader(section.body);
  const count = reader.number();
  section.body = joined(leb(count + 1), section.body.subarray(reader.at), item);
  return count;
}

/** @param {Section | undefined} imports */
function importedTables(imports) {
  const reader = new Reader(imports?.body ?? Uint8Array.of(0));
  let tables = 0;
  reader.each(() => {
    reader.sized();
    reader.sized();
    const kind = reader.byte();
    if (kind === kinds.table) tables++;
    if (kind === kinds.table || kind === kinds.global) reader.type();
    const flags = reader.number();
    const hasLimits = kind === kinds.table || kind === kinds.memory;
    if (hasLimits || kind === kinds.tag) reader.number();
    if (hasLimits && flags & 1) reader.number();
  });
  return tables;
}

/** Gives `body` itself if it never grows memory. @param {Uint8Array} body @param {number[]} call */
function withGrowsReplaced(body, call) {
  if (!body.includes(codes.memoryGrow)) return body;
  const reader = new Reader(body);
  reader.each(() => [reader.number(), reader.type()]);
  const parts = [];
  let copied = 0;
  for (let start = reader.at; !reader.done; start = reader.at) {
    if (reader.instruction() !== codes.memoryGrow) continue;
    const growsFirstMemory = new Reader(body.subarray(start + 1)).number() === 0;
    if (!growsFirstMemory) throw new Unreadable();
    parts.push(body.subarray(copied, start), call);
    copied = reader.at;
  }
  return copied === 0 ? body : joined(...parts, body.subarray(copied));
}

/**
 * Gives `bytes` itself if the module never grows its memory. Throws Unreadable if that cannot be told.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
export function patchGrows(bytes) {
  const sections = sectionsOf(bytes);
  const find = (/** @type {number} */ id) => sections.find((each) => each.id === id);
  const [code, start] = [find(ids.code), find(ids.start)];
  if (!code) return bytes;
  const type = append(sections, ids.type, growType);
  const table = importedTables(find(ids.import)) + append(sections, ids.table, tableOfOneFunction);
  const call = [codes.i32Const, 0, codes.callIndirect, ...leb(type), ...leb(table)];

  const reader = new Reader(code.body);
  const count = reader.number();
  const bodies = Array.from({ length: count }, () => reader.sized());
  const patched = bodies.map((body) => withGrowsReplaced(body, call));
  if (patched.every((body, index) => body === bodies[index])) return bytes;
  code.body = Buffer.concat([Buffer.from(leb(count)), ...patched.map(sized)]);

  /** @param {string} name @param {number} kind @param {Uint8Array | number[]} index */
  const addExport = (name, kind, index) =>
    append(sections, ids.export, joined(sized(Buffer.from(name)), [kind], index));
  addExport(added.table, kinds.table, leb(table));
  addExport(added.memory, kinds.memory, [0]);
  // A start function must wait until the table is filled.
  if (start) addExport(added.start, kinds.function, start.body);
  return assemble(sections.filter((each) => each !== start));
}

// A table takes only a module's functions, so this one exports the function that it imports: "".""
const adapter = new WebAssembly.Module(
  assemble([
    { id: ids.type, body: joined([1], growType) },
    { id: ids.import, body: Uint8Array.of(1, 0, 0, kinds.function, 0) },
    { id: ids.export, body: Uint8Array.of(1, 0, kinds.function, 0) },
  ]),
);
const { Instance } = WebAssembly;

/**
 * Sends a patched instance's grows through its memory's `grow` method.
 * @param {WebAssembly.Exports} exports
 * @returns {(() => void) | undefined} Its start function, which has yet to run.
 */
export function connectGrows(exports) {
  const table = /** @type {WebAssembly.Table | undefined} */ (exports[added.table]);
  const memory = /** @type {WebAssembly.Memory} */ (exports[added.memory]);
  const grow = (/** @type {number} */ pages) => {
    try {
      return memory.grow(pages >>> 0);
    } catch (error) {
      if (error instanceof RangeError) return -1;
      throw error;
    }
  };
  table?.set(0, new Instance(adapter, { "": { "": grow } }).exports[""]);
  return /** @type {(() => void) | undefined} */ (exports[added.start]);
}
