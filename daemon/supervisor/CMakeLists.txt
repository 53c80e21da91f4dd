find_package(ZLIB REQUIRED)
heapsoak_layer(supervisor USES analysis store LINKS Boost::headers nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB)
