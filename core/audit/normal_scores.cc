#include "core/audit/normal_scores.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/audit/draws_side.h"
#include "core/exec/status_macros.h"
#include "core/numerics/hashed_random.h"
#include "core/numerics/principal_axes.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

// A longer sample is thinned. So many rows settle any region that is tested.
constexpr int64_t kMostRows = 1 << 14;
constexpr int64_t kMostChoosingRows = 2000;
constexpr int64_t kColumnsInTask = 8;
// The error of a normal score from n draws is about 1.25 / sqrt(n) at the
// median. With noise of under three times that, columns that are functions of
// one another were seen to differ from themselves more often than the risk
// allows.
constexpr double kScoreError = 4.5;

// Of every `stride`-th row of the sample.
void SplitChains(const Sample& sample, int64_t stride, NormalScores& scores) {
  Sample& testing = scores.testing;
  testing.origin = {sample.origin.kind,
                    std::numeric_limits<double>::max_digits10};
  std::vector<int64_t> first_halves;
  std::vector<double> first_weights;
  int64_t begin = 0;
  for (const int64_t chain_end : sample.chain_ends) {
    const int64_t end = (chain_end + stride - 1) / stride;
    // Chains of one row go to the two halves in turn.
    const int64_t middle = (begin + end + (begin % 2)) / 2;
    for (int64_t row = begin; row < end; ++row) {
      (row < middle ? first_halves : scores.testing_rows).push_back(row);
      if (sample.weights.empty()) continue;
      (row < middle ? first_weights : testing.weights)
          .push_back(sample.weights[row * stride]);
    }
    if (middle < end)
      testing.chain_ends.push_back(std::ssize(scores.testing_rows));
    begin = end;
  }
  scores.choosing_rows =
      EvenPicks(first_halves, first_weights, kMostChoosingRows);
  const double total =
      std::reduce(testing.weights.begin(), testing.weights.end());
  if (!testing.weights.empty() && total == 0) scores.testing_rows.clear();
  testing.moves = std::ssize(scores.testing_rows);
  testing.values = {.rows = testing.moves, .columns = 1};
  for (double& weight : testing.weights)
    weight = weight / total * static_cast<double>(testing.moves);
}

}  // namespace

float ScoreOf(double rank) {
  constexpr int kLevels = 1 << 14;
  static const auto& scores = *[] {
    auto* table = new std::array<float, kLevels>;
    for (int i = 0; i < kLevels; ++i)
      (*table)[i] = static_cast<float>(NormalQuantile((i + 0.5) / kLevels));
    return table;
  }();
  return scores[std::clamp(static_cast<int>(rank * kLevels), 0, kLevels - 1)];
}

std::vector<int64_t> EvenPicks(const std::vector<int64_t>& rows,
                               const std::vector<double>& weights,
                               int64_t most) {
  const auto count = static_cast<double>(std::min(most, std::ssize(rows)));
  const double total = weights.empty()
                           ? static_cast<double>(rows.size())
                           : std::reduce(weights.begin(), weights.end());
  std::vector<int64_t> picks;
  double passed = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    passed += weights.empty() ? 1 : weights[i];
    while (static_cast<double>(picks.size()) + 0.5 < passed / total * count)
      picks.push_back(rows[i]);
  }
  return picks;
}

absl::StatusOr<NormalScores> ScoresOfDraws(
    const DrawsNode& draws, const std::vector<int64_t>& coordinates,
    Work& work) {
  const Sample& sample = *draws.sample;
  const int64_t stride = (sample.values.rows + kMostRows - 1) / kMostRows;
  const int64_t rows = (sample.values.rows + stride - 1) / stride;
  const int64_t columns = std::ssize(coordinates);
  NormalScores scores{Eigen::MatrixXf(rows, columns),
                      std::vector<double>(columns)};
  SplitChains(sample, stride, scores);
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      (columns + kColumnsInTask - 1) / kColumnsInTask,
      static_cast<double>(kColumnsInTask * sample.values.rows) / 2,
      [&](int64_t task) {
        DrawsSide side(draws, work);
        for (int64_t j = task * kColumnsInTask;
             j < std::min(columns, (task + 1) * kColumnsInTask) &&
             side.Spend(0);
             ++j) {
          side.MoveTo(coordinates[j]);
          const std::vector<double> ranks = side.Ranks(j);
          for (int64_t i = 0; i < rows; ++i)
            scores.values(i, j) = ScoreOf(ranks[i * stride]);
          // Rounding moves a score by about 0.4 of the step over the spread.
          scores.errors[j] =
              side.Quantile(0) == side.Quantile(1)
                  ? kInfinity
                  : std::hypot(
                        kScoreError / std::sqrt(side.TailEffectiveDraws()),
                        side.rounding().Coarseness());
        }
        return side.TakeStatus();
      }));
  return scores;
}

absl::StatusOr<NormalScores> SimulateScores(const Eigen::MatrixXd& correlation,
                                            int64_t rows, int64_t columns,
                                            uint64_t seed, Work& work) {
  constexpr int64_t kRowsInTask = 64;
  Eigen::MatrixXf root;
  if (correlation.size() > 0) {
    LOCALMASS_ASSIGN_OR_RETURN(const PrincipalAxes axes,
                               AxesOfSymmetric(correlation, work));
    root = (axes.basis * axes.scales.asDiagonal()).transpose().cast<float>();
  }
  NormalScores scores{Eigen::MatrixXf(rows, columns),
                      std::vector<double>(columns)};
  SplitChains({.chain_ends = {rows}, .origin = {DrawsKind::kIndependent}}, 1,
              scores);
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      (rows + kRowsInTask - 1) / kRowsInTask,
      static_cast<double>(kRowsInTask * columns) / 2 +
          CostOfProduct(kRowsInTask, root.rows(), columns),
      [&](int64_t task) {
        const int64_t first = task * kRowsInTask;
        Eigen::MatrixXf normals(std::min(kRowsInTask, rows - first),
                                root.size() > 0 ? root.rows() : columns);
        HashedRandom random(MixSeed(seed, task));
        for (float& z : normals.reshaped()) z = ScoreOf(random.Uniform());
        if (root.size() > 0) normals = normals * root;
        scores.values.middleRows(first, normals.rows()) = normals;
        return absl::OkStatus();
      }));
  return scores;
}

}  // namespace localmass::core
