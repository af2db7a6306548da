#ifndef CORE_MODEL_OBSERVATIONS_H_
#define CORE_MODEL_OBSERVATIONS_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/density/likelihood.h"

namespace localmass::core {

// Whether a factor has rows.
bool HasData(const Factor& factor);

// Refuses held-out rows that have another likelihood than the training rows.
absl::Status CheckSameLikelihood(const Factor& training,
                                 const Factor& held_out);

// The factor that has data, row by row.
class Observations {
 public:
  // Errors start with `name`.
  static absl::StatusOr<Observations> Of(Factor factor, std::string name,
                                         Work& work);

  const std::string& name() const { return name_; }
  size_t rows() const { return rows_; }
  // This factor alone.
  const std::shared_ptr<const Likelihood>& likelihood() const {
    return likelihood_;
  }
  // Null for a formula.
  const Regression* regression() const {
    return regression_ ? &*regression_ : nullptr;
  }
  // With a formula's names for the parameters.
  std::string DescribePoint(const Values& point) const;
  // In evaluations, for one row at one point of many.
  double CostOfRow() const;

  // The mean negative log-likelihood. NaN where a formula has no value.
  double LossAt(absl::Span<const double> point) const;
  // Of the log-likelihood, summed over the rows.
  Derivatives Differentiate(absl::Span<const double> point) const;
  absl::Status DifferentiateRows(
      absl::Span<const double> point,
      absl::FunctionRef<void(const Derivatives&)> take, Work& work) const;
  // Writes one row's log-likelihood at every point, then the next row's. The
  // points' origin is 0, and their count is padded.
  void RowLogs(const PointBlock& points, size_t first_row, size_t rows,
               double* logs) const;

 private:
  Observations() = default;

  const Expression& formula() const {
    return likelihood_->formulas[0].expression;
  }
  void RegressionLogs(const PointBlock& points, size_t row, double* logs) const;

  std::string name_;
  size_t rows_ = 0;
  std::shared_ptr<const Likelihood> likelihood_;
  std::optional<Regression> regression_;
};

}  // namespace localmass::core

#endif  // CORE_MODEL_OBSERVATIONS_H_
