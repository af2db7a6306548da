// How often a Bayes factor from draws holds the exact one, in its interval or
// under its bound. The program fails if a cell misses the aim.
//
//   bench-bayes-factor-coverage [SEEDS [FIRST_SEED]]

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <future>
#include <iostream>
#include <numbers>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "bench/rows.h"
#include "core/testing/chains.h"
#include "localmass/core/bayes_factor.h"

namespace localmass::core {
namespace {

using std::numbers::pi;

constexpr double kAim = 0.93;
constexpr double kPriorScale = 10;
constexpr std::array<double, 6> kDistances = {1, 2, 2.5, 3, 4, 5};
constexpr double kRadius = 0.1;  // In standard deviations, as distances are.

double NormalDensity(double x) {
  return std::exp(-x * x / 2) / std::sqrt(2 * pi);
}
double NormalTail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

// A posterior with mean 0 and variance 1.
struct StudiedLaw {
  std::string name;
  std::function<double(double)> density;
  std::function<double(double)> tail;  // P(X > x)
  Transform transform;
  double correlation = 0;
};

// Gumbel's law, or with a sign of -1 its mirror image.
StudiedLaw GumbelLaw(std::string name, double sign) {
  const double rate = pi / std::sqrt(6);
  const auto hazard = [=](double x) {
    return std::exp(-sign * x * rate - std::numbers::egamma);
  };
  return {
      std::move(name),
      [=](double x) { return rate * hazard(x) * std::exp(-hazard(x)); },
      [=](double x) {
        return sign > 0 ? -std::expm1(-hazard(x)) : std::exp(-hazard(x));
      },
      {1, [=](const double* z) {
         return -sign / rate *
                (std::log(-std::log(NormalTail(z[0]))) + std::numbers::egamma);
       }}};
}

std::vector<StudiedLaw> StudiedLaws() {
  return {
      {"Normal", NormalDensity, NormalTail},
      GumbelLaw("Gumbel, long tail", 1),
      GumbelLaw("Gumbel, short tail", -1),
      {"Student's t, 3 degrees",
       [](double x) { return 2 / pi / std::pow(1 + x * x, 2); },
       [](double x) { return 0.5 - (std::atan(x) + x / (1 + x * x)) / pi; },
       {4,
        [](const double* z) { return z[0] / std::hypot(z[1], z[2], z[3]); }}},
      {"Normal, AR(0.9)", NormalDensity, NormalTail, {}, 0.9}};
}

double ExactLogFactor(const StudiedLaw& law, double center, double radius) {
  if (radius == 0) {
    return std::log(NormalDensity(center / kPriorScale) / kPriorScale) -
           std::log(law.density(center));
  }
  const auto log_odds = [](double p) { return std::log(p) - std::log1p(-p); };
  return log_odds(NormalTail((center - radius) / kPriorScale) -
                  NormalTail((center + radius) / kPriorScale)) -
         log_odds(law.tail(center - radius) - law.tail(center + radius));
}

double MedianOf(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// The runs of one law at one null.
struct CoverageCell {
  void Add(const absl::StatusOr<BayesFactors>& answer, double exact) {
    ++runs;
    if (!answer.ok() || std::isinf(answer->factors[0].log_lower)) {
      ++refused;
      return;
    }
    const BayesFactor& factor = answer->factors[0];
    if (factor.log_lower <= exact && exact <= factor.log_upper) ++held;
    if (factor.log_bayes_factor) {
      half_widths.push_back((factor.log_upper - factor.log_lower) / 2);
    } else {
      slacks.push_back(exact - factor.log_lower);
    }
  }

  double ShareHeld() const { return static_cast<double>(held) / runs; }

  // The share that held, and the median of the more frequent kind of answer.
  std::string Text() const {
    std::string share = absl::StrFormat("%.1f%%", 100 * ShareHeld());
    if (half_widths.size() > slacks.size())
      return absl::StrFormat("%s, ±%.2f", share, MedianOf(half_widths));
    if (slacks.empty()) return share;
    const double slack = MedianOf(slacks);
    return slack > 99 ? share + ", slack over 99"
                      : absl::StrFormat("%s, slack %.1f", share, slack);
  }

  int runs = 0;
  int held = 0;
  int refused = 0;
  std::vector<double> half_widths;
  std::vector<double> slacks;
};

using CoverageRow = std::array<CoverageCell, kDistances.size()>;

CoverageRow RunRow(const StudiedLaw& law, int64_t rows, double radius,
                   int seeds, int first_seed) {
  const Measure prior = Normal({0}, {kPriorScale}).value();
  CoverageRow cells;
  for (int seed = first_seed; seed < first_seed + seeds; ++seed) {
    std::mt19937_64 engine(seed);
    const Measure draws = AsChains(RunChains(
        {.rows = rows, .correlation = law.correlation, .law = law.transform},
        engine));
    for (size_t k = 0; k < cells.size(); ++k) {
      cells[k].Add(
          ComputeBayesFactors(prior, draws,
                              {.center = {kDistances[k]}, .radius = {radius}}),
          ExactLogFactor(law, kDistances[k], radius));
    }
  }
  return cells;
}

// Prints one row, and says whether it meets the aim.
bool ReportRow(const std::string& table, const StudiedLaw& law, int64_t rows,
               const CoverageRow& cells) {
  int refused = 0;
  bool met = true;
  for (const CoverageCell& cell : cells) {
    refused += cell.refused;
    met = met && cell.ShareHeld() >= kAim;
  }
  bench::PrintRow(table, law.name, bench::Count(rows), cells[0].Text(),
                  cells[1].Text(), cells[2].Text(), cells[3].Text(),
                  cells[4].Text(), cells[5].Text(), bench::Count(refused));
  return met && refused == 0;
}

bool StudyCoverage(int seeds, int first_seed) {
  bool met = true;
  for (const StudiedLaw& law : StudiedLaws()) {
    for (const int64_t rows : {1000, 4000}) {
      std::future<CoverageRow> intervals = std::async(
          std::launch::async, RunRow, law, rows, kRadius, seeds, first_seed);
      const CoverageRow points = RunRow(law, rows, 0, seeds, first_seed);
      met = ReportRow("bayes-factor-point", law, rows, points) && met;
      met =
          ReportRow("bayes-factor-interval", law, rows, intervals.get()) && met;
    }
  }
  return met;
}

}  // namespace
}  // namespace localmass::core

int main(int argc, char** argv) {
  int seeds = 200;
  int first_seed = 0;
  if (argc > 3 || (argc > 1 && !absl::SimpleAtoi(argv[1], &seeds)) ||
      (argc > 2 && !absl::SimpleAtoi(argv[2], &first_seed)) || seeds < 1) {
    std::cerr << "usage: bench-bayes-factor-coverage [SEEDS [FIRST_SEED]]\n";
    return 2;
  }
  const bool met = localmass::core::StudyCoverage(seeds, first_seed);
  if (!met) std::cerr << "A run was refused, or a cell held in under 93%.\n";
  return met ? 0 : 1;
}
