// A benchmark's results, in the form that bench/page.py reads.
#ifndef BENCH_ROWS_H_
#define BENCH_ROWS_H_

#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"

namespace localmass::bench {

template <typename... Cells>
void PrintRow(std::string_view table, const Cells&... cells) {
  ((std::cout << table) << ... << absl::StrFormat("\t%s", cells)) << '\n'
                                                                  << std::flush;
}

inline std::string Count(int64_t value) {
  return value < 1000
             ? absl::StrFormat("%d", value)
             : absl::StrFormat("%s,%03d", Count(value / 1000), value % 1000);
}

inline std::string Seconds(double value) {
  return absl::StrFormat("%g s", value);
}

inline std::string Mebibytes(int64_t bytes) {
  return absl::StrFormat("%g MiB", static_cast<double>(bytes) / (1 << 20));
}

inline std::string Ratio(double value) {
  return absl::StrFormat("%g x", value);
}

inline std::string Percent(double share) {
  return absl::StrFormat("%.0f%%", 100 * share);
}

inline std::string Error(double value) {
  return absl::StrFormat("%.1e", value);
}

}  // namespace localmass::bench

#endif  // BENCH_ROWS_H_
