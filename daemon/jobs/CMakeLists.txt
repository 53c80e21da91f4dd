heapsoak_layer(jobs USES experiments repository)
