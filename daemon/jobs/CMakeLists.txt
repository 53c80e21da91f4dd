heapsoak_layer(jobs USES supervisor)
