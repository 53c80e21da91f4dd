# A thread pool that serves one request at a time. Each request needs 32 MiB for a moment and leaves one
# small block behind. An allocator with a heap for each thread ends up holding that peak 16 times.
# Report: https://github.com/microsoft/mimalloc/issues/351
calls: 64
memory_limit: 1GiB
allocators:
  - glibc
  - {name: glibc-2-arenas, base: glibc, env: {MALLOC_ARENA_MAX: 2}}
  - jemalloc
  - {name: jemalloc-1-arena, base: jemalloc, env: {MALLOC_CONF: "narenas:1"}}
  - mimalloc
  # Newer versions call it MIMALLOC_PURGE_DELAY.
  - {name: mimalloc-no-delay, base: mimalloc, env: {MIMALLOC_DECOMMIT_DELAY: 0}}
  - tcmalloc
  - tbb
workloads:
  - name: arena-per-thread
    schedule: free # these allocators give memory back by the clock, so a cell must not wait for turns
    pattern:
      pools:
        scratch: {count: 32_768, size: 256..1792, prefill: false}
        kept: {count: 16, size: 2KiB, prefill: false}
      threads:
        handlers: {count: 16}
      steps:
        - thread: handlers
          steps:
            - fill: scratch
            - {alloc: kept, pick: oldest}
            - {free: scratch, pick: all}
