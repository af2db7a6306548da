#include "core/measure/gaussian_forms.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "core/measure/low_rank_covariance.h"
#include "core/measure/low_rank_limits.h"
#include "core/measure/single_precision.h"
#include "core/measure/structure.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/log_math.h"
#include "core/numerics/principal_axes.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

Matrix RowsOf(const MatrixXd& matrix) {
  const RowMajorMatrix rows = matrix;
  return {rows.rows(), rows.cols(), {rows.data(), rows.data() + rows.size()}};
}

bool HoldsLowRank(const Measure& measure) {
  return As<LowRankNode>(measure) ||
         ((As<MixtureNode>(measure) || As<ProductNode>(measure)) &&
          std::ranges::any_of(PartsOf(measure), HoldsLowRank));
}

// A covariance's entries hide what is below their rounding, which a factor
// shows. That takes longer, so it is kept for where it matters.
absl::StatusOr<PrincipalAxes> AxesOfLowRank(const LowRankCovariance& covariance,
                                            Work& work) {
  constexpr double kEnoughDigits = 1e-9;
  const SignedLowRank& entries = covariance.entries;
  MatrixXd dense = entries.Dense();
  dense.diagonal() = dense.diagonal().cwiseMax(0);
  absl::StatusOr<PrincipalAxes> axes =
      AxesOfSymmetric(dense, work, kSingleRounding);
  if (entries.negative() > 0 || !axes.ok() ||
      (axes->scales.size() == covariance.rank() &&
       axes->relative_error < kEnoughDigits)) {
    return axes;
  }
  MatrixXd factor(dense.rows(), dense.rows() + entries.positive);
  factor << entries.factor, MatrixXd(entries.diagonal.cwiseSqrt().asDiagonal());
  return AxesOfFactor(factor, work);
}

absl::StatusOr<GaussianNode> DenseNode(const LowRankNode& node,
                                       absl::string_view use, Work& work) {
  const LowRankCovariance& covariance = *node.covariance;
  const Index dimension = std::ssize(node.coordinate_scales);
  if (dimension > kMostDenseDimensions) {
    return absl::UnimplementedError(absl::StrCat(
        use, " needs the dense form of a low-rank gaussian, whose limit is ",
        kMostDenseDimensions, " dimensions, and this one has ", dimension,
        "; take a marginal of it"));
  }
  LOCALMASS_ASSIGN_OR_RETURN(const PrincipalAxes axes,
                             AxesOfLowRank(covariance, work));
  if (axes.scales.size() != covariance.rank()) {
    return absl::UnimplementedError(absl::StrCat(
        use,
        " needs the dense form of a low-rank gaussian, in which rounding "
        "turns its rank of ",
        covariance.rank(), " into ", axes.scales.size()));
  }
  return GaussianNode{
      .mean = node.mean,
      .basis = {axes.basis.data(), axes.basis.data() + axes.basis.size()},
      .scales = {axes.scales.begin(), axes.scales.end()},
      .relative_error = axes.relative_error + covariance.relative_error +
                        4 * kEpsilon / covariance.least_share};
}

}  // namespace

absl::StatusOr<Measure> RoundedGaussian(Values mean, const Matrix& factor,
                                        double relative_error,
                                        const Context& context) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const Measure gaussian,
      GaussianFromFactor(std::move(mean), factor, context));
  MeasureNode node = gaussian.node();
  if (auto* dense = std::get_if<GaussianNode>(&node.kind))
    dense->relative_error += relative_error;
  return MakeMeasure(std::move(node));
}

Measure WithWarningsOfInput(const Measure& measure,
                            absl::Span<const Warning> warnings) {
  if (warnings.empty()) return measure;
  MeasureNode node = measure.node();
  node.warnings.insert(node.warnings.end(), warnings.begin(), warnings.end());
  return MakeMeasure(std::move(node));
}

absl::StatusOr<Measure> IndependentGaussian(Values mean, Values scales) {
  if (std::ranges::min(scales) > 0)
    return Normal(std::move(mean), std::move(scales));
  const int64_t dimension = std::ssize(scales);
  GaussianNode node{.mean = std::move(mean),
                    .scales = scales,
                    .independent_scales = std::move(scales)};
  std::erase(node.scales, 0.0);
  return MakeMeasure({.dimension = dimension, .kind = std::move(node)});
}

absl::StatusOr<Measure> RoundedNormal(Values mean, double scale,
                                      double relative_error) {
  // A plain normal law has more methods, and less than this is rounding anyway.
  constexpr double kLeastKeptError = 1e-10;
  if (scale == 0) return Atom(std::move(mean));
  if (relative_error < kLeastKeptError) return Normal(std::move(mean), {scale});
  return MakeMeasure({.dimension = 1,
                      .kind = GaussianNode{.mean = std::move(mean),
                                           .scales = {scale},
                                           .relative_error = relative_error,
                                           .independent_scales = {scale}}});
}

absl::StatusOr<Measure> LowRankGaussian(absl::string_view name, Values mean,
                                        SignedLowRank covariance, Work& work) {
  const Index dimension = covariance.diagonal.size();
  if (covariance.negative() == 0 && covariance.positive > 0 &&
      covariance.diagonal.isZero(0)) {
    return RoundedGaussian(std::move(mean), RowsOf(covariance.factor),
                           covariance.rounding + covariance.relative_error,
                           work.context());
  }
  const VectorXd variances = covariance.Diagonal();
  const VectorXd terms =
      covariance.diagonal + covariance.factor.rowwise().squaredNorm();
  const double noise = covariance.rounding + RoundoffOfRows(0);
  const bool independent = covariance.factor.isZero(0);
  absl::StatusOr<LowRankCovariance> prepared =
      PrepareLowRank(std::move(covariance), work);
  if (absl::IsInvalidArgument(prepared.status()))
    return Within(name, prepared.status());
  LOCALMASS_RETURN_IF_ERROR(prepared.status());

  Values scales(dimension);
  for (Index i = 0; i < dimension && prepared->rank() > 0; ++i) {
    if (variances[i] > (prepared->null_axes.cols() > 0 ? noise * terms[i] : 0))
      scales[i] = std::sqrt(variances[i]);
  }
  std::vector<Warning> warnings;
  if (prepared->excess > 0) {
    warnings.push_back(NegativeEigenvalueWarning(name, prepared->rank()));
    prepared->entries.rounding += prepared->excess;  // For its marginals.
  }
  if (independent || dimension == 1 || prepared->rank() == 0) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const Measure simple,
        IndependentGaussian(std::move(mean), std::move(scales)));
    return WithWarningsOfInput(simple, warnings);
  }
  return MakeMeasure(
      {.dimension = dimension,
       .kind = LowRankNode{std::move(mean), std::move(scales),
                           std::make_shared<const LowRankCovariance>(
                               *std::move(prepared))},
       .warnings = std::move(warnings)});
}

absl::StatusOr<Measure> LowRankMarginal(const LowRankNode& node, Values mean,
                                        absl::Span<const int64_t> coordinates,
                                        Work& work) {
  SignedLowRank rows =
      node.covariance->entries.Rows({coordinates.begin(), coordinates.end()});
  if (coordinates.size() > 1)
    return LowRankGaussian("measure", std::move(mean), std::move(rows), work);
  const double scale = node.coordinate_scales[coordinates[0]];
  const double terms = rows.diagonal[0] + rows.factor.squaredNorm();
  return RoundedNormal(
      std::move(mean), scale,
      rows.relative_error + (rows.rounding + kEpsilon) * terms / Square(scale));
}

absl::StatusOr<Measure> WithDenseGaussians(const Measure& measure,
                                           absl::string_view use, Work& work) {
  if (!HoldsLowRank(measure)) return measure;
  MeasureNode node = measure.node();
  if (const auto* low_rank = As<LowRankNode>(measure)) {
    LOCALMASS_ASSIGN_OR_RETURN(node.kind, DenseNode(*low_rank, use, work));
  } else {
    auto* mixture = std::get_if<MixtureNode>(&node.kind);
    for (Measure& part : mixture ? mixture->components
                                 : std::get<ProductNode>(node.kind).factors) {
      LOCALMASS_ASSIGN_OR_RETURN(part, WithDenseGaussians(part, use, work));
    }
  }
  return MakeMeasure(std::move(node));
}

}  // namespace localmass::core
