heapsoak_layer(traffic USES base LINKS Boost::headers Threads::Threads)
