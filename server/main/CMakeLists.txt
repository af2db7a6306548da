find_package(Boost CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

add_library(server_flags OBJECT flags.cc)
target_include_directories(server_flags PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(server_flags PUBLIC
  LOCALMASS_VERSION="${PROJECT_VERSION}")
target_link_libraries(server_flags
  PUBLIC localmass::server_runtime PRIVATE CLI11::CLI11)

# Apart from the program's other files, because Beast is slow to compile.
add_library(server_metrics_port OBJECT metrics_port.cc)
target_include_directories(server_metrics_port PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(server_metrics_port
  PRIVATE localmass::server_runtime Boost::headers)

add_executable(localmass-server
  certificates.cc health_port.cc health_reflection.cc heap.cc log.cc main.cc
  metrics.cc tls.cc)
target_link_libraries(localmass-server PRIVATE
  server_flags server_metrics_port localmass::health_proto absl::cleanup
  absl::str_format absl::synchronization
  gRPC::grpc++_reflection nlohmann_json::nlohmann_json OpenSSL::SSL
  prometheus-cpp::core spdlog::spdlog)
localmass_use_header_set(localmass-server schema)

localmass_test(server_program
  SOURCES
    connections_test.cc flags_test.cc limits_test.cc program_test.cc tls_test.cc
  DEPS server_flags server_process nlohmann_json::nlohmann_json
  LABELS server)
