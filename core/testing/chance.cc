#include "core/testing/chance.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

std::string List(const std::vector<double>& values) {
  return absl::StrCat("[", absl::StrJoin(values, ","), "]");
}

std::string Spec(const std::string& name, const std::vector<double>& values) {
  return absl::StrCat("[\"", name, "\",", absl::StrJoin(values, ","), "]");
}

}  // namespace

Chance::Chance() : engine_(GTEST_FLAG_GET(random_seed)) {}

// The standard distributions differ between libraries; the engine does not.
double Chance::Between(double low, double high) {
  return std::lerp(low, high, static_cast<double>(engine_() >> 11) * 0x1p-53);
}

double Chance::Decades(double low, double high) {
  return std::pow(10, Between(low, high));
}

std::vector<double> Chance::Radii(int count, double low, double high) {
  std::vector<double> radii(count);
  for (double& radius : radii) radius = Decades(low, high);
  std::ranges::sort(radii);
  return radii;
}

Matrix Chance::Orthogonal(int dimension) {
  const auto side = static_cast<size_t>(dimension);
  Matrix turn{dimension, dimension, std::vector<double>(side * side)};
  for (size_t i = 0; i < side; ++i) {
    turn.values[i * side + i] = 1;
    for (size_t j = 0; j < i; ++j) {
      const double angle = Between(0, 6);
      for (size_t k = 0; k < side; ++k) {
        double& a = turn.values[i * side + k];
        double& b = turn.values[j * side + k];
        const double turned = std::cos(angle) * a - std::sin(angle) * b;
        b = std::sin(angle) * a + std::cos(angle) * b;
        a = turned;
      }
    }
  }
  return turn;
}

std::string Chance::Family(double decades) {
  const double shapes = std::min(decades, 14.0);
  const double loc = OneOf({0.0, Signed(Decades(-decades, decades))});
  const double scale = Decades(-decades, decades);
  const double shape = Decades(-shapes, shapes);
  const double exponent = std::min(shape, 1e8);
  return OneOf({
      Spec("normal", {loc, scale}),
      Spec("laplace", {loc, scale}),
      Spec("cauchy", {loc, scale}),
      Spec("horseshoe", {loc, scale}),
      Spec("student_t", {shape, loc, scale}),
      Spec("log_normal", {std::log(scale), shape}),
      Spec("uniform", {loc, loc + std::max(scale, std::abs(loc) / 100)}),
      Spec("gamma", {shape, scale}),
      Spec("beta", {shape, Decades(-shapes, shapes)}),
      Spec("half_normal", {scale}),
      Spec("half_cauchy", {scale}),
      Spec("half_student_t", {shape, scale}),
      Spec("exponential", {scale}),
      Spec("inverse_gamma", {shape, std::max(scale, 1e-250)}),
      Spec("log_uniform", {scale, scale * (2 + std::min(shape, 1e6))}),
      Spec("hard_concrete", {Between(-3, 3) * shapes, Signed(scale), shape,
                             OneOf({0.0, -0.1}), OneOf({1.0, 1.1})}),
      Spec("radial", {loc, exponent, OneOf({0.0, -1.0, exponent}), scale}),
  });
}

std::string Chance::LineMeasure(double decades) {
  const double kind = Between(0, 1);
  std::string first = Family(decades);
  if (kind < 0.1) {
    return absl::StrCat("[\"spike_and_slab\",", kind * 10, ",", first, "]");
  }
  if (kind > 0.3) return first;
  const std::string second = Family(decades);
  return absl::StrCat("[\"mixture\",[1,", Decades(-decades, decades), ",0.1],[",
                      first, ",", second, ",[\"atom\",0.5]]]");
}

std::string Chance::Gaussian(int dimension, double decades) {
  const double unit = Decades(-decades, decades);
  const double spread = Between(0, std::min(decades, 10.0));
  const double reach = OneOf({0.0, 1.0, Decades(-spread, spread / 2)});
  std::vector<double> means;
  std::vector<double> scales;
  std::vector<std::string> rows;
  for (int i = 0; i < dimension; ++i) {
    scales.push_back(unit * Decades(-spread, 0));
    means.push_back(scales.back() * reach * Between(-2, 2));
    std::vector<double> row(dimension + 1);
    for (double& entry : row) entry = scales.back() * Between(-1, 1);
    rows.push_back(List(row));
  }
  if (dimension > 8 || OneOf({true, false})) {
    return absl::StrCat("[\"normal\",", List(means), ",", List(scales), "]");
  }
  return absl::StrCat("[\"factor\",", List(means), ",[",
                      absl::StrJoin(rows, ","), "]]");
}

}  // namespace localmass::core
