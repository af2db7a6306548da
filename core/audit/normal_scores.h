#ifndef CORE_AUDIT_NORMAL_SCORES_H_
#define CORE_AUDIT_NORMAL_SCORES_H_

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/measure/node.h"
#include "core/sample/sample.h"

namespace localmass::core {

// Rows of a measure in which each coordinate is replaced by the normal quantile
// of its rank. They keep the dependence, and nothing of the marginals.
struct NormalScores {
  Eigen::MatrixXf values;
  // For each column: the noise that hides the errors which estimated ranks and
  // rounding leave in its scores. It is infinite for a constant.
  std::vector<double> errors;
  // Regions are chosen on the first half of each chain, and tested on the
  // second, so that choosing costs no risk.
  std::vector<int64_t> choosing_rows;  // Of equal weight.
  std::vector<int64_t> testing_rows;
  Sample testing;  // Their chains and weights, without values.
};

// The normal quantile of a rank between 0 and 1, from a table.
float ScoreOf(double rank);

absl::StatusOr<NormalScores> ScoresOfDraws(
    const DrawsNode& draws, const std::vector<int64_t>& coordinates,
    Work& work);

// Independent rows, from a correlation matrix that is empty for the identity.
absl::StatusOr<NormalScores> SimulateScores(const Eigen::MatrixXd& correlation,
                                            int64_t rows, int64_t columns,
                                            uint64_t seed, Work& work);

// Up to `most` of the rows, in order, picked in proportion to their weights.
std::vector<int64_t> EvenPicks(const std::vector<int64_t>& rows,
                               const std::vector<double>& weights,
                               int64_t most);

}  // namespace localmass::core

#endif  // CORE_AUDIT_NORMAL_SCORES_H_
