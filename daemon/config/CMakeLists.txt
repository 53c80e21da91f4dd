heapsoak_layer(config USES base tabular trace pattern LINKS yaml-cpp PkgConfig::libelf ${CMAKE_DL_LIBS})
