heapsoak_layer(store USES record LINKS SQLite::SQLite3)
