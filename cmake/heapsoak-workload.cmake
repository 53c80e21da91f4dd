# heapsoak_add_workload(NAME SOURCES file... [LINK library...] [INPUTS folder] [PARAMS name=value...]
#                       [BUDGET measure=limit...] [CALLS 200] [ALLOCATORS glibc...])
#
# builds the module NAME.so and adds the CTest test heapsoak.NAME, which holds it to its budget.

function(heapsoak_quote result text)
  string(REPLACE "'" "''" text "${text}")
  set(${result} "'${text}'" PARENT_SCOPE)
endfunction()

function(heapsoak_yaml_map result key)
  set(lines "")
  foreach(entry IN LISTS ARGN)
    if(NOT entry MATCHES "^([^=]+)=(.*)$")
      message(FATAL_ERROR "heapsoak_add_workload: '${entry}' is not name=value")
    endif()
    heapsoak_quote(value "${CMAKE_MATCH_2}")
    string(APPEND lines "      ${CMAKE_MATCH_1}: ${value}\n")
  endforeach()
  if(lines)
    set(lines "    ${key}:\n${lines}")
  endif()
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

function(heapsoak_add_workload name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "INPUTS;CALLS" "SOURCES;LINK;PARAMS;BUDGET;ALLOCATORS")
  if(ARG_UNPARSED_ARGUMENTS OR NOT ARG_SOURCES)
    message(FATAL_ERROR "heapsoak_add_workload(${name}) needs SOURCES, and does not know '${ARG_UNPARSED_ARGUMENTS}'")
  endif()
  add_library(${name} MODULE ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE heapsoak::workload ${ARG_LINK})
  # Unique symbols would keep the module from being unloaded.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
  set_target_properties(${name} PROPERTIES PREFIX "")
  add_dependencies(${name} heapsoak::heapsoak)

  set(inputs "")
  if(DEFINED ARG_INPUTS)
    get_filename_component(folder "${ARG_INPUTS}" ABSOLUTE)
    heapsoak_quote(folder "${folder}")
    set(inputs "    inputs: ${folder}\n")
  endif()
  heapsoak_yaml_map(params params ${ARG_PARAMS})
  heapsoak_yaml_map(budget budget ${ARG_BUDGET})
  set(config "$<TARGET_FILE_DIR:${name}>/${name}.yaml")
  file(GENERATE OUTPUT "${config}"
    CONTENT "workloads:\n  - name: '${name}'\n    module: '$<TARGET_FILE_NAME:${name}>'\n${inputs}${params}${budget}")

  if(NOT DEFINED ARG_CALLS)
    set(ARG_CALLS 200)
  endif()
  if(NOT ARG_ALLOCATORS)
    set(ARG_ALLOCATORS glibc)
  endif()
  list(JOIN ARG_ALLOCATORS "," allocators)
  # heapsoak never overwrites a run, so the last test's goes first.
  add_test(NAME heapsoak.${name}
    COMMAND sh -c [[rm -rf "$0" && exec "$@" --out "$0"]] "$<TARGET_FILE_DIR:${name}>/${name}.heapsoak-run"
      $<TARGET_FILE:heapsoak::heapsoak> run "${config}" --checks budget --calls ${ARG_CALLS}
      --allocators ${allocators} --listen off)
endfunction()
