# Makes the current folder's sources the library heapsoak_<name>.
# USES names the layers below it, LINKS outside libraries, and EXCEPT sources that are built apart.
#
# A layer is compiled as one unit, so its private names must differ. A program that uses any of it then gets all of
# it, with the libraries that it links. FILE_BY_FILE prevents that, for what a measured process has a part of.
function(heapsoak_layer name)
  cmake_parse_arguments(LAYER "FILE_BY_FILE" "" "USES;LINKS;EXCEPT" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(LAYER_EXCEPT)
    list(REMOVE_ITEM sources ${LAYER_EXCEPT})
  endif()
  list(TRANSFORM LAYER_USES PREPEND heapsoak_)
  add_library(heapsoak_${name} STATIC ${sources})
  target_include_directories(heapsoak_${name} PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
  target_link_libraries(heapsoak_${name} PUBLIC ${LAYER_USES} ${LAYER_LINKS})
  # Otherwise make lets it wait for the layers below, of which it needs only the headers.
  set_target_properties(heapsoak_${name} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  target_precompile_headers(heapsoak_${name} REUSE_FROM heapsoak_common_headers)
  if(HEAPSOAK_UNITY AND NOT LAYER_FILE_BY_FILE)
    set_target_properties(heapsoak_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# A target that does nothing but precompile headers for others, which must have the same compile options.
function(heapsoak_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  set(standard algorithm chrono cmath deque filesystem functional list map memory optional set span sstream variant)
  list(TRANSFORM standard REPLACE ".+" "<\\0>")
  target_precompile_headers(${name} PRIVATE ${standard} <fmt/format.h> ${ARGN})
endfunction()
