# How this project's own programs are compiled. None of it reaches a project that uses monge.
option(MONGE_NATIVE "Compile the program for this machine's processor" ON)
option(MONGE_SANITIZE "Compile with sanitizers, and add the threaded tests under theirs" OFF)
option(MONGE_LINT "Make warnings errors, and add clang-tidy and the header checks to the tests" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(monge_warning_flags -Wall -Wextra -Wpedantic -Wshadow)
add_library(monge_warnings INTERFACE)
target_compile_options(monge_warnings INTERFACE
  ${monge_warning_flags} $<$<BOOL:${MONGE_LINT}>:-Werror>)

add_library(monge_native INTERFACE)
if(MONGE_NATIVE AND NOT CMAKE_CROSSCOMPILING)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=native MONGE_HAS_MARCH_NATIVE)
  target_compile_options(monge_native INTERFACE $<$<BOOL:${MONGE_HAS_MARCH_NATIVE}>:-march=native>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 warns about its own AVX-512 headers, which leave values undefined on purpose.
    target_compile_options(monge_native INTERFACE -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
endif()

if(MONGE_SANITIZE)
  # The checks on every pointer are left out. They multiply the time to compile Eigen, and the
  # address sanitizer catches null and stray pointers anyway.
  set(memory -fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-sanitize=null,alignment,object-size,vptr,pointer-overflow,nonnull-attribute)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    list(APPEND memory -fno-sanitize=function
      -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignorelist.txt)
  endif()
  list(JOIN memory " " memory)
  # A target with the property MONGE_THREADED gets the thread sanitizer instead.
  set(threaded $<BOOL:$<TARGET_PROPERTY:MONGE_THREADED>>)
  set(sanitizers "$<${threaded}:-fsanitize=thread>" "$<$<NOT:${threaded}>:SHELL:${memory}>")
  add_compile_options(-O1 ${sanitizers})
  add_link_options(${sanitizers})
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # The same checks as calls: a fifth off the time to compile. Clang 14's quick code generator
    # (-fast-isel) would save more, but it miscompiles at -O1.
    add_compile_options("$<$<NOT:${threaded}>:-fsanitize-address-outline-instrumentation>")
  endif()
endif()

# Writes the file only if it would change, so that configuring again rebuilds nothing.
function(monge_write file text)
  file(WRITE ${file}.new "${text}")
  file(COPY_FILE ${file}.new ${file} ONLY_IF_DIFFERENT)
  file(REMOVE ${file}.new)
endfunction()

# Writes one translation unit that includes the given sources, so that their headers are read and
# their templates instantiated once.
function(monge_write_unit unit)
  set(text "")
  foreach(source IN LISTS ARGN)
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  monge_write(${unit} "${text}")
endfunction()

# The same for sources that may define the same names, such as separate programs. Each goes in a
# namespace of its own, and the headers that it includes go before that.
function(monge_write_programs_unit unit)
  set(text "#pragma GCC diagnostic ignored \"-Wreturn-type\"\n")  # Their main is no longer special.
  set(count 0)
  foreach(source IN LISTS ARGN)
    get_filename_component(folder ${source} DIRECTORY)
    file(STRINGS ${source} lines REGEX "^#(include|if|el|endif)")
    foreach(line IN LISTS lines)
      if(line MATCHES "^#include \"(.*)\"")
        if(EXISTS ${folder}/${CMAKE_MATCH_1})
          set(line "#include \"${folder}/${CMAKE_MATCH_1}\"")
        endif()
      endif()
      string(APPEND text "${line}\n")
    endforeach()
    math(EXPR count "${count} + 1")
    string(APPEND text "namespace program_${count} {\n#include \"${source}\"\n}\n")
  endforeach()
  monge_write(${unit} "${text}")
endfunction()

# Gives `target` the flags and libraries of the program's own sources.
function(monge_compile_as_program target)
  target_link_libraries(${target} PRIVATE monge_program)
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:monge_program,INCLUDE_DIRECTORIES>)
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:monge_program,COMPILE_DEFINITIONS>)
endfunction()
