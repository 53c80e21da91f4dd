# A user's project, which knows heapsoak only as an installed package.
cmake_minimum_required(VERSION 3.22)
project(codec C)
find_package(heapsoak 0.1 REQUIRED)
enable_testing()

add_library(codec SHARED codec.c)
target_compile_options(codec PRIVATE -fno-builtin)
heapsoak_add_workload(codec_soak SOURCES soak.c LINK codec INPUTS corpus PARAMS "greeting=it's: me" BUDGET allocations_per_call=3)
