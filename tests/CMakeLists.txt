find_package(Catch2 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(monge_testing INTERFACE)
target_include_directories(monge_testing INTERFACE .)
target_link_libraries(monge_testing INTERFACE
  monge::monge monge_plot monge_warnings Catch2::Catch2WithMain nlohmann_json::nlohmann_json)
# -O1 compiles about as fast as -O0, and the tests run many times faster. Assertions stay on.
target_compile_options(monge_testing INTERFACE $<$<NOT:$<CONFIG:Debug>>:-O1> -UNDEBUG)

# A test that exits with 77 is reported as skipped.
function(monge_test name cost)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 COST ${cost})
endfunction()

# Runs a shell command with the arguments $0 and $1, an empty folder $2, and any others after those.
function(monge_scratch_test name command zeroth first)
  monge_test(${name} 25 bash -c "rm -rf \"$2\" && mkdir -p \"$2\" && ${command}"
    ${zeroth} ${first} ${CMAKE_CURRENT_BINARY_DIR}/scratch/${name} ${ARGN})
endfunction()

# Sets `out` to those of the remaining files in which a line matches the pattern.
function(monge_files_matching out pattern)
  set(matching "")
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} lines REGEX "${pattern}")
    if(lines)
      list(APPEND matching ${source})
    endif()
  endforeach()
  set(${out} ${matching} PARENT_SCOPE)
endfunction()

# Sets `out` to Catch2's selection of the test cases with these tags in the remaining files.
function(monge_selection out tags)
  list(TRANSFORM ARGN REPLACE "^.*/(.*)\\.cpp$" "[#\\1]${tags}" OUTPUT_VARIABLE selection)
  list(JOIN selection "," selection)
  set(${out} ${selection} PARENT_SCOPE)
endfunction()

set(units ${CMAKE_CURRENT_BINARY_DIR})

function(monge_test_executable name)
  add_executable(${name} ${units}/${name}.cpp)
  target_link_libraries(${name} PRIVATE monge_testing)
endfunction()

function(monge_threads_test name)
  monge_test_executable(threads_${name})
  set_target_properties(threads_${name} PROPERTIES MONGE_THREADED ON)
  monge_test(threads/${name} 20 threads_${name} [threads]~[.])
endfunction()

get_target_property(program_sources monge_program SOURCES)
set(program_folders program report)

# The files <folder>/*_test.cpp make one executable, bin/test_<folder>. Most folders would repeat the
# same instantiations, so theirs is built only on request, and the tests run from two pools: the
# regression, and the rest. That puts each file in a namespace, so a folder stays apart if it reopens
# a namespace of a header's. The names of test cases must differ throughout a pool.
set(regression_folders basis prior loss mcmc diagnostics calibration regression inference prediction
  io pipeline multivariate)
file(GLOB_RECURSE test_headers *.hpp)
set(namespaces monge std boost Eigen Catch)
foreach(header IN LISTS test_headers)
  file(STRINGS ${header} lines REGEX "^namespace [a-zA-Z]")
  list(TRANSFORM lines REPLACE "^namespace ([a-zA-Z_0-9]+).*" "\\1")
  list(APPEND namespaces ${lines})
endforeach()
list(REMOVE_DUPLICATES namespaces)
list(JOIN namespaces "|" namespaces)

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
set(pool_regression "")
set(pool_rest "")
set(pooled_threaded "")
foreach(folder IN LISTS folders)
  file(GLOB sources ${folder}/*_test.cpp)
  monge_write_unit(${units}/test_${folder}.cpp ${sources})
  monge_test_executable(test_${folder})
  monge_files_matching(reopening "^(namespace (${namespaces})[ :]|template <>)" ${sources})
  set(runner test_${folder})
  if(folder IN_LIST program_folders)
    target_link_libraries(test_${folder} PRIVATE monge_program)
  elseif(NOT reopening)
    set(runner pool_rest)
    if(folder IN_LIST regression_folders)
      set(runner pool_regression)
    endif()
    list(APPEND ${runner} ${sources})
    set_target_properties(test_${folder} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()

  monge_selection(selection "~[.]~[browser]" ${sources})
  monge_test(unit/${folder} 40 ${runner} --filenames-as-tags ${selection})

  monge_files_matching(with_data "\\[\\.data\\]" ${sources})
  if(with_data)
    monge_selection(selection "[data]" ${with_data})
    monge_test(data/${folder} 35 sh -c [[test -n "$MONGE_DATA_DIR" || exit 77 && exec "$0" "$@"]]
      $<TARGET_FILE:${runner}> --filenames-as-tags ${selection})
  endif()

  # Without a browser these are skipped, or fail in the full checks. They never pass.
  monge_files_matching(with_browser "\\[browser\\]" ${sources})
  if(with_browser)
    monge_test(browser/${folder} 30 ${runner} --warn NoAssertions [browser])
    if(NOT MONGE_LINT)
      set_tests_properties(browser/${folder} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: Chromium")
    endif()
  endif()

  monge_files_matching(threaded "\\[threads\\]" ${sources})
  if(runner MATCHES "^pool_")
    list(APPEND pooled_threaded ${threaded})
    continue()
  endif()

  monge_tidy_test(${folder} ${units}/test_${folder}.cpp)
  if(MONGE_SANITIZE AND threaded)
    monge_write_unit(${units}/threads_${folder}.cpp ${threaded})
    monge_threads_test(${folder})
    if(folder IN_LIST program_folders)
      # The table reader's sources again, under this sanitizer, in place of the library's.
      file(GLOB reader_sources ${PROJECT_SOURCE_DIR}/examples/monge/input/*.cpp)
      set(unit ${units}/threads_${folder}_sources.cpp)
      monge_write_unit(${unit} ${reader_sources})
      set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS -O0)
      target_sources(threads_${folder} PRIVATE ${unit})
      monge_compile_as_program(threads_${folder})
    endif()
  endif()
endforeach()

foreach(pool IN ITEMS pool_regression pool_rest)
  monge_write_programs_unit(${units}/${pool}.cpp ${${pool}})
  monge_test_executable(${pool})
  monge_tidy_test(${pool} ${units}/${pool}.cpp)
endforeach()

# Each fuzzer runs on the inputs in its folder, which include those that once failed.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzzer.cpp)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE _fuzzer "" corpus ${name})
  add_executable(${name} ${source} fuzz/replay.cpp)
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE monge_warnings)
  target_compile_options(${name} PRIVATE -O1 -UNDEBUG)
  monge_compile_as_program(${name})
  monge_test(fuzz/${corpus} 5 ${name} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/${corpus})
  monge_tidy_test(${name} ${source})
endforeach()

if(MONGE_SANITIZE)
  monge_write_programs_unit(${units}/threads_pooled.cpp ${pooled_threaded})
  monge_threads_test(pooled)

  # The exact solver's scans take their shape from the width of the vector registers.
  include(CheckCXXSourceRuns)
  check_cxx_source_runs([[int main() { return !__builtin_cpu_supports("avx2"); }]] MONGE_HAS_AVX2)
  if(MONGE_HAS_AVX2)
    monge_write_unit(${units}/test_avx2.cpp ${CMAKE_CURRENT_SOURCE_DIR}/transport/exact_test.cpp)
    monge_test_executable(test_avx2)
    target_compile_options(test_avx2 PRIVATE -mavx2)
    monge_test(platform/avx2 10 test_avx2)
  endif()
endif()

# A script <folder>/<name>_test.sh gets the program and an empty folder, and the compiler and its
# flags for the library in CXX and in the file MONGE_FLAGS, one a line.
set(library_flags -std=c++20 ${monge_warning_flags} -Werror -I${PROJECT_SOURCE_DIR}/include)
foreach(dependency IN ITEMS Eigen3::Eigen monge::dependencies nlohmann_json::nlohmann_json)
  get_target_property(directories ${dependency} INTERFACE_INCLUDE_DIRECTORIES)
  foreach(directory IN LISTS directories)
    string(REGEX REPLACE "/$" "" directory "${directory}")
    if(directory AND NOT directory IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
      list(APPEND library_flags -isystem${directory})
    endif()
  endforeach()
endforeach()
list(JOIN library_flags "\n" flags)
monge_write(${CMAKE_CURRENT_BINARY_DIR}/flags.txt "${flags}\n")

function(monge_script_test name script)
  monge_scratch_test(${name} [[exec bash "$0" "$@"]] ${script} $<TARGET_FILE:monge_cli> ${ARGN})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    CXX=${CMAKE_CXX_COMPILER} MONGE_FLAGS=${CMAKE_CURRENT_BINARY_DIR}/flags.txt
    MONGE_BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.sh)
foreach(script IN LISTS scripts)
  string(REPLACE _test.sh "" name ${script})
  monge_script_test(${name} ${CMAKE_CURRENT_SOURCE_DIR}/${script})
endforeach()

# Studies take minutes, and are built on request: cmake --build build --target study_<name>.
file(GLOB studies CONFIGURE_DEPENDS studies/*.cpp)
foreach(source IN LISTS studies)
  get_filename_component(name ${source} NAME_WE)
  add_executable(study_${name} EXCLUDE_FROM_ALL ${source})
  target_include_directories(study_${name} PRIVATE .)
  target_link_libraries(study_${name} PRIVATE monge::monge monge_native monge_plot monge_warnings)
endforeach()

include(design/snippets.cmake)

if(MONGE_LINT)
  foreach(compiler IN ITEMS g++ clang++)
    monge_script_test(headers/${compiler} ${CMAKE_CURRENT_SOURCE_DIR}/design/headers.sh ${compiler})
    set_tests_properties(headers/${compiler} PROPERTIES COST 100)
  endforeach()

  file(GLOB examples ${PROJECT_SOURCE_DIR}/examples/*.cpp ${PROJECT_SOURCE_DIR}/examples/paper/*.cpp)
  file(GLOB benchmarks CONFIGURE_DEPENDS benchmarks/*_benchmark.cpp)
  set(unit ${units}/tidy)
  monge_write_programs_unit(${unit}_examples.cpp ${examples} ${studies} ${benchmarks})
  monge_tidy(examples ${unit}_examples.cpp)
  monge_compile_as_program(tidy_examples)
  monge_write_unit(${unit}_cli.cpp ${program_sources} ${PROJECT_SOURCE_DIR}/examples/monge/main.cpp)
  monge_tidy(cli ${unit}_cli.cpp)
  monge_compile_as_program(tidy_cli)
  monge_tidy(replay ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/replay.cpp)
  set_tests_properties(tidy/pool_regression tidy/pool_rest tidy/examples tidy/cli PROPERTIES COST 90)

  file(GLOB library_examples ${PROJECT_SOURCE_DIR}/examples/*.cpp)
  monge_write_programs_unit(${units}/library_examples.cpp ${library_examples})
  set(platform ${CMAKE_CURRENT_SOURCE_DIR}/package/platform.sh)
  monge_script_test(platform/mingw ${platform} mingw ${units}/library_examples.cpp)
  monge_script_test(platform/libcxx ${platform} libcxx ${units}/library_examples.cpp)
  monge_script_test(platform/libcxx_program ${platform} libcxx ${unit}_cli.cpp)
endif()
