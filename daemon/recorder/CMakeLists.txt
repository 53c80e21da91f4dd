heapsoak_layer(recorder USES base trace probe)
