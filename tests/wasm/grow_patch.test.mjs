// The rewriting of memory.grow, on modules that toolchains do not readily make, and on large real ones.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { Unreadable } from "../../daemon/wasm/binary.mjs";
import { connectGrows, patchGrows } from "../../daemon/wasm/grow_patch.mjs";
import { bucketOf, middleOf } from "../../daemon/wasm/histogram.mjs";
import { buildDir } from "../support/project.mjs";

const section = (id, ...body) => [id, body.length, ...body];
const growOnePage = [0x41, 1, 0x40, 0, 0x1a];

// One function, which is exported as "f", and a memory of one page that is exported as "m".
function moduleWith(code, { starts = false } = {}) {
  return Uint8Array.from([
    ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    ...section(1, 1, 0x60, 0, 0),
    ...section(3, 1, 0),
    ...section(5, 1, 0, 1),
    ...section(7, 2, 1, 0x66, 0, 0, 1, 0x6d, 2, 0),
    ...(starts ? section(8, 0) : []),
    ...section(10, 1, code.length + 2, 0, ...code, 0x0b),
  ]);
}

function instantiate(bytes) {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(patchGrows(bytes)));
  const grows = [];
  exports.m.grow = (pages) => {
    grows.push(pages);
    return WebAssembly.Memory.prototype.grow.call(exports.m, pages);
  };
  connectGrows(exports)?.();
  return { exports, grows };
}

test("each grow goes through the host, in a start function too", () => {
  const { exports, grows } = instantiate(moduleWith([...growOnePage, ...growOnePage], { starts: true }));
  assert.deepEqual(grows, [1, 1]);
  exports.f();
  assert.equal(grows.length, 4);
  assert.equal(exports.m.buffer.byteLength, 5 * 65536);
});

test("operands that look like a grow are left alone", () => {
  const lookalikes = [
    [0x02, 0x40, 0x00, 0x0b],
    [0x43, 0x40, 0, 0x40, 0, 0x1a],
    [0x41, 0x40, 0x00],
    [0xfd, 12, ...Array(8).fill([0x40, 0]).flat(), 0x1a],
  ];
  for (const code of lookalikes) {
    const bytes = moduleWith(code);
    assert.ok(WebAssembly.validate(bytes));
    assert.equal(patchGrows(bytes), bytes);
  }
});

test("an unknown instruction is not guessed at", () => {
  assert.throws(() => patchGrows(moduleWith([0xfb, 0, ...growOnePage])), Unreadable);
});

test("real modules stay valid", () => {
  for (const file of [
    "node_modules/tiktoken/tiktoken_bg.wasm",
    "rust-parser-default.wasm",
    "parser-wasi.wasm",
  ]) {
    const bytes = fs.readFileSync(path.join(buildDir, "wasm", file));
    const patched = patchGrows(bytes);
    assert.notEqual(patched, bytes, file);
    assert.ok(WebAssembly.validate(patched), file);
  }
});

test("a time lies within 1.6% of the middle of its bucket", () => {
  for (let ticks = 1; ticks < 2 ** 42; ticks = Math.ceil(ticks * 1.01))
    assert.ok(Math.abs(middleOf(bucketOf(ticks)) / ticks - 1) < 0.016, `${ticks}`);
});
