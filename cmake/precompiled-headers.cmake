# Parsing these headers takes 1.5 to 4 seconds in every file, so each set is
# parsed once. Sources still include what they use: clang-tidy reads them
# without the sets.

set(localmass_standard_headers
  <algorithm> <array> <cmath> <functional> <map> <memory> <numeric> <optional>
  <set> <string> <variant> <vector>
  <absl/algorithm/container.h> <absl/container/flat_hash_map.h>
  <absl/container/inlined_vector.h> <absl/functional/function_ref.h>
  <absl/status/statusor.h> <absl/strings/str_cat.h> <absl/strings/str_format.h>
  <absl/strings/str_join.h> <absl/strings/str_split.h>)

# localmass_header_set(NAME HEADERS ... DEPS ... [OPTIONS ...])
# OPTIONS are those of the targets that use the set, which must have the same.
function(localmass_header_set name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;DEPS;OPTIONS")
  set(empty ${PROJECT_BINARY_DIR}/empty.cc)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  set(target localmass_${name}_headers)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${empty})
  target_link_libraries(${target} PRIVATE absl::statusor ${arg_DEPS})
  target_compile_options(${target} PRIVATE ${arg_OPTIONS})
  target_precompile_headers(${target} PRIVATE
    ${localmass_standard_headers} ${arg_HEADERS})
endfunction()

# localmass_use_header_set(TARGET NAME)
function(localmass_use_header_set target name)
  target_precompile_headers(${target} REUSE_FROM localmass_${name}_headers)
  # A program would otherwise be compiled with -fPIE, unlike the set.
  target_compile_options(${target} PRIVATE -fPIC)
endfunction()

# The first lets ccache see what a set holds. The second keeps Clang's set valid
# when it comes from the cache.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
