cmake_minimum_required(VERSION 3.21...3.31)
project(monge VERSION 2.0.0 LANGUAGES CXX
  DESCRIPTION "Statistics on probability distributions through optimal transport")

include(GNUInstallDirs)
if(PROJECT_IS_TOP_LEVEL)
  option(MONGE_USE_HIGHWAY "Sort with Highway's vector instructions, if it is found" ON)
  set(system_headers "")
else()
  set(system_headers SYSTEM)  # A consumer's warning flags are for its own code.
endif()
include(cmake/monge-dependencies.cmake)

add_library(monge INTERFACE)
add_library(monge::monge ALIAS monge)
target_compile_features(monge INTERFACE cxx_std_20)
target_include_directories(monge ${system_headers} INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

monge_find_dependencies(problem)
if(problem)
  message(FATAL_ERROR "${problem}")
endif()
target_link_libraries(monge INTERFACE $<BUILD_INTERFACE:monge::dependencies>)

option(MONGE_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})
if(MONGE_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/monge)
  write_basic_package_version_file(monge-config-version.cmake
    COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
  install(DIRECTORY include/monge TYPE INCLUDE)
  install(TARGETS monge EXPORT monge-targets)
  install(EXPORT monge-targets NAMESPACE monge:: DESTINATION ${package_dir})
  install(FILES cmake/monge-config.cmake cmake/monge-dependencies.cmake
    ${PROJECT_BINARY_DIR}/monge-config-version.cmake DESTINATION ${package_dir})
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/monge)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# All are off, so that installing the library needs only what the library needs.
option(MONGE_BUILD_EXAMPLES "Build the examples and the monge program" OFF)
option(MONGE_BUILD_TESTS "Build the tests, and the examples that they run" OFF)
option(MONGE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
if(NOT (MONGE_BUILD_EXAMPLES OR MONGE_BUILD_TESTS OR MONGE_BUILD_BENCHMARKS))
  message(STATUS "Only the library is configured. See examples/run.sh and tests/run.sh.")
  return()
endif()

include(cmake/development.cmake)
include(cmake/lint.cmake)
if(MONGE_BUILD_TESTS)
  enable_testing()
endif()
add_subdirectory(examples)
if(MONGE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(MONGE_BUILD_BENCHMARKS)
  add_subdirectory(tests/benchmarks)
endif()
