#include "core/sampler/mixing.h"

#include <cmath>

#include "core/numerics/log_math.h"

namespace localmass::core {

MixingCheck::MixingCheck(Eigen::Index dimension, Eigen::Index chains,
                         int length)
    : half_length_(length / 2),
      sums_(Eigen::ArrayXXd::Zero(dimension + 1, 2 * chains)),
      squares_(sums_) {}

void MixingCheck::Add(const Eigen::MatrixXd& standardised) {
  const Eigen::Index chains = standardised.cols();
  const Eigen::Index first = added_++ < half_length_ ? 0 : chains;
  const Eigen::ArrayXXd squares = standardised.array().square();
  const Eigen::ArrayXXd radii = squares.colwise().mean();
  Eigen::ArrayXXd features(sums_.rows(), chains);
  features << standardised.array() / (1 + squares).sqrt(), radii / (1 + radii);
  sums_.middleCols(first, chains) += features;
  squares_.middleCols(first, chains) += features.square();
}

double MixingCheck::SplitRHat() const {
  const double n = half_length_;
  const Eigen::ArrayXXd means = sums_ / n;
  const Eigen::ArrayXd within =
      (squares_ - n * means.square()).rowwise().mean() / (n - 1);
  const Eigen::ArrayXd between =
      (means.colwise() - means.rowwise().mean()).square().rowwise().sum() /
      static_cast<double>(means.cols() - 1);
  const Eigen::ArrayXd ratios = between / within.max(1e-12);
  return ratios.allFinite() ? std::sqrt((n - 1) / n + ratios.maxCoeff())
                            : kInfinity;
}

bool MixingCheck::HasStrayChain() const {
  // The feature of a point 1.33 standard deviations out.
  constexpr double kInTail = 0.8;
  const Eigen::Index chains = sums_.cols() / 2;
  const Eigen::ArrayXXd sums = sums_.leftCols(chains) + sums_.rightCols(chains);
  return sums.topRows(sums.rows() - 1).abs().maxCoeff() > kInTail * added_;
}

}  // namespace localmass::core
