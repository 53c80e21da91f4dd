heapsoak_layer(container USES base EXCEPT programs/keeper.cpp programs/relay.cpp programs/empty.cpp)

if(HEAPSOAK_SANITIZE)
  return()
endif()

foreach(name keeper relay empty)
  add_executable(heapsoak-${name} programs/${name}.cpp)
  target_include_directories(heapsoak-${name} PRIVATE ${PROJECT_SOURCE_DIR}/daemon)
  set_target_properties(heapsoak-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPSOAK_PRIVATE_DIR})
  install(TARGETS heapsoak-${name} RUNTIME DESTINATION ${HEAPSOAK_PRIVATE_DIR})
endforeach()
# These two run in users' images: the first in any, and the second in those that have glibc.
target_link_options(heapsoak-keeper PRIVATE -static -s)
set_target_properties(heapsoak-empty PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(heapsoak-relay PRIVATE Threads::Threads)
