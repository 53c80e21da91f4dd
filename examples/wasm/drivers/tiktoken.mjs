// A tokenizer, through tiktoken's own wasm-bindgen glue. Each call makes an encoder and encodes a text. With
// `free: false` the encoders are kept and never freed.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

// Not all ASCII, so that the glue has to grow its copy and shrink it again.
const text = "A façade in Zürich costs 20 € a day, and the soak runs all night. ".repeat(8);
// One token for each byte.
const ranks = Array.from({ length: 256 }, (_, byte) => `${Buffer.of(byte).toString("base64")} ${byte}`).join(
  "\n",
);

/** @param {{build: string, params: Record<string, string>}} host */
export async function setup({ build, params }) {
  const { init, Tiktoken } = createRequire(build)("./init.cjs");
  await init((/** @type {WebAssembly.Imports} */ imports) =>
    WebAssembly.instantiate(readFileSync(build), imports),
  );
  // wasm-bindgen frees an object some time after it is collected, so a leak also needs a reference to stay.
  /** @type {unknown[]} */
  const kept = [];
  const frees = params.free !== "false";
  return {
    call() {
      const encoder = new Tiktoken(ranks, {}, "[^ ]+| ");
      const tokens = encoder.encode_ordinary(text);
      if (frees) encoder.free();
      else kept.push(encoder);
      if (tokens.length !== Buffer.byteLength(text))
        throw new Error(`the text came out as ${tokens.length} tokens`);
    },
  };
}
