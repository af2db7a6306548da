#ifndef CORE_AUDIT_PROJECTIONS_H_
#define CORE_AUDIT_PROJECTIONS_H_

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/audit/normal_scores.h"
#include "core/exec/work.h"

namespace localmass::core {

// A function of several normal scores, whose law may show a lost dependence.
struct Projection {
  enum Kind {
    kPair,       // One score less another, or their sum.
    kFunnel,     // One score against another's distance from its median.
    kDirection,  // Any linear combination.
    kRadius,     // The Mahalanobis distance, in the target's correlations.
  };

  // From the columns' scores, a row for each draw, to what the weights
  // multiply.
  Eigen::MatrixXf Inputs(Eigen::MatrixXf scores) const;
  Eigen::VectorXf Apply(const Eigen::MatrixXf& inputs) const;

  Kind kind = kPair;
  std::vector<int64_t> columns;  // The most involved first.
  Eigen::MatrixXd weights;  // A row for each. Only a radius has more columns.
};

// The few projections in which the choosing rows differ most. `errors` has, for
// each column, the error that estimated ranks leave in its scores; an infinite
// one leaves the column out.
absl::StatusOr<std::vector<Projection>> ChooseProjections(
    const NormalScores& p, const NormalScores& q,
    const std::vector<double>& errors, Work& work);

// The same for two correlation matrices. Among them are the directions in which
// the ratio of variances is least and greatest.
absl::StatusOr<std::vector<Projection>> ChooseProjections(
    const Eigen::MatrixXd& p, const Eigen::MatrixXd& q, Work& work);

}  // namespace localmass::core

#endif  // CORE_AUDIT_PROJECTIONS_H_
