// Steps through WebAssembly's binary format, far enough to tell where each instruction starts.

/** The module is damaged, or uses a feature whose encoding is not known here. */
export class Unreadable extends Error {}

/** @param {number} value @returns {number[]} As signed LEB128, which unsigned readers take too. */
export function leb(value) {
  return value < 0x40 ? [value] : [(value & 0x7f) | 0x80, ...leb(value >>> 7)];
}

/** @param {number} code @param {number} first @param {number} last */
const within = (code, first, last) => code >= first && code <= last;

export class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get done() {
    return this.at === this.bytes.length;
  }

  byte() {
    if (this.at >= this.bytes.length) throw new Unreadable();
    return this.bytes[this.at++];
  }

  /** Also steps over a signed or a 64-bit number, whose value is then of no use. */
  number() {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.byte();
      value += (byte & 0x7f) * scale;
    }
    return value;
  }

  /** @param {number} count */
  take(count) {
    if (this.at + count > this.bytes.length) throw new Unreadable();
    return this.bytes.subarray(this.at, (this.at += count));
  }

  /** Bytes that follow their length. */
  sized() {
    return this.take(this.number());
  }

  /** @param {() => unknown} readItem */
  each(readItem) {
    for (let left = this.number(); left > 0; left--) readItem();
  }

  /** A value's or a block's type. Typed references belong to the garbage collection proposal. */
  type() {
    if (within(this.bytes[this.at], 0x63, 0x64)) throw new Unreadable();
    this.number();
  }

  /** Steps over one instruction, and gives its first byte. */
  instruction() {
    const code = this.byte();
    if (within(code, 0x45, 0xc4) || plain.has(code)) return code;
    if (within(code, 0x20, 0x26) || within(code, 0x3f, 0x42) || withOneNumber.has(code)) this.number();
    else if (within(code, 0x28, 0x3e)) this.#address();
    else if (within(code, 0x02, 0x04) || code === 0x06) this.type();
    else if (code === 0x11 || code === 0x13) this.#numbers(2);
    else if (code === 0x0e) this.#numbers(this.number() + 1);
    else if (code === 0x1c) this.each(() => this.type());
    else if (code === 0x1f) this.#tryTable();
    else if (code === 0x43 || code === 0x44) this.take(code === 0x43 ? 4 : 8);
    else if (code === 0xfc) this.#bulk(this.number());
    else if (code === 0xfd) this.#vector(this.number());
    else if (code === 0xfe) this.#atomic(this.number());
    else throw new Unreadable();
    return code;
  }

  /** @param {number} count */
  #numbers(count) {
    while (count-- > 0) this.number();
  }

  #address() {
    const namesMemory = (this.number() & 0x40) !== 0;
    this.#numbers(namesMemory ? 2 : 1);
  }

  #tryTable() {
    this.type();
    this.each(() => this.#numbers(this.byte() < 2 ? 2 : 1));
  }

  /** @param {number} code */
  #bulk(code) {
    if (code > 17) throw new Unreadable();
    if (code >= 8) this.#numbers(code <= 14 && code % 2 === 0 ? 2 : 1);
  }

  /** @param {number} code */
  #vector(code) {
    if (code > 275) throw new Unreadable();
    if (code <= 11 || within(code, 84, 93)) this.#address();
    if (within(code, 21, 34) || within(code, 84, 91)) this.byte();
    if (within(code, 12, 13)) this.take(16);
  }

  /** @param {number} code */
  #atomic(code) {
    if (code === 3) this.byte();
    else if (code <= 2 || within(code, 0x10, 0x4e)) this.#address();
    else throw new Unreadable();
  }
}

// Control, drop, select and reference instructions, by what follows their first byte.
const plain = new Set([0x00, 0x01, 0x05, 0x0a, 0x0b, 0x0f, 0x19, 0x1a, 0x1b, 0xd1]);
const withOneNumber = new Set([0x07, 0x08, 0x09, 0x0c, 0x0d, 0x10, 0x12, 0x18, 0xd0, 0xd2]);

/** @typedef {{id: number, body: Uint8Array}} Section */

export const magic = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

/** @param {Uint8Array} bytes */
export function sectionsOf(bytes) {
  const reader = new Reader(bytes);
  if (!Buffer.from(magic).equals(reader.take(magic.length))) throw new Unreadable();
  /** @type {Section[]} */
  const sections = [];
  while (!reader.done) sections.push({ id: reader.byte(), body: reader.sized() });
  return sections;
}
