find_package(absl CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)

# Each layer may use only those that it links.
localmass_library(server_convert
  SOURCES
    convert/measure.cc convert/request.cc convert/response.cc
    convert/variables.cc
  PUBLIC localmass::core localmass::proto absl::strings
  PRIVATE absl::str_format)

localmass_library(server_admission
  SOURCES
    admission/cost.cc admission/limits.cc admission/memory_budget.cc
    admission/scheduler.cc admission/wire_scan.cc
  PUBLIC localmass::core localmass::proto absl::strings absl::time
  PRIVATE absl::cord absl::inlined_vector absl::str_format)

localmass_library(server_handlers
  SOURCES handlers/batch_job.cc handlers/job.cc handlers/operations.cc
  PUBLIC localmass::server_admission
  PRIVATE localmass::server_convert)

localmass_library(server_runtime
  SOURCES runtime/call.cc runtime/host.cc runtime/server.cc runtime/transport.cc
  PUBLIC localmass::server_admission
  PRIVATE localmass::server_handlers)

localmass_library(embedded
  SOURCES embedded/embedded.cc
  PUBLIC absl::statusor gRPC::grpc++
  PRIVATE localmass::server_runtime)
target_include_directories(localmass_embedded PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
