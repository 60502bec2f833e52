# What the headers need, for this project and for its installed package. Nothing is downloaded.
cmake_policy(VERSION 3.21...3.31)
option(MONGE_USE_HIGHWAY "Sort with Highway's vector instructions, if it is found" OFF)

# One program must not mix two versions of Boost. So if the project finds its own, also after monge,
# monge's headers use that one.
function(monge_follow_boost)
  if(TARGET Boost::headers)
    get_target_property(directories Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
    if(directories)
      set_property(TARGET monge::dependencies PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${directories})
    endif()
  endif()
endfunction()

# Defines the target monge::dependencies, or says in the variable `problem` what is missing. A
# project that already has Eigen's or Boost's target keeps its own.
function(monge_find_dependencies problem)
  set(${problem} "" PARENT_SCOPE)
  if(TARGET monge::dependencies)
    return()
  endif()

  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 CONFIG QUIET)  # Asking for 3.4 would turn Eigen 5 down.
    if(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4)
      set(${problem} "monge needs Eigen 3.4 or later (Debian: libeigen3-dev)." PARENT_SCOPE)
      return()
    endif()
  endif()

  # Some installations of Boost's headers have no CMake package, and find_package(Boost) would leave
  # its choice in the consumer's cache. So this reads the usual hints, and writes none of them.
  if(NOT TARGET Boost::headers)
    set(monge_boost monge_boost-NOTFOUND)
    set(hints ${Boost_INCLUDE_DIR} ${BOOST_INCLUDEDIR} ${Boost_ROOT} ${BOOST_ROOT})
    if(Boost_DIR)
      list(APPEND hints ${Boost_DIR}/../../.. ${Boost_DIR}/../../../..)
    endif()
    find_path(monge_boost boost/version.hpp NO_CACHE NO_DEFAULT_PATH PATH_SUFFIXES include
      HINTS ${hints} ENV BOOST_INCLUDEDIR ENV Boost_ROOT ENV BOOST_ROOT)
    find_path(monge_boost boost/version.hpp NO_CACHE PATH_SUFFIXES include)
    set(version "")
    if(monge_boost)
      file(STRINGS "${monge_boost}/boost/version.hpp" version REGEX "define BOOST_VERSION ")
      string(REGEX MATCH "[0-9]+" version "${version}")
    endif()
    if(NOT version GREATER_EQUAL 107400)
      set(${problem} "monge needs the headers of Boost 1.74 or later (Debian: libboost-dev)."
        PARENT_SCOPE)
      return()
    endif()
  endif()

  find_package(Threads REQUIRED)
  add_library(monge::dependencies INTERFACE IMPORTED GLOBAL)
  target_link_libraries(monge::dependencies INTERFACE Eigen3::Eigen Threads::Threads)
  if(TARGET Boost::headers)
    target_link_libraries(monge::dependencies INTERFACE Boost::headers)
  else()
    target_include_directories(monge::dependencies INTERFACE "${monge_boost}")
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL monge_follow_boost)
  endif()

  if(MONGE_USE_HIGHWAY)
    find_package(hwy 1 CONFIG QUIET)
    if(TARGET hwy::hwy_contrib)
      target_link_libraries(monge::dependencies INTERFACE hwy::hwy_contrib hwy::hwy)
      target_compile_definitions(monge::dependencies INTERFACE MONGE_USE_HIGHWAY)
    endif()
  endif()
endfunction()
