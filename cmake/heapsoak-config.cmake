# For find_package(heapsoak): the program heapsoak::heapsoak, the header heapsoak::workload, and heapsoak_add_workload.
get_filename_component(heapsoak_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET heapsoak::heapsoak)
  add_executable(heapsoak::heapsoak IMPORTED)
  set_target_properties(heapsoak::heapsoak PROPERTIES IMPORTED_LOCATION "${heapsoak_prefix}/bin/heapsoak")
  add_library(heapsoak::workload INTERFACE IMPORTED)
  set_target_properties(heapsoak::workload PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${heapsoak_prefix}/include")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/heapsoak-workload.cmake")
