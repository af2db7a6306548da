#include "core/density/log_density.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/density/smoothed_log_density.h"
#include "core/exec/status_macros.h"

namespace localmass::core {

Values Points::Point(size_t point) const {
  Values coordinates(dimension);
  for (size_t j = 0; j < dimension; ++j) coordinates[j] = At(point, j);
  return coordinates;
}

bool Singularity::IsNear(const Values& point, const Values& reach) const {
  for (size_t j = 0; j < place.size(); ++j) {
    if (std::abs(point[first + j] - place[j]) > reach[first + j]) return false;
  }
  return true;
}

void Singularity::MoveOnto(Values& point) const {
  std::ranges::copy(place, &point[first]);
}

absl::StatusOr<double> LogDensity::ValueAt(absl::Span<const double> point,
                                           Work& work) const {
  LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                             LogDensities(Points(point), work));
  return logs[0];
}

absl::Status LogDensity::ValuesAndGradients(absl::Span<const double> points,
                                            absl::Span<double> logs,
                                            absl::Span<double> gradients,
                                            Work& work) const {
  for (size_t i = 0; i < logs.size(); ++i) {
    const auto point = points.subspan(i * dimension(), dimension());
    LOCALMASS_ASSIGN_OR_RETURN(logs[i], ValueAt(point, work));
    if (logs[i] == kLogZero) continue;
    LOCALMASS_ASSIGN_OR_RETURN(
        const Derivatives there,
        Differentiate(point, DerivativeOrder::kFirst, work));
    std::ranges::copy(there.gradient, &gradients[i * dimension()]);
  }
  return absl::OkStatus();
}

absl::StatusOr<Derivatives> LogDensity::GradientAndHessian(
    absl::Span<const double> point, Work& work) const {
  LOCALMASS_ASSIGN_OR_RETURN(
      Derivatives found, Differentiate(point, DerivativeOrder::kSecond, work));
  if (found.HasHessian()) return found;
  // The cube root of a double's precision suits central differences.
  constexpr double kStepInScales = 6e-6;
  const Values scales = Scales();
  found.hessian.resize(point.size() * point.size());
  for (size_t i = 0; i < point.size(); ++i) {
    const double step = kStepInScales * std::max(scales[i], std::abs(point[i]));
    for (const double sign : {1, -1}) {
      Values moved(point.begin(), point.end());
      moved[i] += sign * step;
      LOCALMASS_ASSIGN_OR_RETURN(
          const Derivatives there,
          Differentiate(moved, DerivativeOrder::kFirst, work));
      for (size_t j = 0; j < point.size(); ++j) {
        const double half = sign * there.gradient[j] / (4 * step);
        found.Second(i, j) += half;
        found.Second(j, i) += half;
      }
    }
  }
  return found;
}

absl::StatusOr<LogDensity::ValuesAndMargins> LogDensity::WithMargins(
    const Points& points, Work& work) const {
  LOCALMASS_ASSIGN_OR_RETURN(Values logs, LogDensities(points, work));
  return ValuesAndMargins{std::move(logs), Values(points.count, kInfinity)};
}

Values LogDensity::Scales() const {
  return Values(dimension(), std::min(1 / traits_.unit, traits_.ball.radius));
}

LineMeasure LogDensity::PriorOf(size_t coordinate) const {
  LineMeasure line;
  kNormalFamily.add(
      {traits_.origin[coordinate], traits_.unit * Scales()[coordinate]}, 0,
      line);
  return line;
}

std::unique_ptr<SmoothedLogDensity> LogDensity::Smoothed(
    const Points& /*typical*/) const {
  return std::make_unique<SmoothedLogDensity>(*this);
}

absl::StatusOr<Values> PointwiseLogDensity::LogDensities(const Points& points,
                                                         Work& work) const {
  Values logs(points.count);
  for (size_t i = 0; i < points.count; ++i) {
    LOCALMASS_ASSIGN_OR_RETURN(logs[i], ValueAt(points.Point(i), work));
  }
  return logs;
}

}  // namespace localmass::core
