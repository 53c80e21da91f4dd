heapsoak_layer(sites USES base probe record LINKS PkgConfig::libdw)
