# These files are also compiled into the probe, so they may need nothing but libc.
heapsoak_layer(allocators FILE_BY_FILE USES base LINKS ${CMAKE_DL_LIBS})
# Even in a sanitized build, since each file uses the same private names.
set_target_properties(heapsoak_allocators PROPERTIES UNITY_BUILD OFF)
