#include "core/audit/correlation.h"

#include <algorithm>
#include <map>

#include "core/exec/status_macros.h"
#include "core/measure/low_rank_covariance.h"
#include "core/measure/structure.h"
#include "core/numerics/log_math.h"
#include "core/numerics/principal_axes.h"

namespace localmass::core {
namespace {

constexpr double kShrinkage = 1e-10;

// Coordinates of a part of the measure, and their places in the matrix.
struct Selection {
  std::vector<int64_t> coordinates;
  std::vector<int64_t> places;
};

absl::Status FillLowRank(const LowRankNode& node, const Selection& selection,
                         Eigen::MatrixXd& correlation, Work& work) {
  SignedLowRank rows = node.covariance->entries.Rows(selection.coordinates);
  const Eigen::Index count = rows.factor.rows();
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(CostOfProduct(count, rows.factor.cols(), count)));
  for (Eigen::Index i = 0; i < count; ++i) {
    const double scale = node.coordinate_scales[selection.coordinates[i]];
    rows.factor.row(i) *= scale > 0 ? 1 / scale : 0;
  }
  // Negative columns may leave more rounding than the usual shrinkage covers.
  const double shrinkage = std::clamp(
      rows.negative() > 0
          ? 4 * (rows.rounding + 8 * kEpsilon) * rows.factor.squaredNorm()
          : 0,
      kShrinkage, 1e-3);
  correlation(selection.places, selection.places) =
      (1 - shrinkage) * rows.Dense();
  return absl::OkStatus();
}

absl::Status FillBlock(const Measure& measure, const Selection& selection,
                       Eigen::MatrixXd& correlation, Work& work) {
  if (IsCoordinatewise(measure)) return absl::OkStatus();
  if (const auto* product = As<ProductNode>(measure)) {
    std::map<size_t, Selection> parts;
    for (size_t i = 0; i < selection.places.size(); ++i) {
      const size_t k = product->FactorOf(selection.coordinates[i]);
      parts[k].coordinates.push_back(selection.coordinates[i] -
                                     product->starts[k]);
      parts[k].places.push_back(selection.places[i]);
    }
    for (const auto& [k, part] : parts) {
      LOCALMASS_RETURN_IF_ERROR(
          FillBlock(product->factors[k], part, correlation, work));
    }
    return absl::OkStatus();
  }
  if (const auto* node = As<LowRankNode>(measure))
    return FillLowRank(*node, selection, correlation, work);
  const GaussianNode& gaussian = *As<GaussianNode>(measure);
  Eigen::MatrixXd factor(selection.places.size(), gaussian.rank());
  for (int64_t i = 0; i < factor.rows(); ++i) {
    const int64_t coordinate = selection.coordinates[i];
    const double scale = gaussian.ScaleOf(coordinate);
    for (int64_t k = 0; k < factor.cols(); ++k) {
      const double term = gaussian.scales[k] *
                          gaussian.basis[k * measure.dimension() + coordinate];
      factor(i, k) = scale > 0 ? term / scale : 0;
    }
  }
  LOCALMASS_ASSIGN_OR_RETURN(const Eigen::MatrixXd block,
                             Multiply(factor, factor.transpose(), work));
  correlation(selection.places, selection.places) = (1 - kShrinkage) * block;
  return absl::OkStatus();
}

}  // namespace

Coupling CouplingOf(const Measure& measure) {
  if (As<DrawsNode>(measure)) return Coupling::kDraws;
  if (IsCoordinatewise(measure)) return Coupling::kIndependent;
  if (As<GaussianNode>(measure) || As<LowRankNode>(measure))
    return Coupling::kGaussian;
  const auto* product = As<ProductNode>(measure);
  if (product == nullptr) return Coupling::kOther;
  Coupling coupling = Coupling::kIndependent;
  for (const Measure& factor : product->factors)
    coupling = std::max(coupling, CouplingOf(factor));
  return coupling;
}

absl::StatusOr<Eigen::MatrixXd> CorrelationOf(
    const Measure& measure, const std::vector<int64_t>& coordinates,
    Work& work) {
  const int64_t count = std::ssize(coordinates);
  Selection selection{coordinates};
  for (int64_t i = 0; i < count; ++i) selection.places.push_back(i);
  Eigen::MatrixXd correlation = Eigen::MatrixXd::Zero(count, count);
  LOCALMASS_RETURN_IF_ERROR(FillBlock(measure, selection, correlation, work));
  correlation.diagonal().setOnes();
  return correlation;
}

}  // namespace localmass::core
