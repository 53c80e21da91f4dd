find_library(IBERTY_LIBRARY iberty REQUIRED)
heapsoak_layer(sites USES base probe record LINKS PkgConfig::libdw ${IBERTY_LIBRARY})
