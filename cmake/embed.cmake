# Writes OUTPUT, the source that holds the pages' files. Run with cmake -P.
# FILES has NAME=FILE pairs between commas. The files of one name are joined, in the order given.

string(REPLACE "," ";" FILES "${FILES}")
foreach(pair ${FILES})
  string(REGEX MATCH "^([a-z_]+)=(.*)$" pair "${pair}")
  set(name ${CMAKE_MATCH_1})
  file(READ ${CMAKE_MATCH_2} text)
  if(name STREQUAL "chart_library")
    string(REGEX REPLACE "\n//# sourceMappingURL=[^\n]*" "" text "${text}")
  elseif(name STREQUAL "script")
    # The scripts are modules that import from each other. In the page they are one module.
    string(REGEX REPLACE "(^|\n)import [^;]*;" "" text "${text}\n")
  endif()
  string(APPEND text_of_${name} "${text}")
  list(APPEND names ${name})
endforeach()
list(REMOVE_DUPLICATES names)

set(source "#include \"export/page_files.hpp\"\n")
foreach(name ${names})
  string(APPEND source "\nconst std::string_view heapsoak::page_files::${name} = R\"embedded(${text_of_${name}})embedded\";\n")
endforeach()
file(WRITE ${OUTPUT} "${source}")
