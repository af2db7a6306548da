add_library(server_testing STATIC
  calls.cc crowd.cc excessive_requests.cc heavy_requests.cc models.cc
  requests.cc)
target_include_directories(server_testing PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(server_testing
  PUBLIC localmass::proto absl::function_ref absl::statusor absl::time
  PRIVATE localmass::health_proto)
localmass_use_header_set(server_testing schema)

if(LOCALMASS_BUILD_PROGRAMS)
  add_library(server_process STATIC raw_connection.cc server_process.cc)
  target_link_libraries(server_process PUBLIC server_testing)
  target_compile_definitions(server_process PRIVATE
    LOCALMASS_SERVER_PROGRAM="$<TARGET_FILE:localmass-server>")
  add_dependencies(server_process localmass-server)
endif()
