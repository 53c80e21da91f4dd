heapsoak_layer(publish USES jobs export series LINKS Boost::headers)
