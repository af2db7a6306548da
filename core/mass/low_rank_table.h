#ifndef CORE_MASS_LOW_RANK_TABLE_H_
#define CORE_MASS_LOW_RANK_TABLE_H_

#include <Eigen/Core>
#include <complex>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/measure/low_rank_covariance.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {

// Minus the logarithm of a Laplace transform: rest + i pi quarter_turns / 2.
// The turns are kept apart so that a tiny imaginary part keeps its digits.
struct TransformFall {
  std::complex<double> rest;
  double quarter_turns = 0;
};

// All that the transform of a low-rank Gaussian needs of its coordinates, in a
// size that does not grow with their number.
class LowRankTable {
 public:
  // `whitened` is positive definite, and its factor's rows are divided by the
  // roots of its diagonal. `repeated` are further axes without an offset, or
  // with a negative count those of its own to leave out. `trace` counts all of
  // these. UNIMPLEMENTED past kMostLowRankTableEntries.
  static absl::StatusOr<LowRankTable> Of(
      const SignedLowRank& whitened, const Eigen::VectorXd& offsets,
      absl::Span<const GaussianSpectrum::Repeated> repeated, double trace,
      Work& work);

  // A little below the least s for which -s is a pole, at radius 1.
  double least_pole() const { return least_pole_; }
  double CostOfPoint() const;

  // Adds the fall at each point, whose imaginary part must be positive.
  void AddFalls(double radius, absl::Span<const std::complex<double>> points,
                absl::Span<TransformFall> falls) const;

  struct Sensitivity {
    double rounding = 0;     // Of the fall. Infinite where it has no digit.
    double offset_fall = 0;  // The part of the fall that the offsets give.
  };
  Sensitivity SensitivityAt(double radius, std::complex<double> point) const;

  Eigen::Index columns() const { return columns_; }

 private:
  LowRankTable() = default;

  // The matrix that Woodbury's identity inverts, bordered by the offsets, from
  // one row each of the real and imaginary sums. Only its lower triangle is
  // set.
  Eigen::MatrixXcd Bordered(const Eigen::MatrixXd& sums,
                            Eigen::Index row) const;
  void FindLeastPole(double low, double high);

  Eigen::Index columns_ = 0;
  Eigen::Index positive_ = 0;
  double roundoff_ = 0;
  double least_pole_ = 0;
  // For each node: a reciprocal variance, how many coordinates it stands for,
  // and the sums of the products of their whitened rows and offsets.
  Eigen::VectorXd precisions_;
  Eigen::VectorXd counts_;
  Eigen::MatrixXd products_;
};

}  // namespace localmass::core

#endif  // CORE_MASS_LOW_RANK_TABLE_H_
