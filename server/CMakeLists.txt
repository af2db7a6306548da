find_package(absl CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)

# Each layer may use only those that it links.
localmass_library(server_convert
  SOURCES
    convert/audit_response.cc convert/bayes_factor.cc convert/bayes_factor_prior.cc convert/comparison.cc
    convert/factor.cc convert/family_message.cc convert/loss.cc
    convert/measure.cc convert/model.cc convert/request.cc convert/response.cc
    convert/user_model.cc convert/variables.cc
  PUBLIC localmass::core localmass::proto absl::strings
  PRIVATE absl::str_format)

localmass_library(server_admission
  SOURCES
    admission/cost.cc admission/extent.cc admission/limits.cc
    admission/memory_budget.cc admission/names_cost.cc admission/permits.cc
    admission/scheduler.cc admission/stream_threads.cc admission/wire_scan.cc
  PUBLIC localmass::core localmass::proto absl::strings absl::time
  PRIVATE localmass::server_convert absl::cord absl::inlined_vector absl::str_format)

localmass_library(server_handlers
  SOURCES
    handlers/batch_job.cc handlers/job.cc handlers/model_messages.cc
    handlers/operations.cc
  PUBLIC localmass::server_admission localmass::server_convert)

localmass_library(server_runtime
  SOURCES
    runtime/address.cc runtime/call.cc runtime/host.cc runtime/listener.cc
    runtime/model_stream.cc runtime/served_call.cc runtime/server.cc
    runtime/transport.cc
  PUBLIC localmass::server_admission
  PRIVATE localmass::server_handlers absl::cleanup)

localmass_library(embedded
  SOURCES embedded/embedded.cc
  PUBLIC absl::statusor gRPC::grpc++
  PRIVATE localmass::server_runtime)
target_include_directories(localmass_embedded PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

if(LOCALMASS_BUILD_PROGRAMS)
  add_subdirectory(main)
endif()
if(LOCALMASS_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
if(LOCALMASS_BUILD_TESTS)
  add_subdirectory(testing)
endif()

localmass_test(server_requests
  SOURCES
    admission/memory_budget_test.cc admission/permits_test.cc
    admission/scheduler_test.cc admission/wire_scan_test.cc handlers/job_test.cc
    handlers/model_job_test.cc
  DEPS localmass::server_handlers server_testing
  LABELS server)

localmass_test(server_runtime
  SOURCES
    embedded/embedded_test.cc runtime/host_test.cc runtime/model_stream_test.cc
    runtime/server_test.cc
  DEPS localmass::embedded localmass::server_runtime server_testing
  LABELS server)
