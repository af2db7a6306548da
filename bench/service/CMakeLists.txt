# These drive the real server with the tests' own client.
if(NOT TARGET server_process)
  return()
endif()

find_package(absl CONFIG REQUIRED)

add_executable(bench-service-speed speed.cc)
target_link_libraries(bench-service-speed PRIVATE
  server_process localmass::core localmass::health_proto absl::str_format)

add_executable(bench-service-stress stress.cc)
target_link_libraries(bench-service-stress PRIVATE
  server_process localmass::server_runtime absl::str_format)
