heapsoak_layer(experiments USES supervisor traffic)
