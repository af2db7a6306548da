find_package(absl CONFIG REQUIRED)

localmass_library(report
  SOURCES audit.cc ball_text.cc compare.cc index.cc layout.cc mass.cc
    number_text.cc table.cc
  PUBLIC localmass::proto absl::strings
  PRIVATE absl::str_format)

localmass_test(report SOURCES report_test.cc DEPS localmass::report LABELS client)
