heapsoak_layer(analysis USES record LINKS Boost::headers)
