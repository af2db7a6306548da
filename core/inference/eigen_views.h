// Between the core's lists and Eigen's vectors and matrices.
#ifndef CORE_INFERENCE_EIGEN_VIEWS_H_
#define CORE_INFERENCE_EIGEN_VIEWS_H_

#include <Eigen/Core>

#include "absl/types/span.h"
#include "core/density/log_density.h"

namespace localmass::core {

// A row for each point.
inline Eigen::Map<const Eigen::MatrixXd> AsMatrix(const Points& points) {
  return {points.values.data(), static_cast<Eigen::Index>(points.count),
          static_cast<Eigen::Index>(points.dimension)};
}

inline Eigen::Map<const Eigen::VectorXd> AsVector(const Values& values) {
  return {values.data(), std::ssize(values)};
}

inline Eigen::Map<const Eigen::MatrixXd> HessianOf(const Derivatives& it) {
  const auto d = static_cast<Eigen::Index>(it.dimension());
  return {it.hessian.data(), d, d};
}

inline Values ToValues(const Eigen::VectorXd& vector) {
  return {vector.begin(), vector.end()};
}

// For a matrix that is symmetric but for rounding.
inline Matrix ToSymmetric(const Eigen::MatrixXd& matrix) {
  const Eigen::MatrixXd mean = (matrix + matrix.transpose()) / 2;
  return {mean.rows(), mean.cols(), ToValues(mean.reshaped())};
}

inline absl::Span<const double> SpanOf(const Eigen::VectorXd& vector) {
  return {vector.data(), static_cast<size_t>(vector.size())};
}

// These two take one coordinate out of a vector, and put one in.
inline Eigen::VectorXd Without(const Eigen::VectorXd& all,
                               Eigen::Index coordinate) {
  Eigen::VectorXd others(all.size() - 1);
  others << all.head(coordinate), all.tail(others.size() - coordinate);
  return others;
}

inline Eigen::VectorXd With(const Eigen::VectorXd& others,
                            Eigen::Index coordinate, double value) {
  Eigen::VectorXd all(others.size() + 1);
  all << others.head(coordinate), value,
      others.tail(others.size() - coordinate);
  return all;
}

}  // namespace localmass::core

#endif  // CORE_INFERENCE_EIGEN_VIEWS_H_
