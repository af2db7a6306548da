#include "core/sampler/gradient_source.h"

#include <cmath>

#include "core/measure/size.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {

Evaluated GradientSource::At(const Eigen::MatrixXd& points) {
  Evaluated found{Eigen::VectorXd::Constant(points.cols(), kLogZero),
                  Eigen::MatrixXd::Zero(points.rows(), points.cols())};
  if (!ok() || points.cols() == 0) return found;
  gradients_ += points.cols();
  status_ =
      work_.Spend(static_cast<double>(points.cols() * (4 + points.rows())));
  if (!ok()) return found;
  const auto span = [](auto& matrix) {
    return absl::MakeSpan(matrix.data(), matrix.size());
  };
  status_ = density_.ValuesAndGradients(span(points), span(found.logs),
                                        span(found.gradients), work_);
  for (Eigen::Index i = 0; i < points.cols(); ++i) {
    if (ok() && std::isfinite(found.logs[i] + found.gradients.col(i).sum()))
      continue;
    found.logs[i] = kLogZero;
    found.gradients.col(i).setZero();
  }
  return found;
}

void GradientSource::SpendOnAlgebra(Eigen::Index long_side,
                                    Eigen::Index short_side) {
  status_.Update(work_.Spend(FactorisationWork(
      static_cast<double>(long_side), static_cast<double>(short_side))));
}

Eigen::MatrixXd GradientSource::Normals(Eigen::Index rows,
                                        Eigen::Index columns) {
  Eigen::MatrixXd normals(rows, columns);
  for (double& normal : normals.reshaped()) normal = NormalQuantile(Uniform());
  return normals;
}

}  // namespace localmass::core
