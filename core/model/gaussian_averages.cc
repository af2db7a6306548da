#include <cmath>
#include <numeric>

#include "core/exec/status_macros.h"
#include "core/inference/curvature.h"
#include "core/model/averages.h"
#include "core/model/marginals.h"
#include "core/prepare/gaussian_form.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct ClosedSums {
  double predictive = 0;
  double left_out = 0;
  double variance = 0;
  double least_rest = 1;  // 1 minus the greatest leverage.
};

// In units of the noise, a row's residual is normal with mean r and variance h,
// its leverage.
absl::StatusOr<ClosedSums> SumRows(const Regression& regression,
                                   const VectorXd& mean, const MatrixXd& factor,
                                   Work& work) {
  const double scale = regression.noise_scale.value_or(1);
  const double constant = std::log(scale) + kLogSqrt2Pi;
  const Index d = mean.size();
  ClosedSums sums;
  VectorXd along(factor.cols());
  for (Index row = 0; row < regression.design.rows; ++row) {
    LOCALMASS_RETURN_IF_ERROR(
        work.Spend(3 + static_cast<double>(factor.size()) / 50));
    const Eigen::Map<const VectorXd> x(&regression.design.values[row * d], d);
    along.noalias() = factor.transpose() * x;
    const double h = (along / scale).squaredNorm();
    const double square =
        Square((regression.response[row] - x.dot(mean)) / scale);
    sums.predictive += constant + (std::log1p(h) + square / (1 + h)) / 2;
    sums.left_out += constant + (square / (1 - h) - std::log1p(-h)) / 2;
    sums.variance += h * (square + h / 2);
    sums.least_rest = std::min(sums.least_rest, 1 - h);
  }
  return sums;
}

}  // namespace

absl::StatusOr<std::optional<Averages>> AverageGaussian(
    const Measure& posterior, const AveragingPlan& plan, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const GaussianForm form,
                             FormOf(posterior, /*with_basis=*/true));
  const MatrixXd factor = form.basis * form.scales.asDiagonal();
  LOCALMASS_ASSIGN_OR_RETURN(
      const ClosedSums sums,
      SumRows(*plan.training.regression(), form.mean, factor, work));
  const double rounding = form.relative_error + 1024 * kEpsilon;
  if (!(sums.least_rest > 1e4 * rounding) ||
      !std::isfinite(sums.left_out + sums.variance)) {
    return std::nullopt;
  }
  const auto per_row = [&](double sum, const Observations& rows, double gain) {
    const double value = sum / static_cast<double>(rows.rows());
    const double error = gain * rounding * (1 + std::abs(value));
    return Estimate{value, value - error, value + error};
  };
  const VectorXd deviations = factor.rowwise().norm();
  Averages averages{
      .mean = ToValues(form.mean),
      .mean_error = ToValues(rounding * (form.mean.cwiseAbs() + deviations)),
      .standard_deviation = ToValues(deviations),
      .losses =
          Losses{per_row(sums.predictive, plan.training, 1),
                 per_row(sums.left_out, plan.training, 1 / sums.least_rest),
                 per_row(sums.predictive + sums.variance, plan.training, 1)},
      .method = "the estimates and the losses in closed form"};
  for (Index j = 0; j < deviations.size(); ++j) {
    averages.marginals.push_back(
        MarginalOfNormal(form.mean[j], deviations[j], rounding));
  }
  if (plan.held_out) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const ClosedSums fresh,
        SumRows(*plan.held_out->regression(), form.mean, factor, work));
    if (!std::isfinite(fresh.predictive)) return std::nullopt;
    averages.losses->generalization =
        per_row(fresh.predictive, *plan.held_out, 1);
  }
  if (plan.laplace) averages.hellinger_squared.emplace();
  return averages;
}

}  // namespace localmass::core
