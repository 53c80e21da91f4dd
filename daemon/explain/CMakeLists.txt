heapsoak_layer(explain USES inspect sites LINKS nlohmann_json::nlohmann_json)

# What is put into a language runtime to turn its own profiler on.
set(folder ${HEAPSOAK_PRIVATE_DIR}/profilers)
foreach(file sitecustomize.py node.cjs old_objects.jfc)
  configure_file(profilers/${file} ${PROJECT_BINARY_DIR}/${folder}/${file} COPYONLY)
  install(FILES profilers/${file} DESTINATION ${folder})
endforeach()
