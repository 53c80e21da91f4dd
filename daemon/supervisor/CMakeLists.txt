heapsoak_layer(supervisor USES analysis sites store LINKS Boost::headers Threads::Threads)
