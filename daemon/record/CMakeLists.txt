heapsoak_layer(record USES config LINKS nlohmann_json::nlohmann_json)
