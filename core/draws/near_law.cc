#include "core/draws/near_law.h"

#include <cmath>
#include <utility>

namespace localmass::core {
namespace {

// The series alternates, and beyond this would cancel to too few digits.
constexpr double kLargestTilt = 11;
constexpr int kTerms = 100;

}  // namespace

// Expands the exponential in powers of u, and integrates term by term.
std::optional<NearLaw> NearLaw::Of(const Statistics& natural) {
  const auto [minus_a, b, c] = natural;
  if (!(minus_a < 0 && minus_a > -1e4 &&
        std::abs(b) + std::abs(c) < kLargestTilt)) {
    return std::nullopt;
  }
  // sums[j][m] is the integral of (-log u)^j u^m against the density.
  std::array<std::array<double, 5>, 3> sums = {};
  double coefficient = 1;
  double before = 0;
  for (int n = 0;
       n < kTerms && std::abs(coefficient) + std::abs(before) > 1e-17; ++n) {
    for (int m = 0; m < 5; ++m) {
      const double inverse = 1 / (n + m - minus_a);
      sums[0][m] += coefficient * inverse;
      sums[1][m] += coefficient * inverse * inverse;
      sums[2][m] += 2 * coefficient * inverse * inverse * inverse;
    }
    before = std::exchange(coefficient,
                           (b * coefficient + 2 * c * before) / (n + 1));
  }
  const double total = sums[0][0];
  NearLaw law{
      .natural = natural,
      .log_normaliser = std::log(total),
      .means = {sums[1][0] / total, sums[0][1] / total, sums[0][2] / total}};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const int logs = (i == 0 ? 1 : 0) + (j == 0 ? 1 : 0);
      law.covariance[i][j] =
          sums[logs][i + j] / total - law.means[i] * law.means[j];
    }
  }
  return law;
}

double NearLaw::LogLikelihood(const Statistics& observed) const {
  return Dot(natural, observed) - log_normaliser;
}

// Gauss-Jordan elimination, which needs no pivoting on a covariance.
Statistics NearLaw::Solve(const Freedom& free, Statistics change) const {
  Matrix3 matrix = covariance;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3 && free[i]; ++j) {
      if (j == i) continue;
      const double multiple = matrix[j][i] / matrix[i][i];
      for (int k = 0; k < 3; ++k) matrix[j][k] -= multiple * matrix[i][k];
      change[j] -= multiple * change[i];
    }
  }
  for (int i = 0; i < 3; ++i)
    change[i] = free[i] ? change[i] / matrix[i][i] : 0;
  return change;
}

std::optional<NearLaw> NearLaw::Within(double ratio) const {
  return Of({natural[kPower], natural[kLinear] * ratio,
             natural[kSquare] * ratio * ratio});
}

// Newton's method with step halving; the log likelihood is concave.
std::optional<NearLaw> NearLaw::Fit(const Statistics& observed,
                                    const Freedom& free, double exponent) {
  std::optional<NearLaw> law = Of({-exponent, 0, 0});
  for (int iteration = 0; law && iteration < 40; ++iteration) {
    Statistics miss = observed;
    for (int i = 0; i < 3; ++i) miss[i] -= law->means[i];
    const Statistics step = law->Solve(free, miss);
    if (std::abs(Dot(step, miss)) < 1e-10) return law;
    std::optional<NearLaw> next;
    for (int halvings = 0; halvings < 8 && !next; ++halvings) {
      Statistics natural = law->natural;
      for (int i = 0; i < 3; ++i) natural[i] += std::ldexp(step[i], -halvings);
      next = Of(natural);
      if (next &&
          next->LogLikelihood(observed) < law->LogLikelihood(observed) - 1e-8) {
        next.reset();
      }
    }
    law = next;
  }
  return std::nullopt;
}

}  // namespace localmass::core
