heapsoak_layer(net USES base LINKS CURL::libcurl)
