find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(CURL REQUIRED)
include(GoogleTest)

# Test code need not be fast, and compiles in half the time like this.
set(unoptimised -O0)
heapsoak_precompile(test_headers <gmock/gmock.h> <nlohmann/json.hpp>)
target_compile_options(test_headers PRIVATE ${unoptimised})
target_link_libraries(test_headers PRIVATE GTest::gmock)
function(compile_as_test target)
  target_compile_options(${target} PRIVATE ${unoptimised})
  target_precompile_headers(${target} REUSE_FROM test_headers)
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
compile_as_test(test_support)
target_compile_definitions(test_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC heapsoak_base GTest::gmock nlohmann_json::nlohmann_json CURL::libcurl)

# One program for each folder of unit/, linked to the layer of the same name.
add_custom_target(unit_tests)
set(unit_timeout 120)
if(HEAPSOAK_SANITIZE)
  set(unit_timeout 600)
endif()
file(GLOB layers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(layer ${layers})
  file(GLOB sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  add_executable(${layer}_test ${sources})
  target_link_libraries(${layer}_test PRIVATE heapsoak_${layer} test_support rapidcheck GTest::gmock_main)
  compile_as_test(${layer}_test)
  add_dependencies(unit_tests ${layer}_test)
  gtest_discover_tests(${layer}_test TEST_PREFIX ${layer}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT ${unit_timeout})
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
target_link_libraries(integration_test PRIVATE heapsoak_jobs heapsoak_series test_support GTest::gmock_main)
compile_as_test(integration_test)
add_dependencies(integration_test heapsoak test_modules test_programs test_wasm)
# Three times what the longest takes on a busy machine.
set(time_for_a_hang 600)
function(add_integration_tests filter)
  gtest_discover_tests(integration_test TEST_PREFIX integration. DISCOVERY_MODE PRE_TEST TEST_FILTER ${filter}
    PROPERTIES TIMEOUT ${time_for_a_hang} ${ARGN})
endfunction()
# The first judges calls of 50 ns, which neighbours that crowd the caches make slower in a large heap than in a young one.
# The others must walk a large heap twice in a fixed time.
set(lone_tests Causes.AreNotFoundInHealthyLookAlikes:Runtimes/EachCulprit.*/5:Runtimes/EachCulprit.*/6)
# These keep a core busy and have a fixed time, so each takes the place of two that mostly wait.
set(busy_tests Runtimes/EachCulprit.*:Explain.NamesThe*:Explain.FailsOnAJava*:Isolate.*:Tune.*:Bisect.FindsARiseInTime)
add_integration_tests(${lone_tests} RUN_SERIAL ON)
add_integration_tests(${busy_tests}-${lone_tests} PROCESSORS 2)
add_integration_tests(-${lone_tests}:${busy_tests})

# The page in a browser, and the files for Prometheus, Grafana and Compose. node_tools.sh installs what they use.
file(GLOB node_tests CONFIGURE_DEPENDS */*.test.mjs)
foreach(script ${node_tests})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME node.${name} COMMAND node ${script})
  # They are long, and with a cost they begin first.
  set_tests_properties(node.${name} PROPERTIES TIMEOUT ${time_for_a_hang} COST 100 ENVIRONMENT HEAPSOAK_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()

# One program for each file of bench/. They are built only when asked for.
add_custom_target(benchmarks)
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
foreach(source ${benchmarks})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_precompile_headers(bench_${name} REUSE_FROM heapsoak_common_headers)
  add_dependencies(benchmarks bench_${name})
  target_link_libraries(bench_${name} PRIVATE heapsoak_cli test_support)
  add_dependencies(bench_${name} heapsoak test_modules test_programs test_wasm)
endforeach()

add_subdirectory(bench/runtime EXCLUDE_FROM_ALL)
add_dependencies(benchmarks bench_runtime)

add_executable(plain_cases EXCLUDE_FROM_ALL bench/programs/plain_cases.c)
target_compile_options(plain_cases PRIVATE -fno-builtin)
target_compile_definitions(plain_cases PRIVATE _GNU_SOURCE)
add_dependencies(bench_cases plain_cases)

# For the linter. bench_probe compiles it anew for each step.
add_library(probe_floor MODULE EXCLUDE_FROM_ALL bench/programs/probe_floor.c)
target_compile_definitions(probe_floor PRIVATE _GNU_SOURCE STEP=2 IS_GLIBC=0)
add_dependencies(bench_probe probe_floor)
