# `make bench` runs these, and docs/performance.md gives their figures.

add_executable(bench-gaussian-grid comp_quad_form.cc gaussian_grid.cc)
target_link_libraries(bench-gaussian-grid PRIVATE core_cases ${CMAKE_DL_LIBS})

add_executable(bench-dimension dimension.cc)
target_link_libraries(bench-dimension PRIVATE core_cases)

add_executable(bench-calibration calibration.cc)
target_link_libraries(bench-calibration PRIVATE core_cases)

if(TARGET server_process)
  find_package(absl CONFIG REQUIRED)
  add_executable(bench-curve curve.cc)
  target_link_libraries(bench-curve PRIVATE server_process absl::str_format)
endif()

add_subdirectory(readers)
add_subdirectory(service)
add_subdirectory(network)
add_subdirectory(posterior)
