file(GLOB agents CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} inside/*.cpp)
heapsoak_layer(runtimes USES explain LINKS nlohmann_json::nlohmann_json EXCEPT ${agents})

# What `explain` puts into a runtime to turn its own profiler on.
set(folder ${HEAPSOAK_PRIVATE_DIR}/profilers)
file(GLOB profilers CONFIGURE_DEPENDS LIST_DIRECTORIES false RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/profilers profilers/*)
foreach(file ${profilers})
  configure_file(profilers/${file} ${PROJECT_BINARY_DIR}/${folder}/${file} COPYONLY)
  install(FILES profilers/${file} DESTINATION ${folder})
endforeach()

if(NOT HEAPSOAK_SANITIZE)
  target_sources(heapsoak-count PRIVATE ${agents})
endif()
