#ifndef CORE_DENSITY_REGRESSION_H_
#define CORE_DENSITY_REGRESSION_H_

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/numerics/array_kernels.h"
#include "core/numerics/derivatives.h"
#include "core/numerics/point_block.h"
#include "localmass/core/posterior.h"

namespace localmass::core {

// The log-likelihood of a regression, with its constants.
class RegressionLikelihood {
 public:
  static absl::StatusOr<RegressionLikelihood> Of(Regression regression);

  void AddValues(const PointBlock& points, double* sums) const;
  Derivatives Differentiate(
      absl::Span<const double> point,
      DerivativeOrder order = DerivativeOrder::kSecond) const;

  // As for LogDensity.
  double SmoothLength() const;

  bool IsGaussian() const { return family_ == Regression::kGaussian; }
  // In evaluations, for one point.
  double cost() const;
  double rows() const { return static_cast<double>(rows_); }

  // A Gaussian one is constant() - |root() (w, -1)|^2 / 2. The root is square
  // and row-major, with a side of d + 1.
  const std::vector<double>& root() const { return root_; }
  double constant() const { return constant_; }

 private:
  RegressionLikelihood() = default;

  void ReduceToRoot(const Regression& regression);
  void StoreRows(Regression regression);
  double ValueAt(const double* point) const;

  Regression::Family family_ = Regression::kGaussian;
  size_t dimension_ = 0;
  double constant_ = 0;
  std::vector<double> root_;
  // The others are constant + linear . w - the sum of f(row . w).
  std::vector<double> linear_;
  size_t rows_ = 0;  // Padded.
  std::vector<RowBlock> blocks_;
  std::shared_ptr<std::deque<Values>> storage_;  // What the blocks point into.
};

}  // namespace localmass::core

#endif  // CORE_DENSITY_REGRESSION_H_
