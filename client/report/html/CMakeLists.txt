find_package(absl CONFIG REQUIRED)

localmass_library(html
  SOURCES axis.cc blocks.cc coefficient_plots.cc curve_plot.cc drawing.cc
    factors_plot.cc findings_plot.cc fit_plots.cc interval_plot.cc linear_axis.cc log_axis.cc
    markup.cc overlay_plot.cc page.cc pair_plot.cc plots.cc response_plot.cc
    strips.cc
  PUBLIC localmass::report absl::strings
  PRIVATE absl::str_format)

localmass_test(html
  SOURCES linear_axis_test.cc log_axis_test.cc page_test.cc
  DEPS localmass::html
  LABELS client)

if(LOCALMASS_BUILD_TESTS)
  add_test(NAME browser
    COMMAND ${LOCALMASS_PYTHON} -m pytest -q -p no:cacheprovider
      ${CMAKE_CURRENT_SOURCE_DIR}/browser)
  set_tests_properties(browser PROPERTIES LABELS client TIMEOUT 900
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:$<TARGET_FILE_DIR:localmass>")
endif()
