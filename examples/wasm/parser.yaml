# The built-in parser as WebAssembly: its allocators, its structural variants, and the same source natively.
# compute never allocates, and is the control. build.sh leaves out the lines of builds that it could not make.
duration: 3m
allocators: [glibc]
workloads:
  - name: parser
    wasm:
      builds:
        emmalloc: parser-emmalloc.wasm
        dlmalloc: parser-dlmalloc.wasm
        mimalloc: parser-mimalloc.wasm
        dlmalloc-64MiB: parser-dlmalloc-64MiB.wasm
        wasi-dlmalloc: parser-wasi.wasm
      counting: parser-counting.wasm
    params: {size: large}
  - name: parser-presized
    wasm: &on-dlmalloc
      builds: {dlmalloc: parser-dlmalloc.wasm}
      counting: parser-counting.wasm
    params: {size: large, variant: presized}
    variant_of: parser
  - {name: parser-reuse, wasm: *on-dlmalloc, params: {size: large, variant: reuse}, variant_of: parser}
  - {name: parser-indexed, wasm: *on-dlmalloc, params: {size: large, variant: indexed}, variant_of: parser}
  - {name: parser-arena, wasm: *on-dlmalloc, params: {size: large, variant: arena}, variant_of: parser}
  - {name: parser-native, builtin: parser, params: {size: large}, variant_of: parser}
  - name: compute
    wasm:
      builds: {dlmalloc: compute-dlmalloc.wasm}
      counting: compute-counting.wasm
    params: {rounds: 100}
  - {name: compute-native, builtin: compute, params: {rounds: 100}, variant_of: compute}
