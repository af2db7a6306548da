#include "core/density/smoothed_log_density.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

double StrengthIn(size_t dimension) {
  return static_cast<double>(dimension + 1) / 2;
}

double SquaredLength(absl::Span<const double> z) {
  return std::inner_product(z.begin(), z.end(), z.begin(), 0.0);
}

}  // namespace

double Barrier(absl::Span<const double> z, double radius, double stiffness) {
  const double used = SquaredLength(z) / Square(radius);
  return used < 1 ? stiffness * StrengthIn(z.size()) * std::log1p(-used)
                  : kLogZero;
}

void AddBarrierDerivatives(absl::Span<const double> z, double radius,
                           size_t first, Derivatives& sum, double stiffness) {
  Derivatives room(z.size(), sum.order(), sum.unit);
  for (size_t j = 0; j < z.size(); ++j) room.Add(j, {-2 * z[j], -2});
  const double strength = stiffness * StrengthIn(z.size());
  sum.AddComposition({strength, -strength}, room, first,
                     Square(radius) - SquaredLength(z));
}

SmoothedLogDensity::SmoothedLogDensity(const LogDensity& exact)
    : PointwiseLogDensity(exact.dimension()),
      scales_(exact.Scales()),
      exact_(exact) {
  traits_ = exact.traits();
}

absl::StatusOr<double> SmoothedLogDensity::ValueAt(absl::Span<const double> z,
                                                   Work& work) const {
  const CenteredBall& ball = traits_.ball;
  if (!ball.Contains(z)) return kLogZero;
  LOCALMASS_ASSIGN_OR_RETURN(double value, ValueWithoutBarrier(z, work));
  if (!ball.IsBounded()) return value;
  if (ball.norm == Norm::kEuclidean)
    return value + Barrier(z, ball.radius, stiffness_);
  for (size_t j = 0; j < z.size(); ++j)
    value += Barrier(z.subspan(j, 1), ball.radius);
  return value;
}

absl::StatusOr<Derivatives> SmoothedLogDensity::Differentiate(
    absl::Span<const double> z, DerivativeOrder order, Work& work) const {
  LOCALMASS_ASSIGN_OR_RETURN(Derivatives sum,
                             DifferentiateWithoutBarrier(z, order, work));
  const CenteredBall& ball = traits_.ball;
  if (ball.IsBounded() && ball.norm == Norm::kEuclidean) {
    AddBarrierDerivatives(z, ball.radius, 0, sum, stiffness_);
  } else if (ball.IsBounded()) {
    for (size_t j = 0; j < z.size(); ++j)
      AddBarrierDerivatives(z.subspan(j, 1), ball.radius, j, sum);
  }
  for (Values* list : {&sum.gradient, &sum.hessian}) {
    std::ranges::replace_if(
        *list, [](double x) { return !std::isfinite(x); }, 0);
  }
  return sum;
}

}  // namespace localmass::core
