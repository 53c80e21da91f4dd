heapsoak_layer(repository USES base)
