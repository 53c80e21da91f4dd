heapsoak_layer(cli USES recorder publish EXCEPT main.cpp)

add_executable(heapsoak main.cpp)
target_link_libraries(heapsoak PRIVATE heapsoak_cli CLI11::CLI11)
set_target_properties(heapsoak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT HEAPSOAK_SANITIZE)
  add_dependencies(heapsoak heapsoak-worker heapsoak-watcher heapsoak-tether heapsoak-count
    heapsoak-census heapsoak-record heapsoak-profile heapsoak-purge heapsoak-keeper heapsoak-relay heapsoak-empty
    builtin_workloads)
endif()
install(TARGETS heapsoak RUNTIME DESTINATION bin)
