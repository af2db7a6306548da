#include "core/draws/whitening.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/exec/status_macros.h"
#include "core/numerics/decompositions.h"

namespace localmass::core {
namespace {

constexpr int64_t kMostRows = 4096;  // That the shape is read from.
// Keeps a flat direction's rounding noise from being blown up to full size.
constexpr double kRidge = 1e-6;
constexpr double kOutlier = 6;

double Median(Eigen::VectorXd values) {
  std::nth_element(values.begin(), values.begin() + values.size() / 2,
                   values.end());
  return values[values.size() / 2];
}

}  // namespace

absl::StatusOr<Whitened> Whiten(const DrawsNode& draws, Broadcast center,
                                Work& work) {
  const Matrix& matrix = draws.sample->values;
  const int64_t width = std::ssize(draws.columns);
  const auto offset = [&](int64_t row, int64_t j) {
    return matrix.values[row * matrix.columns + draws.columns[j]] - center[j];
  };
  // Medians and trimming, since draws may have no variance.
  const int64_t count = std::min(matrix.rows, kMostRows);
  Eigen::MatrixXd shape(count, width);
  Eigen::VectorXd units(width);
  for (int64_t j = 0; j < width; ++j) {
    for (int64_t i = 0; i < count; ++i)
      shape(i, j) = offset(i * matrix.rows / count, j);
    const double middle = Median(shape.col(j));
    shape.col(j).array() -= middle;
    units[j] = 1.5 * Median(shape.col(j).cwiseAbs());
    if (units[j] == 0) units[j] = shape.col(j).cwiseAbs().maxCoeff();
    if (units[j] == 0) units[j] = middle == 0 ? 1 : std::abs(middle) * kRidge;
    units[j] = std::max(units[j], 1e-300);
    shape.col(j) /= units[j];
  }
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(width, width);
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(width);
  double kept = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (!(shape.row(i).cwiseAbs().maxCoeff() < kOutlier)) continue;
    covariance += shape.row(i).transpose().lazyProduct(shape.row(i));
    sum += shape.row(i).transpose();
    ++kept;
  }
  if (kept > 10 * static_cast<double>(width)) {
    covariance = (covariance - sum.lazyProduct(sum.transpose()) / kept) / kept;
    covariance.diagonal().array() += kRidge;
  } else {
    covariance.setIdentity();
  }
  const Eigen::MatrixXd root =
      CholeskyFactor(covariance)
          .value_or(Eigen::MatrixXd::Identity(width, width));

  Whitened whitened{.distances = {.sample = draws.sample.get(),
                                  .values = std::vector<double>(matrix.rows)},
                    .log_determinant = units.array().log().sum() +
                                       root.diagonal().array().log().sum()};
  Eigen::VectorXd point(width);
  for (int64_t row = 0; row < matrix.rows; ++row) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(1 + static_cast<double>(width)));
    for (int64_t j = 0; j < width; ++j) {
      point[j] = std::clamp(offset(row, j) / units[j], -1e250, 1e250);
    }
    root.triangularView<Eigen::Lower>().solveInPlace(point);
    whitened.distances.values[row] = point.stableNorm();
  }
  return whitened;
}

}  // namespace localmass::core
