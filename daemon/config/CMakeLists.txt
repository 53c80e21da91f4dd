heapsoak_layer(config USES net tabular trace allocators pattern LINKS yaml-cpp OpenSSL::Crypto PkgConfig::libelf ${CMAKE_DL_LIBS})
