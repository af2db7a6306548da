find_package(absl CONFIG REQUIRED)

localmass_library(client_parts
  SOURCES coordinate_source.cc measure_source.cc plan.cc
  PUBLIC localmass::core_naming localmass::proto absl::span absl::statusor)
