heapsoak_layer(inspect USES record)
