cmake_minimum_required(VERSION 3.25)
project(localmass VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Small-ball mass, Mass Index and local RE-KL bounds")

option(LOCALMASS_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LOCALMASS_BUILD_PROGRAMS "Build localmass and localmass-server"
  ${PROJECT_IS_TOP_LEVEL})
option(LOCALMASS_BUILD_BENCHMARKS "Build the benchmarks with the tests" ON)
option(LOCALMASS_BUILD_FUZZERS "Build the libFuzzer targets (needs Clang)" OFF)
option(LOCALMASS_THREAD_TESTS_ONLY "Build only the tests that start threads" OFF)
option(LOCALMASS_CORE_ONLY "Build only the mathematics, which needs no gRPC" OFF)

include(cmake/targets.cmake)

add_subdirectory(core)
if(NOT LOCALMASS_CORE_ONLY)
  add_subdirectory(proto)
  add_subdirectory(server)
  add_subdirectory(client)
  if(LOCALMASS_BUILD_TESTS AND LOCALMASS_BUILD_PROGRAMS)
    add_subdirectory(examples)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
if(LOCALMASS_BUILD_TESTS AND LOCALMASS_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
