// The worker's side of base/protocol.hpp. Every offset comes from the supervisor.

import { readSync, writeSync } from "node:fs";
import { order } from "./order.mjs";

export const { descriptors, orders, shapes } = order.layout;

/** The bytes of one C++ struct, with its members by name. */
export class Struct {
  /** @param {string} type @param {Buffer} [bytes] As constructed, if not given. */
  constructor(type, bytes) {
    this.type = type;
    this.bytes = bytes ?? Buffer.alloc(shapes[type].bytes);
    if (!bytes) this.bytes.write(shapes[type].blank, "hex");
  }

  /** @param {string} name @returns {[number, number]} The member's offset and size. */
  place(name) {
    const place = shapes[this.type].fields[name];
    if (!place) throw new Error(`${this.type} has no member ${name}`);
    return place;
  }

  /** @param {string} name @returns {Buffer} The member's own bytes, not a copy. */
  member(name) {
    const [offset, size] = this.place(name);
    return this.bytes.subarray(offset, offset + size);
  }

  /** @param {string} name */
  get(name) {
    const [offset, size] = this.place(name);
    return size === 8 ? Number(this.bytes.readBigInt64LE(offset)) : this.bytes.readUIntLE(offset, size);
  }

  /** @param {Record<string, number | bigint | undefined>} values An undefined one is left as it is. */
  set(values) {
    for (const [name, value] of Object.entries(values)) {
      const [offset, size] = this.place(name);
      if (value === undefined) continue;
      const whole = typeof value === "bigint" ? value : BigInt(Math.round(value));
      if (size === 8) this.bytes.writeBigUInt64LE(BigInt.asUintN(64, whole), offset);
      else this.bytes.writeUIntLE(Number(whole), offset, size);
    }
    return this;
  }
}

/**
 * Moves all of `bytes` through a pipe. If its other end is closed, the supervisor is gone.
 * @param {(descriptor: number, bytes: Buffer) => number} move @param {number} descriptor @param {Buffer} bytes
 */
function transfer(move, descriptor, bytes) {
  for (let done = 0; done < bytes.length;) {
    try {
      const moved = move(descriptor, bytes.subarray(done));
      if (moved === 0) process.exit(1);
      done += moved;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EINTR") process.exit(1);
    }
  }
}

export function receiveCommand() {
  const command = new Struct("Command");
  transfer(readSync, descriptors.commands, command.bytes);
  return command;
}

/** @param {string} kind @param {Buffer | string} payload */
export function send(kind, payload) {
  const bytes = typeof payload === "string" ? Buffer.from(payload.slice(0, 4000)) : payload;
  if (!(kind in order.layout.replies)) throw new Error(`there is no reply ${kind}`);
  const header = new Struct("ReplyHeader").set({ kind: order.layout.replies[kind], bytes: bytes.length });
  transfer(writeSync, descriptors.replies, Buffer.concat([header.bytes, bytes]));
}

/** A reason why the workload cannot run, in words for its user. */
export class Refusal extends Error {}

const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  Atomics.wait(neverSignalled, 0, 0, milliseconds);
}
