heapsoak_layer(export USES analysis LINKS nlohmann_json::nlohmann_json prometheus-cpp::core pugixml::pugixml)

find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
target_include_directories(heapsoak_export SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})

find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/local /usr PATH_SUFFIXES share/javascript/dygraphs REQUIRED
  DOC "The dygraphs library, 2.2 or later, which is built into the report page")
set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
set(scripts data.js units.js legend.js chart.js cell_charts.js overlays.js nights.js main.js)
list(TRANSFORM scripts PREPEND ${page}/)
list(JOIN scripts "," script_list)
set(styles ${page}/report.css ${page}/sites.css)
list(JOIN styles "," style_list)
add_custom_command(OUTPUT page_files.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=page_files.cpp -DTEMPLATE=${page}/report.mustache -DSTYLES=${style_list}
    -DCOMPARE_TEMPLATE=${page}/compare.mustache -DCOMPARE_STYLE=${page}/compare.css
    -DLIBRARY=${DYGRAPHS_SCRIPT} -DSCRIPTS=${script_list} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${page}/report.mustache ${styles} ${DYGRAPHS_SCRIPT} ${scripts} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    ${page}/compare.mustache ${page}/compare.css
  VERBATIM)
target_sources(heapsoak_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
