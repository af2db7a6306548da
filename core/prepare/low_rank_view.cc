#include "core/prepare/low_rank_view.h"

#include "core/measure/low_rank_covariance.h"
#include "core/numerics/decompositions.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

Distance LengthOf(const Eigen::VectorXd& vector) {
  if (vector.size() == 0) return {};
  return DistanceBetween(
      Broadcast(absl::MakeConstSpan(vector.data(), vector.size())), {},
      vector.size());
}

}  // namespace

LowRankView ViewOf(const LowRankNode& node, Broadcast center) {
  const LowRankCovariance& covariance = *node.covariance;
  const int64_t dimension = std::ssize(node.coordinate_scales);
  const Broadcast mean(node.mean);
  Eigen::VectorXd shift(dimension);
  for (int64_t i = 0; i < dimension; ++i) shift[i] = mean[i] - center[i];

  LowRankView view{Eigen::VectorXd(covariance.regular.diagonal.size()),
                   LengthOf(shift(covariance.fixed))};
  view.offsets.head(std::ssize(covariance.kept)) = shift(covariance.kept);
  // Adds what a vector had outside the support to the gap.
  const auto add_gap = [&](const Eigen::VectorXd& whole,
                           const Eigen::VectorXd& outside) {
    Distance gap = LengthOf(outside);
    gap.error +=
        (covariance.relative_error + 4 * RoundoffOfRows(whole.size())) *
        LengthOf(whole).value;
    view.gap = Hypotenuse(view.gap, gap);
  };
  if (const Eigen::MatrixXd& axes = covariance.flat_axes; axes.cols() > 0) {
    const Eigen::VectorXd flat = shift(covariance.flat);
    view.offsets.tail(axes.cols()) = axes.transpose() * flat;
    add_gap(flat, flat - axes * view.offsets.tail(axes.cols()));
  }
  if (const Eigen::MatrixXd& axes = covariance.null_axes; axes.cols() > 0) {
    const Eigen::VectorXd outside = axes.transpose() * view.offsets;
    add_gap(view.offsets, outside);
    view.offsets -= axes * outside;
  }
  if (IsOnSupport(view.gap, mean, center, dimension)) view.gap = {};
  return view;
}

double SquaredStandardDistance(const LowRankNode& node, Broadcast center) {
  const SignedLowRank& regular = node.covariance->regular;
  const Eigen::VectorXd whitened =
      ViewOf(node, center).offsets.cwiseQuotient(regular.diagonal.cwiseSqrt());
  if (whitened.isZero(0)) return 0;
  const Eigen::MatrixXd across = regular.factor.transpose();
  Eigen::MatrixXd inner = MatrixProduct(across, regular.factor);
  inner.diagonal().head(regular.positive).array() += 1;
  inner.diagonal().tail(regular.negative()).array() -= 1;
  const Eigen::VectorXd fit = Solve(inner, across * whitened);
  return (whitened - regular.factor * fit).squaredNorm() +
         fit.head(regular.positive).squaredNorm() -
         fit.tail(regular.negative()).squaredNorm();
}

}  // namespace localmass::core
