# A seed with the keys that the shipped configs do not have.
duration: 1h30m
memory_limit: 2 GiB
listen: 127.0.0.1:0
trend: {min_growth: 5%, window: 2d}
allocators: [{name: mine, library: ./a.so, env: {A: 1}}]
workloads:
  - &first {name: a, module: a.so, inputs: [x], rate: 1_000, reload_every: 1s, budget: {p99: 2ms}, allow: {mine: [leak]}}
  - {<<: *first, name: b, threads: 3, tolerance: {time: 10%}}
  - {name: c, command: 'a "b c" {port}', load: [d], ready: {http: 'http://h:1/', timeout: 1s}, stop: {signal: INT, timeout: 1s}}
  - {name: d, trace: t, pace: 10x}
