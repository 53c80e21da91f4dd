# What the boundary costs: the same work, crossing it in four ways.
duration: 30s
workloads:
  - name: buffers-per-record
    wasm: &scale
      builds: {dlmalloc: scale.wasm}
      counting: scale-counting.wasm
      driver: drive.mjs
    params: {way: buffers-per-record}
  - {name: reused-buffers, wasm: *scale, params: {way: reused-buffers}, variant_of: buffers-per-record}
  - {name: batch, wasm: *scale, params: {way: batch}, variant_of: buffers-per-record}
  - {name: kept-inside, wasm: *scale, params: {way: kept-inside}, variant_of: buffers-per-record}
