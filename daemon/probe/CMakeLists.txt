foreach(part built_in census counting hooks moments profiling purging recording unwinding)
  file(GLOB ${part} CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${part}/*.cpp)
endforeach()
heapsoak_layer(probe FILE_BY_FILE USES allocators
  EXCEPT ${built_in} ${census} ${counting} ${hooks} ${moments} ${profiling} ${purging} ${recording} ${unwinding} mapping_hooks.cpp)

if(HEAPSOAK_SANITIZE)
  return()
endif()

# These replace mmap in the program that links them.
add_library(heapsoak_mapping_hooks OBJECT mapping_hooks.cpp)
target_link_libraries(heapsoak_mapping_hooks PUBLIC heapsoak_probe)

function(heapsoak_preload_options name)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/daemon)
  target_compile_options(${name} PRIVATE
    -fno-builtin -fno-exceptions -fno-plt -fvisibility=hidden -fvisibility-inlines-hidden -ftls-model=initial-exec)
endfunction()

# These are preloaded into users' programs, so they need libc alone: linking as C with no undefined symbol proves that.
function(heapsoak_preload name)
  add_library(${name} MODULE ${ARGN})
  heapsoak_preload_options(${name})
  target_link_options(${name} PRIVATE -static-libgcc LINKER:-z,defs LINKER:-z,now LINKER:--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPSOAK_PRIVATE_DIR})
  install(TARGETS ${name} LIBRARY DESTINATION ${HEAPSOAK_PRIVATE_DIR})
endfunction()

file(GLOB allocators CONFIGURE_DEPENDS ../allocators/*.cpp)
# What the counting and the census library have in common.
add_library(heapsoak_probe_parts OBJECT ${built_in} ${hooks} ${unwinding} ${allocators} mapping_hooks.cpp mapping_table.cpp)
heapsoak_preload_options(heapsoak_probe_parts)
set_target_properties(heapsoak_probe_parts PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_options(heapsoak_probe_parts INTERFACE LINKER:--wrap=_Unwind_Find_FDE)
heapsoak_preload(heapsoak-count ${counting} ${moments})
heapsoak_preload(heapsoak-census ${census})
target_link_libraries(heapsoak-count PRIVATE heapsoak_probe_parts)
target_link_libraries(heapsoak-census PRIVATE heapsoak_probe_parts)
heapsoak_preload(heapsoak-record ${hooks} ${recording})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(heapsoak-record PRIVATE -mprfchw)
endif()
heapsoak_preload(heapsoak-profile ${profiling} ${moments} hooks/detours.cpp)
heapsoak_preload(heapsoak-purge ${purging} ${allocators})
