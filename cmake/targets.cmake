# The ways in which this project declares a target.

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Compiling each target as one unit parses its headers only once.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()
add_compile_options(-Wall -Wextra -Werror=switch -Wno-missing-field-initializers)

include(${CMAKE_CURRENT_LIST_DIR}/precompiled-headers.cmake)
find_package(absl CONFIG REQUIRED)

if(LOCALMASS_BUILD_TESTS)
  enable_testing()
  find_package(GTest CONFIG REQUIRED)
  # Debian's Python packages serve the system's interpreter, not the first on PATH.
  set(LOCALMASS_PYTHON /usr/bin/python3 CACHE FILEPATH "Runs the Python tests")
  # Optimising test bodies doubles the build's time and shows nothing.
  set(localmass_test_options -O0)
  localmass_header_set(core_test HEADERS <gmock/gmock.h> <random>
    DEPS GTest::gmock OPTIONS ${localmass_test_options})
endif()

# localmass_library(NAME SOURCES ... [PUBLIC deps...] [PRIVATE deps...]
#                   [HEADER_SET name] [INCLUDE_ROOT folder])
# Makes the static library localmass_NAME, also known as localmass::NAME. Its
# precompiled headers are the schema's unless it names others, or `none`.
function(localmass_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER_SET;INCLUDE_ROOT"
    "SOURCES;PUBLIC;PRIVATE")
  if(NOT arg_INCLUDE_ROOT)
    set(arg_INCLUDE_ROOT ${PROJECT_SOURCE_DIR})
  endif()
  add_library(localmass_${name} STATIC ${arg_SOURCES})
  add_library(localmass::${name} ALIAS localmass_${name})
  set_target_properties(localmass_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(localmass_${name} PUBLIC cxx_std_20)
  target_include_directories(localmass_${name} PRIVATE ${arg_INCLUDE_ROOT})
  target_link_libraries(localmass_${name}
    PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(NOT arg_HEADER_SET)
    localmass_use_header_set(localmass_${name} schema)
  elseif(NOT arg_HEADER_SET STREQUAL none)
    localmass_use_header_set(localmass_${name} ${arg_HEADER_SET})
  endif()
  set_property(GLOBAL APPEND PROPERTY LOCALMASS_LIBRARIES localmass_${name})
endfunction()

# Removes from the named list the test files that have no test named *Thread*.
function(localmass_keep_thread_tests list)
  set(kept)
  foreach(source IN LISTS ${list})
    file(READ ${source} text)
    if(NOT source MATCHES "_test\\.cc$" OR text MATCHES "TEST[_FP]*\\([^)]*Thread")
      list(APPEND kept ${source})
    endif()
  endforeach()
  set(${list} ${kept} PARENT_SCOPE)
endfunction()

# localmass_test(NAME SOURCES ... DEPS ... [LABELS ...])
# Makes the GoogleTest program NAME_test.
function(localmass_test name)
  if(NOT LOCALMASS_BUILD_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS;LABELS")
  if(LOCALMASS_THREAD_TESTS_ONLY)
    localmass_keep_thread_tests(arg_SOURCES)
    if(NOT arg_SOURCES MATCHES "_test\\.cc")
      return()
    endif()
  endif()
  add_executable(${name}_test ${arg_SOURCES})
  set_target_properties(${name}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_test PRIVATE ${arg_DEPS} GTest::gmock_main)
  target_compile_options(${name}_test PRIVATE ${localmass_test_options})
  if(core IN_LIST arg_LABELS)
    localmass_use_header_set(${name}_test core_test)
  else()
    localmass_use_header_set(${name}_test schema_test)
  endif()
  add_test(NAME ${name} COMMAND ${name}_test
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 600)
endfunction()

if(LOCALMASS_BUILD_FUZZERS)
  enable_testing()
  add_custom_target(fuzzers)
  set(LOCALMASS_FUZZ_SECONDS 5 CACHE STRING "How long each fuzzer's test runs")
endif()

# localmass_fuzzer(NAME SOURCES ... DEPS ... [CORPUS folder of seeds])
# Makes the libFuzzer program NAME_fuzzer, and a test that runs it.
function(localmass_fuzzer name)
  if(NOT LOCALMASS_BUILD_FUZZERS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CORPUS" "SOURCES;DEPS")
  set(folder ${PROJECT_BINARY_DIR}/fuzz)
  add_executable(${name}_fuzzer ${arg_SOURCES})
  add_dependencies(fuzzers ${name}_fuzzer)
  set_target_properties(${name}_fuzzer PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${folder})
  target_include_directories(${name}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_fuzzer PRIVATE ${arg_DEPS} -fsanitize=fuzzer)
  # libFuzzer writes what it finds into the first folder: not the seeds'.
  file(MAKE_DIRECTORY ${folder}/${name}_corpus)
  if(arg_CORPUS)
    cmake_path(ABSOLUTE_PATH arg_CORPUS)
  endif()
  add_test(NAME ${name}_fuzzer
    COMMAND ${name}_fuzzer -max_total_time=${LOCALMASS_FUZZ_SECONDS} -timeout=60
      ${name}_corpus ${arg_CORPUS}
    WORKING_DIRECTORY ${folder})
  set_tests_properties(${name}_fuzzer PROPERTIES LABELS fuzz)
endfunction()
