heapsoak_layer(config USES net tabular trace allocators pattern container LINKS nlohmann_json::nlohmann_json yaml-cpp OpenSSL::Crypto PkgConfig::libelf ${CMAKE_DL_LIBS})
