#include "client/io/model/scales.h"

#include <Eigen/Core>
#include <Eigen/QR>
#include <cmath>

namespace localmass::io {
namespace {

using RowMajor =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::MatrixXd DesignOf(const v1::Regression& regression) {
  const v1::Matrix& design = regression.design();
  return RowMajor::Map(design.values().data(), design.rows(), design.columns());
}

Eigen::VectorXd ResponseOf(const v1::Regression& regression) {
  return Eigen::VectorXd::Map(regression.response().data(),
                              regression.response_size());
}

double RootMeanSquare(const Eigen::VectorXd& values) {
  return values.stableNorm() / std::sqrt(values.size());
}

// Exactly 0 for a constant, whose mean may be rounded.
double Spread(const Eigen::VectorXd& values) {
  if (values.minCoeff() == values.maxCoeff()) return 0;
  return RootMeanSquare(values.array() - values.mean());
}

double OrOne(double scale) { return scale > 0 ? scale : 1; }

}  // namespace

absl::StatusOr<Residuals> ResidualsOf(const v1::Regression& regression) {
  // So that the rank does not depend on the columns' units.
  Eigen::MatrixXd design = DesignOf(regression);
  for (auto column : design.colwise()) column /= OrOne(RootMeanSquare(column));
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(design);
  const Eigen::VectorXd response = ResponseOf(regression);
  Eigen::VectorXd rotated = response;
  rotated.applyOnTheLeft(qr.householderQ().setLength(qr.rank()).adjoint());
  const Eigen::Index freedom = design.rows() - qr.rank();
  const double scale = freedom > 0 ? RootMeanSquare(rotated.tail(freedom)) : 0;
  constexpr double kRounding = 1e-14;
  if (scale > kRounding * RootMeanSquare(response))
    return Residuals{scale, freedom};
  return absl::InvalidArgumentError(
      "least squares fits every row exactly, which leaves the noise unknown; "
      "give --noise-scale");
}

std::vector<double> CoefficientScales(const v1::Regression& regression) {
  const Eigen::MatrixXd design = DesignOf(regression);
  std::vector<double> spreads;
  // A constant column must make up for the others' means.
  double offset = 0;
  bool has_constant = false;
  for (const auto column : design.colwise()) {
    spreads.push_back(Spread(column));
    if (spreads.back() > 0) {
      offset = std::hypot(offset, column.mean() / spreads.back());
    } else if (column[0] != 0) {
      has_constant = true;
    }
  }
  double level = 1;
  double unit = 1;
  if (regression.family() == v1::Regression::FAMILY_GAUSSIAN) {
    const Eigen::VectorXd response = ResponseOf(regression);
    level = OrOne(RootMeanSquare(response));
    const double spread = Spread(response);
    unit = has_constant && spread > 0 ? spread : level;
  }
  std::vector<double> scales(spreads.size());
  for (int i = 0; i < design.cols(); ++i) {
    scales[i] = spreads[i] > 0 ? unit / spreads[i]
                               : std::hypot(level, unit * offset) /
                                     OrOne(std::abs(design(0, i)));
  }
  return scales;
}

}  // namespace localmass::io
