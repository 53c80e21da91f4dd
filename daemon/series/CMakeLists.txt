heapsoak_layer(series USES net tabular analysis LINKS nlohmann_json::nlohmann_json)
