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

# The files <folder>/*_test.cpp make one executable, bin/test_<folder>. The library's folders would
# repeat the same instantiations, so theirs are built only on request, and their tests run from a few
# pools. One pool for all would be slower, since GCC's time grows faster than a unit's size. A pool
# puts each file in a namespace. The names of files and of test cases must differ throughout it.
set(pools regression clouds lecture scalars)
set(regression_folders basis prior loss mcmc diagnostics calibration regression inference prediction
  io pipeline plot)
set(clouds_folders transport multivariate)
set(lecture_folders dependence functional mixture)
set(scalars_folders core measure scalars)
foreach(pool IN LISTS pools)
  set(pool_${pool} "")
  foreach(folder IN LISTS ${pool}_folders)
    set(pool_of_${folder} pool_${pool})
  endforeach()
endforeach()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB sources ${folder}/*_test.cpp)
  monge_write_unit(${units}/test_${folder}.cpp ${sources})
  monge_test_executable(test_${folder})
  if(folder STREQUAL "program")
    set(runner test_program)
    target_link_libraries(test_program PRIVATE monge_program)
  elseif(pool_of_${folder})
    set(runner ${pool_of_${folder}})
    list(APPEND ${runner} ${sources})
    set_target_properties(test_${folder} PROPERTIES EXCLUDE_FROM_ALL ON)
  else()
    message(FATAL_ERROR "tests/${folder} is in no pool")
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
endforeach()
monge_tidy_test(program ${units}/test_program.cpp)

# Each fuzzer runs on the inputs in its folder, which include those that once failed.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzzer.cpp)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE _fuzzer "" corpus ${name})
  add_executable(${name} ${source} fuzz/replay.cpp)
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE monge_warnings)
  target_compile_options(${name} PRIVATE -O0 -UNDEBUG)
  monge_compile_as_program(${name})
  monge_test(fuzz/${corpus} 5 ${name} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/${corpus})
  monge_tidy_test(${name} ${source})
endforeach()

if(MONGE_SANITIZE)
  file(GLOB sources */*_test.cpp)
  monge_files_matching(threaded "\\[threads\\]" ${sources})
  monge_write_programs_unit(${units}/test_threads.cpp ${threaded})
  monge_test_executable(test_threads)
  set_target_properties(test_threads PROPERTIES MONGE_THREADED ON)
  monge_test(platform/threads 20 test_threads [threads]~[.])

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
set_tests_properties(package/layouts PROPERTIES COST 60)  # The longest starts first.

# Studies take minutes, and are built on request: cmake --build <folder> --target study_<name>.
file(GLOB studies CONFIGURE_DEPENDS studies/*.cpp)
foreach(source IN LISTS studies)
  get_filename_component(name ${source} NAME_WE)
  add_executable(study_${name} EXCLUDE_FROM_ALL ${source})
  target_include_directories(study_${name} PRIVATE .)
  target_link_libraries(study_${name} PRIVATE monge::monge monge_native monge_plot monge_warnings)
endforeach()

include(design/programs.cmake)

foreach(pool IN LISTS pools)
  list(TRANSFORM pool_${pool} REPLACE "^.*/" "" OUTPUT_VARIABLE names)
  set(distinct ${names})
  list(REMOVE_DUPLICATES distinct)
  if(NOT names STREQUAL distinct)
    message(FATAL_ERROR "Two files of pool_${pool} have one name, so their tests would run twice")
  endif()
  monge_write_programs_unit(${units}/pool_${pool}.cpp ${pool_${pool}})
  monge_test_executable(pool_${pool})
  monge_tidy_test(pool_${pool} ${units}/pool_${pool}.cpp)
endforeach()

if(MONGE_LINT)
  foreach(compiler IN ITEMS g++ clang++)
    monge_script_test(headers/${compiler} ${CMAKE_CURRENT_SOURCE_DIR}/design/headers.sh ${compiler})
    set_tests_properties(headers/${compiler} PROPERTIES COST 100)
  endforeach()

  file(GLOB paper ${PROJECT_SOURCE_DIR}/examples/paper/*.cpp)
  file(GLOB benchmarks CONFIGURE_DEPENDS benchmarks/*_benchmark.cpp)
  set(unit ${units}/tidy)
  monge_write_programs_unit(${unit}_examples.cpp ${examples} ${paper} ${studies} ${benchmarks})
  monge_tidy(examples ${unit}_examples.cpp)
  monge_compile_as_program(tidy_examples)
  get_target_property(program_sources monge_program SOURCES)
  monge_write_unit(${unit}_cli.cpp ${program_sources} ${PROJECT_SOURCE_DIR}/examples/monge/main.cpp)
  monge_tidy(cli ${unit}_cli.cpp)
  monge_compile_as_program(tidy_cli)
  monge_tidy(replay ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/replay.cpp)
  set_tests_properties(tidy/pool_regression tidy/pool_lecture tidy/examples tidy/cli PROPERTIES COST 90)

  monge_write_programs_unit(${units}/library_examples.cpp ${examples})
  set(platform ${CMAKE_CURRENT_SOURCE_DIR}/package/platform.sh)
  monge_script_test(platform/mingw ${platform} mingw ${units}/library_examples.cpp)
  monge_script_test(platform/libcxx ${platform} libcxx ${units}/library_examples.cpp)
  monge_script_test(platform/libcxx_program ${platform} libcxx ${unit}_cli.cpp)
  monge_script_test(platform/libcxx_consumers ${CMAKE_CURRENT_SOURCE_DIR}/package/consumers_test.sh)
  set_property(TEST platform/libcxx_consumers APPEND PROPERTY ENVIRONMENT
    CXX=clang++ CXXFLAGS=-stdlib=libc++)
endif()
