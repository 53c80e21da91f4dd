# The Cargo parser under two global allocators, with heap nodes and with a bumpalo arena.
duration: 1m
workloads:
  - name: rust-parser
    wasm: &parser
      builds: {default: rust-parser-default.wasm, slabs: rust-parser-slabs.wasm}
      counting: rust-parser-counting.wasm
  - {name: rust-parser-bumpalo, wasm: *parser, params: {variant: arena}, variant_of: rust-parser}
