heapsoak_layer(watcher USES base probe inspect sites runtimes traffic EXCEPT main.cpp)

if(HEAPSOAK_SANITIZE)
  return()
endif()

add_executable(heapsoak-watcher main.cpp)
target_link_libraries(heapsoak-watcher PRIVATE heapsoak_watcher)
set_target_properties(heapsoak-watcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPSOAK_PRIVATE_DIR})
install(TARGETS heapsoak-watcher RUNTIME DESTINATION ${HEAPSOAK_PRIVATE_DIR})
