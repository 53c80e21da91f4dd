# The module runtime needs real libraries, which the sanitized build of unit/ lacks.
add_executable(runtime_test runtime_test.cpp)
target_link_libraries(runtime_test PRIVATE heapsoak_worker test_support GTest::gmock_main)
compile_as_test(runtime_test)
add_dependencies(runtime_test test_modules)
gtest_discover_tests(runtime_test TEST_PREFIX runtime. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 240)

# The same under ThreadSanitizer, with a module that it sees into. long.sh runs it: g++ 12's cannot start
# on kernels that randomise addresses widely.
set(thread_sanitizer -fsanitize=thread -O1 -g1)
file(GLOB runtime_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/daemon/worker/runtime/*.cpp)
add_executable(runtime_race_test EXCLUDE_FROM_ALL runtime_test.cpp ${runtime_sources})
target_link_libraries(runtime_race_test PRIVATE heapsoak_workload test_support GTest::gmock_main ${CMAKE_DL_LIBS})
add_library(module_tally_race MODULE EXCLUDE_FROM_ALL ../modules/tally.c)
target_link_libraries(module_tally_race PRIVATE heapsoak_workload)
set_target_properties(module_tally_race PROPERTIES PREFIX "" OUTPUT_NAME tally_race
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-modules)
foreach(target runtime_race_test module_tally_race)
  target_compile_options(${target} PRIVATE ${thread_sanitizer})
  target_link_options(${target} PRIVATE ${thread_sanitizer})
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()
add_dependencies(runtime_race_test test_modules module_tally_race)
