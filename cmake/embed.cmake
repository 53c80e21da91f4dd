# Writes OUTPUT, the source that holds the report page's files. Run with cmake -P.
# TEMPLATE, COMPARE_TEMPLATE, COMPARE_STYLE and LIBRARY each name a file, and STYLES and SCRIPTS several, between commas.

file(READ ${TEMPLATE} html_template)
file(READ ${COMPARE_TEMPLATE} compare_template)
file(READ ${COMPARE_STYLE} compare_style)

string(REPLACE "," ";" STYLES "${STYLES}")
foreach(file ${STYLES})
  file(READ ${file} text)
  string(APPEND style "${text}")
endforeach()

file(READ ${LIBRARY} chart_library)
string(REGEX REPLACE "\n//# sourceMappingURL=[^\n]*" "" chart_library "${chart_library}")

# The scripts are modules that import from each other. In the page they are one module, in the order given.
string(REPLACE "," ";" SCRIPTS "${SCRIPTS}")
foreach(file ${SCRIPTS})
  file(READ ${file} text)
  string(REGEX REPLACE "(^|\n)import [^;]*;" "" text "${text}")
  string(APPEND script "${text}\n")
endforeach()

set(source "#include \"export/page_files.hpp\"\n")
foreach(name html_template style chart_library script compare_template compare_style)
  string(APPEND source "\nconst std::string_view heapsoak::page_files::${name} = R\"embedded(${${name}})embedded\";\n")
endforeach()
file(WRITE ${OUTPUT} "${source}")
