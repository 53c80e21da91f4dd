# WebAssembly whose answers are known by construction, in test-wasm/, and the examples, in wasm/.
find_program(WASI_CC NAMES clang-14 clang-19 REQUIRED DOC "A clang that has wasi-libc")
set(shim ${PROJECT_SOURCE_DIR}/workloads/wasm)
file(GLOB headers ${PROJECT_SOURCE_DIR}/workloads/include/heapsoak/*.h ../modules/scenario.h)
set(outputs "")

function(wasm_module name)
  cmake_parse_arguments(MODULE "" "" "SOURCES;FLAGS" ${ARGN})
  set(output ${PROJECT_BINARY_DIR}/test-wasm/${name}.wasm)
  add_custom_command(OUTPUT ${output}
    COMMAND ${WASI_CC} --target=wasm32-wasi -mexec-model=reactor -O2 -fno-builtin -Wall -Werror
      -I${PROJECT_SOURCE_DIR}/workloads/include -I${PROJECT_SOURCE_DIR}/tests ${MODULE_SOURCES} ${MODULE_FLAGS}
      -o ${output}
    DEPENDS ${MODULE_SOURCES} ${headers} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  set(outputs ${outputs} ${output} PARENT_SCOPE)
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/test-wasm)
wasm_module(plain SOURCES scenarios.c)
# When it optimises, clang runs wasm-opt if there is one, and that drops the names.
wasm_module(named SOURCES scenarios.c FLAGS -O0)
wasm_module(counting SOURCES scenarios.c ${shim}/count.c FLAGS @${shim}/count.flags)
wasm_module(roomy SOURCES scenarios.c FLAGS -Wl,--initial-memory=268435456)
wasm_module(forgetful SOURCES scenarios.c FLAGS -DFORGETFUL -Wl,--wrap=free)
wasm_module(bare SOURCES bare.c FLAGS -Wl,--strip-all,--export=heapsoak_call,--export=heapsoak_input)
wasm_module(no_input SOURCES bare.c FLAGS -Wl,--export=heapsoak_call)
wasm_module(no_call SOURCES bare.c)
wasm_module(with_init SOURCES bare.c FLAGS -DWITH_INIT -Wl,--export=heapsoak_call,--export=heapsoak_init)
wasm_module(ageing SOURCES bare.c FLAGS -DAGEING -Wl,--export=heapsoak_call)
wasm_module(wide SOURCES wide.c FLAGS --target=wasm64 -O0 -ffreestanding -nostdlib -Wl,--no-entry -Wno-unused-command-line-argument)
wasm_module(importing SOURCES bare.c FLAGS -DIMPORTING -Wl,--export=heapsoak_call,--allow-undefined)

file(GLOB_RECURSE example_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/wasm/* ${PROJECT_SOURCE_DIR}/workloads/*)
add_custom_command(OUTPUT examples.built
  COMMAND ${CMAKE_COMMAND} -E env --unset=MAKEFLAGS OUT=${PROJECT_BINARY_DIR}/wasm
    ${PROJECT_SOURCE_DIR}/examples/wasm/build.sh
  COMMAND ${CMAKE_COMMAND} -E touch examples.built
  DEPENDS ${example_sources} VERBATIM)
add_custom_target(test_wasm DEPENDS ${outputs} examples.built)
