find_package(LibArchive REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(ZLIB REQUIRED)
# A private copy, so that a module which links zstd gets its own.
find_library(HEAPSOAK_ZSTD libzstd.a REQUIRED)

heapsoak_layer(trace USES base LINKS ${HEAPSOAK_ZSTD} LibArchive::LibArchive tsl::robin_map ZLIB::ZLIB)
# A worker replays traces, and must not get libarchive with that.
file(GLOB importers CONFIGURE_DEPENDS import/*.cpp)
file(GLOB others CONFIGURE_DEPENDS *.cpp)
set_source_files_properties(${importers} PROPERTIES UNITY_GROUP importers)
set_source_files_properties(${others} PROPERTIES UNITY_GROUP others)
set_target_properties(heapsoak_trace PROPERTIES UNITY_BUILD_MODE GROUP)
target_link_options(heapsoak_trace INTERFACE LINKER:--exclude-libs,libzstd.a)
# The loops over byte planes are worth vectorising.
target_compile_options(heapsoak_trace PRIVATE -ftree-vectorize)
