#include "core/model/asymptotics.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_format.h"
#include "core/exec/status_macros.h"
#include "core/numerics/decompositions.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Below, g and H are a row's gradient and Hessian of the log-likelihood, and
// S = (n J)^-1 = F F'. Then nu is the sum of g' S g.

// By the jackknife's linear form: what leaving out each row would do to nu,
// through I, through J, and through the move of the optimum.
absl::StatusOr<std::optional<double>> TraceRatioError(
    const Observations& observations, const Mode& optimum,
    const MatrixXd& total_hessian, const MatrixXd& outer_products,
    const VectorXd& drift_of_gradients, Work& work) {
  constexpr double kStep = 1e-3;
  const MatrixXd& factor = optimum.shape.factor;
  const MatrixXd inverse = MatrixProduct(factor, factor.transpose());
  const MatrixXd sandwich =
      MatrixProduct(MatrixProduct(inverse, outer_products), inverse);
  const auto weigh = [&](const auto& hessian) {
    return sandwich.cwiseProduct(hessian).sum();
  };
  VectorXd slopes = factor.transpose() * drift_of_gradients;
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      slopes.size(), observations.likelihood()->CostOfDerivatives(),
      [&](int64_t axis) {
        const Derivatives moved = observations.Differentiate(
            ToValues(AsVector(optimum.point) + kStep * factor.col(axis)));
        slopes[axis] += weigh(HessianOf(moved) - total_hessian) / kStep;
        return absl::OkStatus();
      }));
  const VectorXd drift = factor * slopes;
  VectorXd scaled(drift.size());
  double squares = 0;
  LOCALMASS_RETURN_IF_ERROR(observations.DifferentiateRows(
      optimum.point,
      [&](const Derivatives& row) {
        const auto g = AsVector(row.gradient);
        scaled.noalias() = inverse * g;
        squares += Square(g.dot(scaled) + weigh(HessianOf(row)) + drift.dot(g));
      },
      work));
  if (!std::isfinite(squares)) return std::nullopt;
  return std::sqrt(squares);
}

Estimate Exactly(double value) { return {value, value, value}; }

// The estimate fits its own rows too well, which lowers nu by about d / n. Its
// standard error shrinks with it, so the test is of log nu, whose error is at
// least that of the log of a normal sample's variance.
bool IsTooLow(double nu, double error, double d, double n) {
  if (n <= d) return false;
  const double ratio = d * (n - d) / (n * nu);
  const double error_of_log = std::max(std::sqrt(2 / (n - d)), error / nu);
  // With few degrees of freedom, that log has a long lower tail.
  return ratio > 1.25 && std::log(ratio) > (3 + 1.5 / (n - d)) * error_of_log;
}

void WarnIfMisspecified(const Asymptotics& found, double d, double n,
                        Work& work) {
  const double nu = found.trace_ratio;
  const std::optional<double> error = found.trace_ratio_standard_error;
  if (!error) return;
  const bool is_too_high = nu - d >= 4 * *error && nu >= 1.25 * d;
  if (!is_too_high && !IsTooLow(nu, *error, d, n)) return;
  work.Warn(
      "MISSPECIFIED",
      absl::StrFormat(
          "tr(I J^-1) is %.3g +- %.2g, where a correct model "
          "gives %g. The posterior is too %s for the estimates' real error.",
          nu, *error, d, nu > d ? "narrow" : "wide"));
}

}  // namespace

absl::StatusOr<Asymptotics> Expand(const Observations& observations,
                                   const Mode& optimum,
                                   double log_prior_density, Work& work) {
  const Index side = std::ssize(optimum.point);
  const auto d = static_cast<double>(side);
  const auto n = static_cast<double>(observations.rows());
  const MatrixXd& factor = optimum.shape.factor;
  const MatrixXd inverse = MatrixProduct(factor, factor.transpose());
  MatrixXd outer_products = MatrixXd::Zero(side, side);
  VectorXd drift = VectorXd::Zero(side);
  VectorXd scaled(side);
  double nu = 0;
  LOCALMASS_RETURN_IF_ERROR(observations.DifferentiateRows(
      optimum.point,
      [&](const Derivatives& row) {
        const auto g = AsVector(row.gradient);
        outer_products.noalias() += g * g.transpose();
        scaled.noalias() = inverse * g;
        nu += g.dot(scaled);
        drift.noalias() += 2 * HessianOf(row) * scaled;
      },
      work));
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(observations.likelihood()->CostOfDerivatives()));
  const MatrixXd hessian = HessianOf(observations.Differentiate(optimum.point));
  const double loss = -optimum.log_density / n;
  Asymptotics found{
      .hessian = ToSymmetric(-hessian / n),
      .score_covariance = ToSymmetric(outer_products / n),
      .trace_ratio = nu,
      .free_energy = {.fit = -optimum.log_density,
                      .dimension = d * (std::log(n) / 2 - kLogSqrt2Pi),
                      .curvature =
                          -optimum.shape.log_determinant - d * std::log(n) / 2,
                      .prior = -log_prior_density},
      .losses = {.training = Exactly(loss + (d - nu) / (2 * n)),
                 .cross_validation = Exactly(loss + (d + nu) / (2 * n)),
                 .waic = Exactly(loss + (d + nu) / (2 * n))}};
  LOCALMASS_ASSIGN_OR_RETURN(found.trace_ratio_standard_error,
                             TraceRatioError(observations, optimum, hessian,
                                             outer_products, drift, work));
  WarnIfMisspecified(found, d, n, work);
  return found;
}

}  // namespace localmass::core
