heapsoak_layer(explain USES inspect sites)
