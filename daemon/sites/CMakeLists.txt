heapsoak_layer(sites USES base probe analysis LINKS PkgConfig::libdw)
