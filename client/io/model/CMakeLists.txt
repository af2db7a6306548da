find_package(absl CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)

localmass_library(table_models
  SOURCES data_table.cc default_prior.cc estimated_noise.cc formula.cc levels.cc
    model.cc prior.cc regression.cc scales.cc
  PUBLIC localmass::io
  PRIVATE absl::str_format Eigen3::Eigen)

localmass_test(table_models
  SOURCES model_test.cc
  DEPS localmass::table_models
  LABELS client)

localmass_fuzzer(table
  SOURCES fuzz/table_fuzzer.cc
  DEPS localmass::table_models
  CORPUS fuzz/table_seeds)
