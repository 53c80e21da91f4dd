cmake_minimum_required(VERSION 3.22)
project(heapsoak VERSION 0.1.0 LANGUAGES C CXX)

option(HEAPSOAK_TESTS "Build the tests and benchmarks" OFF)
option(HEAPSOAK_WERROR "Treat warnings as errors" OFF)
option(HEAPSOAK_SANITIZE "Build the unit tests alone, under ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 sees overlapping copies in correct std::string code.
  add_compile_options(-Wno-restrict)
endif()
add_link_options(LINKER:--as-needed)
if(HEAPSOAK_WERROR)
  add_compile_options(-Werror)
endif()
if(HEAPSOAK_SANITIZE)
  add_compile_options(-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # Most of its time would go to reading the same headers again.
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()

# Workers and modules lie here in the build tree, and under the prefix once installed.
set(HEAPSOAK_PRIVATE_DIR lib/heapsoak)

include(cmake/layer.cmake)
if(NOT HEAPSOAK_SANITIZE)
  add_subdirectory(workloads)
endif()
add_subdirectory(daemon)

if(HEAPSOAK_TESTS OR HEAPSOAK_SANITIZE)
  enable_testing()
  add_subdirectory(tests)
endif()
