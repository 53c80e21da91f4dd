heapsoak_layer(config USES base tabular trace pattern LINKS yaml-cpp OpenSSL::Crypto PkgConfig::libelf ${CMAKE_DL_LIBS})
