#include "core/divergence/gaussian_moments.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "core/exec/status_macros.h"
#include "core/numerics/contour_kernels.h"

namespace localmass::core {
namespace {

using Complex = std::complex<double>;
using Eigen::Index;

struct TiltedMoments {
  Complex mean;
  Complex mean_square;
  double rounding = 0;  // Of the form's values.
};

double Size(const Complex& value) {
  return std::abs(value.real()) + std::abs(value.imag());
}

// A tilt by exp(-s |x|^2 / radius^2) leaves the coordinates independent
// normals, with complex means and variances. The usual moments of a quadratic
// form hold.
TiltedMoments Tilt(const Quadratic& form, const Eigen::ArrayXd& scales,
                   const Eigen::ArrayXd& offsets, double radius, Complex s) {
  const Index rank = scales.size();
  const auto variance_and_mean = [&](Index j) -> std::pair<Complex, Complex> {
    if (s == 0.0) return {1, 0};  // Where a pole's square could underflow.
    const double pole =
        Square(std::clamp(radius / scales[j], kLeastRadiusInScales,
                          kMostRadiusInScales)) /
        2;
    const Complex inverse = std::conj(s + pole) / std::norm(s + pole);
    return std::pair(pole * inverse, -offsets[j] / scales[j] * s * inverse);
  };
  Eigen::VectorXcd pulled;
  Complex variance = 0;
  const bool dense = form.quadratic.size() > 0;
  if (dense) {
    pulled = Eigen::VectorXcd::Zero(rank);
    Eigen::VectorXcd variances(rank);
    Eigen::VectorXcd means(rank);
    for (Index j = 0; j < rank; ++j)
      std::tie(variances[j], means[j]) = variance_and_mean(j);
    for (Index j = 0; j < rank; ++j) {
      Complex spread = 0;
      for (Index i = 0; i < rank; ++i) {
        pulled[j] += form.quadratic(i, j) * means[i];
        spread += Square(form.quadratic(i, j)) * variances[i];
      }
      variance += 2.0 * spread * variances[j];
    }
  }
  Complex mean = form.constant;
  double size = form.constant_size;
  double reach = 0;
  for (Index j = 0; j < rank; ++j) {
    const auto [own_variance, own_mean] = variance_and_mean(j);
    const Complex pull = dense ? pulled[j] : form.diagonal[j] * own_mean;
    const Complex spread = form.diagonal[j] * own_variance;
    const Complex slope = form.linear[j] + 2.0 * pull;
    mean += own_mean * (form.linear[j] + pull) + spread;
    variance +=
        own_variance * slope * slope + (dense ? 0 : 2.0 * spread * spread);
    size +=
        Size(own_mean) * (std::abs(form.linear[j]) + Size(pull)) + Size(spread);
    reach += std::norm(own_mean);
  }
  return {.mean = mean,
          .mean_square = mean * mean + variance,
          .rounding = 4 * kEpsilon * size +
                      form.absolute_error *
                          (std::sqrt(static_cast<double>(rank)) + reach)};
}

}  // namespace

absl::Status SetMeans(const Quadratic& form, const Eigen::ArrayXd& scales,
                      const Eigen::ArrayXd& offsets, const ContourRule& rule,
                      PathPoint& point, Work& work) {
  std::vector<TiltedMoments> tilted(rule.nodes.size());
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      std::ssize(tilted),
      static_cast<double>(scales.size()) +
          static_cast<double>(form.quadratic.size()) / 16,
      [&](int64_t i) {
        tilted[i] = Tilt(form, scales, offsets, rule.radius, rule.nodes[i]);
        return absl::OkStatus();
      }));

  const auto mean_of = [&](Complex TiltedMoments::*moment, double& error) {
    double fine = 0;
    double coarse = 0;
    double size = 0;
    for (size_t i = 0; i < tilted.size(); ++i) {
      const Complex term = rule.weights[i] * (tilted[i].*moment);
      fine += term.imag();
      coarse += term.imag() * (i + 1 == tilted.size() ? 1 : i % 2 == 0 ? 2 : 0);
      size += Size(term);
    }
    // As for the mass, halving the step squares the error.
    error = size * (rule.relative_error + 16 * kEpsilon) +
            (size > 0 ? 10 * Square(fine - coarse) / size : 0);
    return fine;
  };
  point.mean = mean_of(&TiltedMoments::mean, point.mean_error);
  point.mean_square =
      mean_of(&TiltedMoments::mean_square, point.mean_square_error);
  double rounding = 0;
  for (size_t i = 0; i < tilted.size(); ++i) {
    rounding += Size(rule.weights[i]) * tilted[i].rounding;
  }
  point.mean_error += rounding;
  point.mean_square_error +=
      rounding * (2 * std::sqrt(std::abs(point.mean_square)) + rounding);
  return absl::OkStatus();
}

}  // namespace localmass::core
