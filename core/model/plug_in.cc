#include "core/model/plug_in.h"

#include <cmath>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

absl::StatusOr<std::optional<Estimate>> LossOf(const Observations& rows,
                                               const Values& point,
                                               const Values& errors,
                                               Work& work) {
  const Likelihood& likelihood = *rows.likelihood();
  LOCALMASS_RETURN_IF_ERROR(work.Spend(
      errors.empty() ? 2 * likelihood.Cost() : likelihood.CostOfDerivatives()));
  const double loss = rows.LossAt(point);
  if (std::isnan(loss)) return std::nullopt;
  if (std::isinf(loss)) return Estimate{loss, loss, loss};
  double error = 0;
  if (!errors.empty()) {
    const Derivatives slopes = rows.Differentiate(point);
    for (size_t j = 0; j < point.size(); ++j) {
      error += errors[j] * (std::abs(slopes.gradient[j]) +
                            errors[j] * std::abs(slopes.Second(j, j)) / 2);
    }
  }
  if (std::isnan(error)) error = kInfinity;
  error = error / static_cast<double>(rows.rows()) +
          256 * kEpsilon * (1 + std::abs(loss));
  return Estimate{loss, loss - error, loss + error};
}

}  // namespace

absl::StatusOr<std::optional<PlugInLosses>> PlugIn(
    const Observations& training, const Observations* held_out,
    const Values& point, const Values& errors,
    const std::optional<Asymptotics>& asymptotics, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::optional<Estimate> own,
                             LossOf(training, point, errors, work));
  if (!own) return std::nullopt;
  PlugInLosses losses{*own};
  if (held_out) {
    LOCALMASS_ASSIGN_OR_RETURN(losses.generalization,
                               LossOf(*held_out, point, errors, work));
  }
  if (asymptotics) {
    losses.expected_generalization = Shifted(
        *own, asymptotics->trace_ratio / static_cast<double>(training.rows()));
  }
  return losses;
}

}  // namespace localmass::core
