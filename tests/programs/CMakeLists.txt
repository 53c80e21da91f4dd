# Programs to soak as commands, whose answers are known by construction. Each file is one, in test-programs/.
find_package(Threads REQUIRED)
add_custom_target(test_programs)

function(test_program name source)
  add_executable(program_${name} ${source})
  target_compile_options(program_${name} PRIVATE -O2 -g -fomit-frame-pointer -fno-builtin)
  target_compile_definitions(program_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(program_${name} PRIVATE Threads::Threads)
  target_link_options(program_${name} PRIVATE ${ARGN})
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
  add_dependencies(test_programs program_${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  test_program(${name} ${source})
endforeach()
test_program(service_stripped service.cpp -s)
test_program(behaviours_static behaviours.c -static)
test_program(watched_without_rtti watched.cpp)
target_compile_options(program_watched_without_rtti PRIVATE -fno-rtti)
