find_package(ZLIB REQUIRED)
heapsoak_layer(export USES analysis tabular LINKS nlohmann_json::nlohmann_json pugixml::pugixml ZLIB::ZLIB)

find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
target_include_directories(heapsoak_export SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
target_include_directories(heapsoak_export SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})

find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/local /usr PATH_SUFFIXES share/javascript/dygraphs REQUIRED
  DOC "The dygraphs library, 2.2 or later, which is built into the report page")

# Makes some files of page/ the constant `name` of page_files.hpp.
macro(embed name)
  foreach(file ${ARGN})
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/page)
    list(APPEND page_files ${file})
    string(APPEND embedded ",${name}=${file}")
  endforeach()
endmacro()
embed(html_template page.mustache)
embed(style report.css sheet.css sites.css)
embed(chart_library ${DYGRAPHS_SCRIPT})
embed(script data.js units.js legend.js chart.js cell_charts.js overlays.js nights.js plots.js patch.js live.js main.js)
add_custom_command(OUTPUT page_files.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=page_files.cpp -DFILES=${embedded} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)
target_sources(heapsoak_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
