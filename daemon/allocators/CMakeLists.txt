# These files are also compiled into the probe, so they may need nothing but libc.
heapsoak_layer(allocators FILE_BY_FILE USES base LINKS ${CMAKE_DL_LIBS})
