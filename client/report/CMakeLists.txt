find_package(absl CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)

localmass_library(report
  SOURCES audit.cc audit_conclusion.cc audit_words.cc ball_text.cc bayes_factor.cc
    coefficient.cc compare.cc draws_csv.cc each_ball.cc each_csv.cc
    each_summary.cc fit.cc fit_csv.cc fit_sections.cc fit_words.cc index.cc
    layout.cc mass.cc model_finding.cc number_text.cc table.cc
  PUBLIC localmass::core_naming localmass::proto absl::strings
  PRIVATE localmass::core_numerics absl::str_format Eigen3::Eigen)

localmass_test(report
  SOURCES bayes_factor_test.cc coefficient_test.cc fit_test.cc report_test.cc
  DEPS localmass::report
  LABELS client)
