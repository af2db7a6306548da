find_package(absl CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

localmass_library(cli
  SOURCES bayes_inputs.cc derivation.cc each.cc each_file.cc each_json.cc
    exchange.cc fit.cc flag_values.cc help_text.cc loader.cc measures.cc mode.cc
    option_rules.cc options.cc progress.cc requests.cc run.cc sources.cc
    stan_models.cc
  PRIVATE localmass::arrays_out localmass::client_parts localmass::draws_files
    localmass::embedded localmass::html localmass::io localmass::report
    localmass::stan localmass::table_models absl::cleanup absl::str_format
    CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(options.cc PROPERTIES
  COMPILE_DEFINITIONS LOCALMASS_VERSION="${PROJECT_VERSION}")

add_executable(localmass main.cc)
target_include_directories(localmass PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(localmass PRIVATE localmass::cli localmass::io)

localmass_test(cli
  SOURCES bayes_factor_test.cc coefficient_test.cc derivation_test.cc each_test.cc
    files_test.cc fit_test.cc run_test.cc saved_files_test.cc stan_test.cc
  DEPS server_process localmass::cli localmass::io localmass::report localmass::stan
    nlohmann_json::nlohmann_json ${LIBZIP_LIBRARY}
  LABELS client)
if(LOCALMASS_BUILD_TESTS)
  target_include_directories(cli_test SYSTEM PRIVATE ${LIBZIP_INCLUDE_DIR})
endif()
