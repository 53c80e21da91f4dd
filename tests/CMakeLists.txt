find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(CURL REQUIRED)
include(GoogleTest)

# Test code need not be fast, and compiles in half the time like this.
set(unoptimised -O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(test_support PRIVATE ${unoptimised})
target_compile_definitions(test_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC heapsoak_base GTest::gmock nlohmann_json::nlohmann_json CURL::libcurl)

# One program for each folder of unit/, linked to the layer of the same name.
add_custom_target(unit_tests)
file(GLOB layers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(layer ${layers})
  file(GLOB sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  add_executable(${layer}_test ${sources})
  target_link_libraries(${layer}_test PRIVATE heapsoak_${layer} test_support rapidcheck GTest::gmock_main)
  target_compile_options(${layer}_test PRIVATE ${unoptimised})
  add_dependencies(unit_tests ${layer}_test)
  gtest_discover_tests(${layer}_test TEST_PREFIX ${layer}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endforeach()

if(HEAPSOAK_SANITIZE)
  return()
endif()

add_subdirectory(fuzz)
add_subdirectory(modules)
add_subdirectory(programs)
add_subdirectory(runtime)
add_subdirectory(wasm)

file(GLOB integration_sources CONFIGURE_DEPENDS integration/*.cpp)
add_executable(integration_test ${integration_sources})
target_link_libraries(integration_test PRIVATE heapsoak_trace test_support GTest::gmock_main)
target_compile_options(integration_test PRIVATE ${unoptimised})
add_dependencies(integration_test heapsoak test_modules test_programs test_wasm)
gtest_discover_tests(integration_test TEST_PREFIX integration. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 240)

# The page in a browser, and the files for Prometheus, Grafana and Compose. node_tools.sh installs what they use.
file(GLOB node_tests CONFIGURE_DEPENDS */*.test.mjs)
foreach(script ${node_tests})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME node.${name} COMMAND node ${script})
  set_tests_properties(node.${name} PROPERTIES TIMEOUT 240 ENVIRONMENT HEAPSOAK_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()

# One program for each file of bench/.
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
foreach(source ${benchmarks})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE heapsoak_cli test_support)
  add_dependencies(bench_${name} heapsoak test_modules test_programs test_wasm)
endforeach()

add_subdirectory(bench/runtime)

add_executable(plain_cases bench/programs/plain_cases.c)
target_compile_options(plain_cases PRIVATE -fno-builtin)
target_compile_definitions(plain_cases PRIVATE _GNU_SOURCE)
add_dependencies(bench_cases plain_cases)
