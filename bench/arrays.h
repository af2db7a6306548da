// The C++ side of bench/programs.py.
#ifndef BENCH_ARRAYS_H_
#define BENCH_ARRAYS_H_

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_format.h"
#include "localmass/core/ball_mass.h"
#include "localmass/core/posterior.h"

namespace localmass::bench {

// From standard input: a count, and that many doubles, as they lie in memory.
inline std::vector<double> ReadArray() {
  uint64_t count = 0;
  if (std::fread(&count, sizeof(count), 1, stdin) != 1) std::abort();
  std::vector<double> values(count);
  if (std::fread(values.data(), sizeof(double), count, stdin) != count) {
    std::abort();
  }
  return values;
}

// The design, and then the responses.
inline core::Regression ReadLogisticRegression() {
  core::Regression regression{.family = core::Regression::kLogistic,
                              .design = {.values = ReadArray()},
                              .response = ReadArray()};
  core::Matrix& design = regression.design;
  design.rows = std::ssize(regression.response);
  design.columns = std::ssize(design.values) / design.rows;
  return regression;
}

inline void PrintArray(const std::vector<double>& values) {
  for (const double value : values) absl::PrintF("%.17g ", value);
  absl::PrintF("\n");
}

inline void PrintLogMasses(const core::BallMasses& answer) {
  std::vector<double> logs;
  logs.reserve(answer.masses.size());
  for (const core::BallMass& ball : answer.masses) {
    logs.push_back(ball.log_mass.value);
  }
  PrintArray(logs);
}

}  // namespace localmass::bench

#endif  // BENCH_ARRAYS_H_
