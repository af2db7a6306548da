#ifndef CORE_DENSITY_LIKELIHOOD_H_
#define CORE_DENSITY_LIKELIHOOD_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/density/regression.h"
#include "core/density/wall.h"
#include "core/exec/work.h"
#include "core/formula/expression.h"
#include "core/numerics/line_point.h"
#include "localmass/core/posterior.h"

namespace localmass::core {

// Says why a posterior has no finite normaliser.
absl::Status Improper(absl::string_view reason);

// The product of a posterior's checked factors.
struct Likelihood {
  struct NamedFormula {
    Expression expression;
    std::string name;
  };
  struct NamedPowerLog {
    // The logarithm, given that of the distance.
    double At(double log_distance) const;

    Values center;  // Of full length.
    double power = 0;
    double log_power = 0;
    std::string name;
  };

  // What evaluating it found, beside the values.
  struct Outcome {
    // Where a formula has no value but for overflow. Those points are given no
    // mass.
    size_t overflows = 0;
    absl::Status first_overflow;
    // Where a formula is 0 only by rounding, at a point that has prior mass.
    std::optional<Warning> rounded_zero;
  };

  // The dimension that the factors and the prior agree on.
  static absl::StatusOr<int64_t> DimensionOf(absl::Span<const Factor> factors,
                                             int64_t prior_dimension);
  static absl::StatusOr<std::shared_ptr<const Likelihood>> Of(
      std::vector<Factor> factors, size_t dimension, Work& work);

  // Checks one more factor. Errors start with `name`.
  absl::Status AddFactor(Factor factor, const std::string& name, Work& work);

  // Adds every factor but the hard walls and the power-logs to the logarithms
  // in `logs`, and lowers each of `margins` to the least hard wall's. NaN is
  // an error only where `logs` shows mass and no hard wall rules it out.
  absl::StatusOr<Outcome> AddValues(const PointBlock& points, double* logs,
                                    double* margins) const;
  // The same at one point that may have no mass, so that a NaN counts as 0.
  void AddValuesOrZero(const PointBlock& point, double& log) const;
  void AddPowerLogs(const PointBlock& points, double* logs) const;
  // Of the regressions and formulas, to the coordinates from `first` on.
  void AddDerivativesOfData(absl::Span<const double> point, size_t first,
                            Derivatives& sum) const;

  // Of the formulas and inequalities, which are all that can be rough.
  Smoothness SmoothnessAt(absl::Span<const double> point) const;
  // Whether the regressions and walls are all there is, and are log-concave.
  bool IsLogConcave() const;
  bool HasCurvedWall() const;

  // In evaluations, at one point.
  double Cost() const;
  double CostOfDerivatives() const;
  // How many terms are summed.
  double Rows() const;

  size_t dimension = 0;
  std::vector<RegressionLikelihood> regressions;
  std::vector<NamedFormula> formulas;
  std::vector<NamedPowerLog> power_logs;
  std::vector<Wall> walls;
};

}  // namespace localmass::core

#endif  // CORE_DENSITY_LIKELIHOOD_H_
