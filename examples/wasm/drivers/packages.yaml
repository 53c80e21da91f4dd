# Two npm packages through their own glue. The workloads that never free must fail, and the others pass.
duration: 40s
workloads:
  - name: sql-freed
    wasm: &sql
      builds: {sql.js: node_modules/sql.js/dist/sql-wasm.wasm}
      driver: sql.mjs
  - {name: sql-never-freed, wasm: *sql, params: {free: false}}
  - name: tiktoken-freed
    wasm: &tiktoken
      builds: {tiktoken: node_modules/tiktoken/lite/tiktoken_bg.wasm}
      driver: tiktoken.mjs
  - {name: tiktoken-never-freed, wasm: *tiktoken, params: {free: false}}
