file(GLOB counting CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} counting/*.cpp)
heapsoak_layer(probe USES base LINKS ${CMAKE_DL_LIBS} EXCEPT ${counting} mapping_hooks.cpp)
# The adapters have like private names.
set_target_properties(heapsoak_probe PROPERTIES UNITY_BUILD OFF)

if(HEAPSOAK_SANITIZE)
  return()
endif()

# These replace mmap in the program that links them.
add_library(heapsoak_mapping_hooks OBJECT mapping_hooks.cpp)
target_link_libraries(heapsoak_mapping_hooks PUBLIC heapsoak_probe)

# It is preloaded into users' programs, so it needs libc alone: linking as C with no undefined symbol proves that.
file(GLOB adapters CONFIGURE_DEPENDS allocators/*.cpp)
add_library(heapsoak-count MODULE ${counting} ${adapters} library.cpp mapping_hooks.cpp mapping_table.cpp)
target_include_directories(heapsoak-count PRIVATE ${PROJECT_SOURCE_DIR}/daemon)
target_compile_options(heapsoak-count PRIVATE
  -fno-builtin -fno-exceptions -fno-plt -fvisibility=hidden -fvisibility-inlines-hidden -ftls-model=initial-exec)
target_link_options(heapsoak-count PRIVATE -static-libgcc LINKER:-z,defs LINKER:-z,now LINKER:--exclude-libs,ALL)
set_target_properties(heapsoak-count PROPERTIES LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPSOAK_PRIVATE_DIR})
install(TARGETS heapsoak-count LIBRARY DESTINATION ${HEAPSOAK_PRIVATE_DIR})
