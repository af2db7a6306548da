#include "core/density/wall.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"

namespace localmass::core {

Slopes SlopesOfLogSigmoid(double x) {
  const double outside = std::exp(-Softplus(x));
  return outside > 0 ? Slopes{outside, -outside * (1 - outside)} : Slopes{};
}

absl::StatusOr<Wall> Wall::Of(const Constraint& constraint, size_t dimension) {
  Wall wall{.temperature = constraint.temperature};
  if (!(wall.temperature == 0 || (wall.temperature >= kSmallestScale &&
                                  wall.temperature <= kLargestInput))) {
    return BadValue("temperature", wall.temperature,
                    "be 0, or positive and between 1e-300 and 1e300");
  }
  if (const auto* set = std::get_if<Inequality>(&constraint.set)) {
    absl::StatusOr<Program> program =
        Compile("expression", set->expression, set->parameters, {});
    if (!program.ok()) return Within("inequality", program.status());
    wall.inequality.emplace(*std::move(program), Matrix{.rows = 1});
    return wall;
  }
  const auto& [normal, offset] = std::get<HalfSpace>(constraint.set);
  LOCALMASS_RETURN_IF_ERROR(
      CheckValues("half_space.normal", normal, Rule::kReal));
  LOCALMASS_RETURN_IF_ERROR(
      CheckValue("half_space.offset", offset, Rule::kReal));
  if (std::ranges::all_of(normal, [](double x) { return x == 0; })) {
    return FieldError("half_space.normal",
                      " is empty or 0; it must have a direction");
  }
  wall.half_space.offset = offset;
  for (size_t j = 0; j < dimension; ++j) {
    wall.half_space.normal.push_back(
        Broadcast(normal)[static_cast<int64_t>(j)]);
  }
  return wall;
}

void Wall::Margins(const PointBlock& points, double* margins) const {
  std::fill_n(margins, points.count, 0);
  if (inequality) return inequality->AddValues(points, margins);
  // The origin's own margin comes last, so that it cannot swallow the offsets.
  long double at_origin = -half_space.offset;
  for (size_t j = 0; j < points.dimension(); ++j) {
    const double slope = half_space.normal[j];
    at_origin += slope * points.origin[j];
    for (size_t i = 0; i < points.count; ++i) {
      margins[i] += slope * points.Offsets(j)[i];
    }
  }
  for (size_t i = 0; i < points.count; ++i) {
    margins[i] += static_cast<double>(at_origin);
  }
}

double Wall::MarginAt(absl::Span<const double> point) const {
  const Values zeros(point.size());
  double margin = 0;
  Margins({point, zeros.data(), 1}, &margin);
  return margin;
}

double Wall::MarginError(absl::Span<const double> point) const {
  double size = std::abs(half_space.offset);
  for (size_t j = 0; j < half_space.normal.size(); ++j) {
    size += std::abs(half_space.normal[j] * point[j]);
  }
  return 2 * kEpsilon * size;
}

Derivatives Wall::Differentiate(absl::Span<const double> point,
                                DerivativeOrder order) const {
  if (inequality) return inequality->Differentiate(point, order);
  Derivatives derivatives(point.size(), DerivativeOrder::kFirst);
  derivatives.gradient = half_space.normal;
  return derivatives;
}

Smoothness Wall::SmoothnessAt(absl::Span<const double> point) const {
  return inequality ? inequality->SmoothnessAt(point) : Smoothness::kSmooth;
}

double Wall::Cost() const {
  return 1 + (inequality ? inequality->cost()
                         : static_cast<double>(half_space.normal.size()) / 30);
}

}  // namespace localmass::core
