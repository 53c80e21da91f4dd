add_library(heapsoak_workload INTERFACE)
target_include_directories(heapsoak_workload INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
install(DIRECTORY include/heapsoak DESTINATION include)
install(DIRECTORY wasm DESTINATION share/heapsoak PATTERN Cargo.lock EXCLUDE)

add_custom_target(builtin_workloads)
foreach(name parser cache handover compute)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(builtin_${name} MODULE ${sources})
  target_include_directories(builtin_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(builtin_${name} PRIVATE heapsoak_workload)
  # The compiler must not drop an allocation that it thinks is of no use.
  target_compile_options(builtin_${name} PRIVATE -fvisibility=hidden -fno-builtin-malloc -fno-builtin-free)
  set_target_properties(builtin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPSOAK_PRIVATE_DIR}/workloads)
  install(TARGETS builtin_${name} LIBRARY DESTINATION ${HEAPSOAK_PRIVATE_DIR}/workloads)
  add_dependencies(builtin_workloads builtin_${name})
endforeach()

# These two must also build for WebAssembly.
target_compile_options(builtin_parser PRIVATE -fno-exceptions)
target_compile_options(builtin_compute PRIVATE -fno-exceptions)
