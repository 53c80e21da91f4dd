heapsoak_layer(worker USES base trace probe pattern LINKS Threads::Threads EXCEPT main.cpp)
target_include_directories(heapsoak_worker PUBLIC ${PROJECT_SOURCE_DIR}/workloads/include)
# The compiler must not drop or merge a trace's requests.
set_source_files_properties(replay/player.cpp PROPERTIES COMPILE_OPTIONS
  "-fno-builtin-malloc;-fno-builtin-calloc;-fno-builtin-realloc;-fno-builtin-free;-fno-plt")

if(HEAPSOAK_SANITIZE)
  return()
endif()

add_executable(heapsoak-worker main.cpp)
target_link_libraries(heapsoak-worker PRIVATE heapsoak_mapping_hooks heapsoak_worker)
# Binding at start-up keeps the loader's work out of the first timed call.
target_link_options(heapsoak-worker PRIVATE LINKER:-z,now LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.list
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hidden.map)
set_target_properties(heapsoak-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPSOAK_PRIVATE_DIR})
install(TARGETS heapsoak-worker RUNTIME DESTINATION ${HEAPSOAK_PRIVATE_DIR})
