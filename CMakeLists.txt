cmake_minimum_required(VERSION 3.25)
project(localmass VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Small-ball mass, Mass Index and local RE-KL bounds")

option(LOCALMASS_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/targets.cmake)

add_subdirectory(core)
