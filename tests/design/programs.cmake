# The single-file examples, and the C++ blocks of the README and the docs. Each joins the pool that
# has compiled most of what it needs. The full checks also compile them apart from the tests, which
# shows up a missing #include.

# Adds `code`, which begins at `line` of `origin`, to a pool. If it is a program, the test <name> runs
# it in an empty folder, as a hidden test case.
function(monge_pool_code name code origin line)
  set(pool pool_regression)
  foreach(folder IN LISTS clouds_folders lecture_folders)
    if(code MATCHES "#include <monge/${folder}[./]")
      set(pool ${pool_of_${folder}})
    endif()
  endforeach()
  if(code MATCHES "\nint main\\(")
    # In a namespace, main no longer returns 0 by itself.
    string(REGEX REPLACE "(\nint main\\([^\n]*(\n[^}\n][^\n]*|\n)*)\n}" "\\1\nreturn 0; }"
      code "${code}")
    string(APPEND code "TEST_CASE(\"${name}\", \"[.]\") { CHECK(exit_status(main) == 0); }\n")
    monge_scratch_test(${name} [[cd "$2" && exec "$0" "$1"]] $<TARGET_FILE:${pool}> ${name})
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "No test cases matched")
  endif()
  string(MAKE_C_IDENTIFIER ${name} file)
  set(file ${units}/programs/${file}.cpp)
  monge_write(${file} "#include \"support/program_main.hpp\"
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored \"-Wunused-variable\"
#pragma GCC diagnostic ignored \"-Wunused-but-set-variable\"
#line ${line} \"${origin}\"
${code}#pragma GCC diagnostic pop\n")
  set(${pool} ${${pool}} ${file} PARENT_SCOPE)
endfunction()

# Sources that include the same headers are compiled together, which saves time.
function(monge_group_by_includes name source)
  file(STRINGS ${source} includes REGEX "^#include")
  list(SORT includes)
  string(MD5 group "${includes}")
  if(NOT group IN_LIST groups)
    set(groups ${groups} ${group} PARENT_SCOPE)
    set(name_${group} ${name} PARENT_SCOPE)
  endif()
  set(sources_${group} ${sources_${group}} ${source} PARENT_SCOPE)
endfunction()

set(groups "")
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp)
foreach(source IN LISTS examples)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  get_filename_component(name ${source} NAME_WE)
  file(READ ${source} code)
  monge_pool_code(example/${name} "${code}" ${source} 1)
  monge_group_by_includes(${name} ${source})
endforeach()

file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
file(GLOB readme CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md)
foreach(page IN LISTS readme pages)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${page})
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${page} rest)
  set(line 1)
  while(TRUE)
    string(FIND "${rest}" "```cpp\n" start)
    if(start LESS 0)
      break()
    endif()
    math(EXPR start "${start} + 7")
    string(SUBSTRING "${rest}" 0 ${start} passed)
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(REGEX REPLACE "[^\n]" "" passed "${passed}")
    string(LENGTH "${passed}" passed)
    math(EXPR line "${line} + ${passed}")
    string(FIND "${rest}" "```" length)
    string(SUBSTRING "${rest}" 0 ${length} code)

    set(snippet ${CMAKE_CURRENT_BINARY_DIR}/snippets/${name}_${line}.cpp)
    monge_write(${snippet} "#line ${line} \"${page}\"\n${code}")
    monge_pool_code(docs/${name}_${line} "${code}" ${page} ${line})
    monge_group_by_includes(${name}_${line} ${snippet})
  endwhile()
endforeach()

if(MONGE_LINT)
  foreach(group IN LISTS groups)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/snippets/${group}.cpp)
    monge_write_programs_unit(${unit} ${sources_${group}})
    monge_test(snippets/${name_${group}} 3 ${CMAKE_CXX_COMPILER} ${library_flags}
      -Wno-unused-variable -Wno-unused-but-set-variable -I${PROJECT_SOURCE_DIR}/examples
      -fsyntax-only ${unit})
  endforeach()
endif()
