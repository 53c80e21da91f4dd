heapsoak_layer(http USES supervisor export LINKS Boost::headers)
