find_package(absl CONFIG REQUIRED)

localmass_library(html
  SOURCES blocks.cc curve_plot.cc drawing.cc findings_plot.cc log_axis.cc
    markup.cc page.cc plots.cc
  PUBLIC localmass::proto absl::strings
  PRIVATE localmass::report absl::str_format)
