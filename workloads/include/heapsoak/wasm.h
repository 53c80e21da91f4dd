/* WebAssembly only; workload.h includes this. It makes a heapsoak_host inside the module's memory, from
 * imports, so that one source builds both ways. Every definition is weak, so many files may include it. */
#ifndef HEAPSOAK_WASM_H
#define HEAPSOAK_WASM_H

#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEAPSOAK_IMPORT(name) __attribute__((import_module("heapsoak"), import_name(name)))
#define HEAPSOAK_WASM_EXPORT(name) __attribute__((export_name(name)))

/* The room for all names and values of `params`. Define it for every file of the module to have more. */
#ifndef HEAPSOAK_PARAM_BYTES
#define HEAPSOAK_PARAM_BYTES 4096
#endif

HEAPSOAK_IMPORT("seed") uint64_t heapsoak_import_seed(void);
HEAPSOAK_IMPORT("arena_size") size_t heapsoak_import_arena_size(void);
HEAPSOAK_IMPORT("param_count") size_t heapsoak_import_param_count(void);
/* Each copies at most `capacity` bytes, with no terminator, and gives the text's whole length. */
HEAPSOAK_IMPORT("param_name") size_t heapsoak_import_param_name(size_t index, char* buffer, size_t capacity);
HEAPSOAK_IMPORT("param_value")
size_t heapsoak_import_param_value(size_t index, char* buffer, size_t capacity);

HEAPSOAK_WASM_EXPORT("heapsoak_call") int heapsoak_call(void* state, const uint8_t* data, size_t size);
HEAPSOAK_WASM_EXPORT("heapsoak_fini") void heapsoak_fini(void* state);
HEAPSOAK_WASM_EXPORT("heapsoak_checksum") uint64_t heapsoak_checksum(void* state);
/* Required with `inputs`. Gives one reused buffer of at least `size` bytes, into which the input is copied.
 */
HEAPSOAK_WASM_EXPORT("heapsoak_input") uint8_t* heapsoak_input(size_t size);
__attribute__((weak)) int heapsoak_init(const struct heapsoak_host* host, void** state);

struct heapsoak_wasm_host {
  struct heapsoak_host host;
  void* state;
  uintptr_t arena;
  size_t arena_used;
  /* The table of params, and then their text. */
  struct heapsoak_param params[HEAPSOAK_PARAM_BYTES / sizeof(struct heapsoak_param)];
};

__attribute__((weak)) struct heapsoak_wasm_host heapsoak_wasm;

/* Linear memory grows by the arena's size when it is first used. */
__attribute__((weak)) void* heapsoak_wasm_arena_alloc(const struct heapsoak_host* host, size_t size,
                                                      size_t alignment) {
  if (heapsoak_wasm.arena == 0) {
    const intptr_t start = (intptr_t)sbrk((intptr_t)((host->arena_size + 0xFFFF) & ~(size_t)0xFFFF));
    if (start == -1) return NULL;
    heapsoak_wasm.arena = (uintptr_t)start;
  }
  const uintptr_t next = heapsoak_wasm.arena + heapsoak_wasm.arena_used;
  const size_t offset = heapsoak_wasm.arena_used + (-next & (alignment - 1));
  if (offset > host->arena_size || size > host->arena_size - offset) return NULL;
  heapsoak_wasm.arena_used = offset + size;
  return (void*)(heapsoak_wasm.arena + offset);
}

__attribute__((weak)) void heapsoak_wasm_arena_reset(const struct heapsoak_host* host) {
  (void)host;
  heapsoak_wasm.arena_used = 0;
}

/* Gives heapsoak_init's status, or INT32_MIN if the params do not fit. */
__attribute__((weak)) HEAPSOAK_WASM_EXPORT("heapsoak_start") int heapsoak_start(void) {
  if (!heapsoak_init) return 0;
  struct heapsoak_host* host = &heapsoak_wasm.host;
  host->size = sizeof *host;
  host->seed = heapsoak_import_seed();
  host->thread_count = 1;
  host->params = heapsoak_wasm.params;
  host->param_count = heapsoak_import_param_count();
  host->arena_alloc = heapsoak_wasm_arena_alloc;
  host->arena_reset = heapsoak_wasm_arena_reset;
  host->arena_size = heapsoak_import_arena_size();
  size_t used = host->param_count * sizeof(struct heapsoak_param);
  for (size_t i = 0; i < 2 * host->param_count && used < sizeof heapsoak_wasm.params; ++i) {
    char* text = (char*)heapsoak_wasm.params + used;
    const size_t room = sizeof heapsoak_wasm.params - used;
    *(i % 2 == 0 ? &heapsoak_wasm.params[i / 2].name : &heapsoak_wasm.params[i / 2].value) = text;
    used += 1 + (i % 2 == 0 ? heapsoak_import_param_name(i / 2, text, room)
                            : heapsoak_import_param_value(i / 2, text, room));
  }
  return used < sizeof heapsoak_wasm.params ? heapsoak_init(host, &heapsoak_wasm.state) : INT32_MIN;
}

__attribute__((weak)) HEAPSOAK_WASM_EXPORT("heapsoak_state") void* heapsoak_state(void) {
  return heapsoak_wasm.state;
}

#ifdef __cplusplus
}
#endif

#endif
