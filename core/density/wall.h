#ifndef CORE_DENSITY_WALL_H_
#define CORE_DENSITY_WALL_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/formula/expression.h"
#include "core/numerics/point_block.h"
#include "localmass/core/posterior.h"

namespace localmass::core {

// Of log sigmoid(x), which is what a soft wall adds to a log density.
Slopes SlopesOfLogSigmoid(double x);

// A checked constraint: its function g, which is at least 0 inside.
struct Wall {
  static absl::StatusOr<Wall> Of(const Constraint& constraint,
                                 size_t dimension);

  bool IsHard() const { return temperature == 0; }
  void Margins(const PointBlock& points, double* margins) const;
  double MarginAt(absl::Span<const double> point) const;
  // How far rounding may have moved a half-space's margin.
  double MarginError(absl::Span<const double> point) const;
  Derivatives Differentiate(absl::Span<const double> point,
                            DerivativeOrder order) const;
  Smoothness SmoothnessAt(absl::Span<const double> point) const;
  double Cost() const;

  HalfSpace half_space;  // With a normal of full length, unless:
  std::optional<Expression> inequality;
  double temperature = 0;
  std::string name;  // Such as "factors[1]".
};

}  // namespace localmass::core

#endif  // CORE_DENSITY_WALL_H_
