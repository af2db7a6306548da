#include "core/model/row_sums.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

// A block's values at one chunk stay in the cache.
constexpr size_t kRowsInBlock = 16;
constexpr size_t kMostTasks = 256;
constexpr double kLeastEffectivePoints = 100;

// One row's sums over some points.
struct RowTally {
  RowTally& operator+=(const RowTally& other) {
    weight += other.weight;
    likelihood += other.likelihood;
    inverse += other.inverse;
    inverse_squares += other.inverse_squares;
    deviations += other.deviations;
    squares += other.squares;
    return *this;
  }

  double weight = 0;
  Scaled likelihood;
  Scaled inverse;
  Scaled inverse_squares;
  double deviations = 0;  // Of the log, from its value at the heaviest point.
  double squares = 0;
};
using Tallies = std::array<RowTally, kReplicates>;

class RowSummer {
 public:
  RowSummer(const WeightedSample& sample, const Observations& rows,
            bool held_out, Work& work)
      : sample_(sample),
        rows_(rows),
        held_out_(held_out),
        work_(work),
        logs_(kRowsInBlock * RowBlock::kMostRows) {
    for (const double x : sample.heaviest) {
      heaviest_.insert(heaviest_.end(), kArrayLanes, x);
    }
  }

  absl::Status AddBlock(size_t first, size_t count, RowSums& sums) {
    Values centers(count * kArrayLanes);
    rows_.RowLogs({sample_.origin, heaviest_.data(), kArrayLanes}, first, count,
                  centers.data());
    std::vector<Tallies> tallies(count);
    for (int r = 0; r < kReplicates; ++r) {
      for (const WeightedSample::Chunk& chunk : sample_.replicates[r].chunks) {
        LOCALMASS_RETURN_IF_ERROR(work_.Spend(std::ceil(
            static_cast<double>(count * chunk.count()) * rows_.CostOfRow())));
        rows_.RowLogs(sample_.PointsOf(chunk), first, count, logs_.data());
        for (size_t i = 0; i < count; ++i) {
          double* logs = &logs_[i * chunk.count()];
          if (held_out_)
            LOCALMASS_RETURN_IF_ERROR(Settle(chunk, first + i, logs));
          Add(chunk, logs, centers[i * kArrayLanes], tallies[i][r]);
        }
      }
      for (Tallies& row : tallies) row[r].weight = sample_.replicates[r].weight;
    }
    for (size_t i = 0; i < count; ++i) sums += Finish(tallies[i], first + i);
    return absl::OkStatus();
  }

 private:
  // The training rows are finite wherever a point has weight. Others need not
  // be.
  absl::Status Settle(const WeightedSample::Chunk& chunk, size_t row,
                      double* logs) const {
    for (size_t i = 0; i < chunk.count(); ++i) {
      if (logs[i] < kInfinity) continue;
      if (chunk.weights[i] > 0) {
        return FieldError(rows_.name(), " has a log-likelihood of ",
                          std::isnan(logs[i]) ? "NaN" : "infinity", " in row ",
                          row, " at ",
                          rows_.DescribePoint(sample_.PointsOf(chunk).Point(i)),
                          ", where the posterior has mass");
      }
      logs[i] = kLogZero;
    }
    return absl::OkStatus();
  }

  void Add(const WeightedSample::Chunk& chunk, const double* logs,
           double center, RowTally& tally) const {
    const double* log_weights = chunk.log_weights.data();
    const Exponentials up =
        SumExponentials(log_weights, 1, logs, chunk.count());
    tally.likelihood += {.log_scale = up.top, .value = up.sum};
    if (held_out_) return;
    const Exponentials down =
        SumExponentials(log_weights, -1, logs, chunk.count());
    tally.inverse += {.log_scale = down.top, .value = down.sum};
    tally.inverse_squares += {.log_scale = 2 * down.top, .value = down.squares};
    const auto [sum, squares] =
        SumDeviations(chunk.weights.data(), logs, center, chunk.count());
    tally.deviations += sum;
    tally.squares += squares;
  }

  RowSums Finish(const Tallies& tallies, size_t row) const {
    RowSums sums{.predictive = Jackknife::Of(tallies, [](const RowTally& it) {
                   return std::log(it.weight) - it.likelihood.Log();
                 })};
    if (held_out_) return sums;
    double effective = 0;  // The last call is for all the replicates.
    sums.left_out = Jackknife::Of(tallies, [&](const RowTally& it) {
      effective = std::exp(2 * it.inverse.Log() - it.inverse_squares.Log());
      return it.inverse.Log() - std::log(it.weight);
    });
    sums.variance = Jackknife::Of(tallies, [](const RowTally& it) {
      return it.squares / it.weight - Square(it.deviations / it.weight);
    });
    if (effective <
        std::min(kLeastEffectivePoints, sample_.effective_total / 10)) {
      sums.influential = 1;
      sums.first_influential = static_cast<int64_t>(row);
    }
    return sums;
  }

  const WeightedSample& sample_;
  const Observations& rows_;
  bool held_out_;
  Work& work_;
  Values heaviest_;  // As a padded block.
  Values logs_;
};

}  // namespace

RowSums& RowSums::operator+=(const RowSums& other) {
  predictive += other.predictive;
  left_out += other.left_out;
  variance += other.variance;
  if (influential == 0) first_influential = other.first_influential;
  influential += other.influential;
  return *this;
}

absl::StatusOr<RowSums> SumOverRows(const WeightedSample& sample,
                                    const Observations& rows, bool held_out,
                                    Work& work) {
  const size_t blocks = (rows.rows() + kRowsInBlock - 1) / kRowsInBlock;
  const size_t tasks = std::min(blocks, kMostTasks);
  std::vector<RowSums> parts(tasks);
  // Each task spends for itself; this cost only says that it is worth a thread.
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(parts), 4000, [&](int64_t task) -> absl::Status {
        RowSummer summer(sample, rows, held_out, work);
        for (size_t block = task * blocks / tasks;
             block < (task + 1) * blocks / tasks; ++block) {
          const size_t first = block * kRowsInBlock;
          LOCALMASS_RETURN_IF_ERROR(summer.AddBlock(
              first, std::min(kRowsInBlock, rows.rows() - first), parts[task]));
        }
        return absl::OkStatus();
      }));
  RowSums total;
  for (const RowSums& part : parts) total += part;
  return total;
}

}  // namespace localmass::core
