find_package(absl CONFIG REQUIRED)
find_package(Threads REQUIRED)

localmass_library(client
  SOURCES batch.cc builders.cc call_context.cc channel.cc client.cc model_call.cc
    model_replies.cc model_request.cc request_limits.cc
  PUBLIC localmass::proto absl::span absl::status absl::statusor absl::time
  PRIVATE absl::cleanup absl::cord absl::function_ref absl::strings Threads::Threads)
target_include_directories(localmass_client PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

if(LOCALMASS_BUILD_TESTS)
  find_package(Eigen3 CONFIG REQUIRED)
endif()
localmass_test(client
  SOURCES builders_test.cc client_test.cc model_call_test.cc
  DEPS localmass::client Eigen3::Eigen
  LABELS client)

if(LOCALMASS_BUILD_TESTS AND LOCALMASS_BUILD_PROGRAMS)
  localmass_test(client_network
    SOURCES replicas_test.cc tls_test.cc
    DEPS server_process localmass::client
    LABELS client)
  find_program(HAPROXY_PROGRAM haproxy PATHS /usr/sbin)
  target_compile_definitions(client_network_test PRIVATE
    HAPROXY_PROGRAM="${HAPROXY_PROGRAM}")
endif()
