find_library(CSV_LIBRARY csv REQUIRED)
heapsoak_layer(tabular USES base LINKS ICU::uc ${CSV_LIBRARY})
