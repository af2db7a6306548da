# bench/run runs these, and writes their figures into docs/performance.md.

find_package(absl CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
add_custom_target(benchmarks)

# localmass_benchmark(NAME SOURCES ... DEPS ...) makes the program bench-NAME.
function(localmass_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS")
  add_executable(bench-${name} ${arg_SOURCES})
  target_include_directories(bench-${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(bench-${name} PRIVATE ${arg_DEPS} absl::str_format)
  add_dependencies(benchmarks bench-${name})
endfunction()

localmass_benchmark(gaussian-grid SOURCES comp_quad_form.cc gaussian_grid.cc
  DEPS core_cases ${CMAKE_DL_LIBS})
localmass_benchmark(audit-draws SOURCES audit/draws.cc DEPS localmass::core)
localmass_benchmark(audit-weights SOURCES audit/weights.cc DEPS localmass::core)
localmass_benchmark(bayes-factor-coverage SOURCES bayes_factor/coverage.cc
  DEPS localmass::core)
localmass_benchmark(calibration SOURCES calibration.cc DEPS core_cases)
localmass_benchmark(coordinates-core SOURCES coordinates/core.cc DEPS localmass::core)
localmass_benchmark(curves-core SOURCES curves/core.cc DEPS localmass::core)
localmass_benchmark(free-energy-coverage SOURCES free_energy/coverage.cc
  DEPS core_cases Eigen3::Eigen)
localmass_benchmark(low-rank-curve SOURCES low_rank/curve.cc DEPS localmass::core)
localmass_benchmark(model-laplace SOURCES model/laplace.cc DEPS localmass::core)
localmass_benchmark(network-families SOURCES network/families.cc DEPS core_cases)
localmass_benchmark(network-pooled SOURCES network/pooled.cc DEPS localmass::core)
localmass_benchmark(posterior-coverage SOURCES posterior/coverage.cc DEPS core_cases)
localmass_benchmark(posterior-curve SOURCES posterior/curve.cc DEPS localmass::core)
localmass_benchmark(user-model-coverage SOURCES user_model/coverage.cc DEPS core_cases)

if(TARGET localmass::draws_files)
  localmass_benchmark(read-draws SOURCES readers/read_draws.cc
    DEPS localmass::draws_files)
endif()

# These drive the real server with the tests' own client.
if(TARGET server_process)
  add_library(bench_inputs STATIC service/inputs.cc)
  target_link_libraries(bench_inputs PUBLIC server_process)

  localmass_benchmark(curves-loopback SOURCES curves/loopback.cc
    DEPS server_process localmass::health_proto)
  localmass_benchmark(scaling-tenfold SOURCES scaling/tenfold.cc DEPS bench_inputs)
  localmass_benchmark(stan-stream SOURCES stan/stream.cc
    DEPS server_process localmass::server_convert localmass::stan)
  localmass_benchmark(service-speed SOURCES service/speed.cc
    DEPS server_process localmass::core)
  localmass_benchmark(service-stress SOURCES service/stress.cc
    DEPS bench_inputs localmass::server_runtime)
endif()
