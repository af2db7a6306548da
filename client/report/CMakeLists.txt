find_package(absl CONFIG REQUIRED)

localmass_library(report
  SOURCES compare.cc index.cc layout.cc mass.cc number_text.cc
  PUBLIC localmass::proto
  PRIVATE absl::str_format absl::strings)

localmass_test(report SOURCES report_test.cc DEPS localmass::report LABELS client)
