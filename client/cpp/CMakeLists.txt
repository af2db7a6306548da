find_package(absl CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)

localmass_library(client
  SOURCES audit_in_parts.cc coordinate_masses_in_parts.cc pooled_mass_in_parts.cc
    send_parts.cc batch.cc builders.cc call_context.cc channel.cc client.cc model_call.cc
    connection_failure.cc local_target.cc model_replies.cc model_request.cc request_limits.cc
  PUBLIC localmass::proto absl::span absl::status absl::statusor absl::time
  PRIVATE localmass::client_parts absl::cleanup absl::cord absl::function_ref absl::strings OpenSSL::Crypto
    Threads::Threads)
target_include_directories(localmass_client PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

set(policy ${PROJECT_SOURCE_DIR}/proto/service_config.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${policy})
file(READ ${policy} service_config)
configure_file(service_config.h.in generated/service_config.h @ONLY)
target_include_directories(localmass_client PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/generated)

if(LOCALMASS_BUILD_TESTS)
  find_package(Eigen3 CONFIG REQUIRED)
endif()
localmass_test(client
  SOURCES builders_test.cc client_test.cc model_call_test.cc
  DEPS localmass::client Eigen3::Eigen
  LABELS client)

localmass_test(parts
  SOURCES in_parts_test.cc
  DEPS localmass::client localmass::client_parts localmass::embedded
  LABELS client)

if(LOCALMASS_BUILD_TESTS AND LOCALMASS_BUILD_PROGRAMS)
  localmass_test(client_network
    SOURCES proxy_test.cc replicas_test.cc tls_test.cc
    DEPS server_process localmass::client localmass::server_runtime
    LABELS client)
  find_program(HAPROXY_PROGRAM haproxy PATHS /usr/sbin)
  target_compile_definitions(client_network_test PRIVATE
    HAPROXY_PROGRAM="${HAPROXY_PROGRAM}"
    COMMAND_PROGRAM="$<TARGET_FILE:localmass>"
    PROBE_PROGRAM="$<TARGET_FILE:localmass-probe>")
  add_dependencies(client_network_test localmass localmass-probe)
endif()
