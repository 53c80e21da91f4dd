find_package(Lua 5.4 REQUIRED)
set(modules ${PROJECT_BINARY_DIR}/bench-modules)
file(MAKE_DIRECTORY ${modules})
foreach(name echo add uppercase fnv1a)
  add_library(small_${name} MODULE modules/${name}.c)
  set_target_properties(small_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${modules})
  add_custom_command(TARGET small_${name} POST_BUILD
    COMMAND ${WASI_CC} --target=wasm32-wasi -mexec-model=reactor -O2 ${CMAKE_CURRENT_SOURCE_DIR}/modules/${name}.c
      -Wl,--export=heapsoak_call,--export=heapsoak_input -o ${modules}/${name}.wasm VERBATIM)
  list(APPEND small_modules small_${name})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bench_runtime ${sources})
target_include_directories(bench_runtime SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(bench_runtime PRIVATE heapsoak_worker test_support ${LUA_LIBRARIES})
add_dependencies(bench_runtime heapsoak test_modules ${small_modules})
