if(HEAPSOAK_SANITIZE)
  return()
endif()

# The host is JavaScript, so building it needs no Node.
set(folder ${HEAPSOAK_PRIVATE_DIR}/wasm)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.mjs)
foreach(script ${scripts})
  configure_file(${script} ${PROJECT_BINARY_DIR}/${folder}/${script} COPYONLY)
endforeach()
install(FILES ${scripts} DESTINATION ${folder})

add_executable(heapsoak-tether tether.cpp)
set_target_properties(heapsoak-tether PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
install(TARGETS heapsoak-tether RUNTIME DESTINATION ${folder})
