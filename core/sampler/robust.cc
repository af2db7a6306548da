#include "core/sampler/robust.h"

#include <algorithm>

namespace localmass::core {

double QuantileOf(Eigen::VectorXd values, double share) {
  const Eigen::Index rank = std::min(
      static_cast<Eigen::Index>(share * static_cast<double>(values.size())),
      values.size() - 1);
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values[rank];
}

Eigen::VectorXd RowMedians(const Eigen::MatrixXd& points) {
  Eigen::VectorXd medians(points.rows());
  for (Eigen::Index i = 0; i < points.rows(); ++i)
    medians[i] = QuantileOf(points.row(i), 0.5);
  return medians;
}

Eigen::VectorXd RowSpreads(const Eigen::MatrixXd& points) {
  constexpr double kDeviationsInSd = 1.4826;
  return kDeviationsInSd *
         RowMedians((points.colwise() - RowMedians(points)).cwiseAbs());
}

}  // namespace localmass::core
