heapsoak_layer(inspect USES record LINKS Threads::Threads)
