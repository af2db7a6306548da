# The seeds are kept as text, so that they can be read and edited.
set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
add_custom_command(OUTPUT ${seeds}/stamp
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/encode-seeds $<TARGET_FILE:protobuf::protoc>
    ${PROJECT_SOURCE_DIR}/proto ${seeds} < ${CMAKE_CURRENT_SOURCE_DIR}/seeds.txt
  DEPENDS encode-seeds seeds.txt)
add_custom_target(request_seeds ALL DEPENDS ${seeds}/stamp)
add_dependencies(fuzzers request_seeds)

localmass_fuzzer(request
  SOURCES number_mutator.cc request_fuzzer.cc
  DEPS localmass::server_handlers CORPUS ${seeds})
localmass_fuzzer(wire_scan
  SOURCES wire_scan_fuzzer.cc DEPS localmass::server_admission CORPUS ${seeds})
localmass_fuzzer(cgroup SOURCES cgroup_fuzzer.cc DEPS localmass::server_runtime)
