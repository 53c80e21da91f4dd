heapsoak_layer(analysis USES record runtimes LINKS Boost::headers)
