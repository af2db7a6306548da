#include "core/model/cloud.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

// Leaving out a row can raise a point's weight from far below underflow.
constexpr double kLeastLogWeight = -1e6;
constexpr uint32_t kPointsInBlock = 256;

struct Sums {
  double weights = 0;
  double squares = 0;
};

// Fills one replicate.
class Drawer {
 public:
  Drawer(size_t dimension, double log_normaliser, const Shape* laplace,
         Work& work)
      : d_(dimension),
        log_normaliser_(log_normaliser),
        laplace_(laplace),
        work_(work),
        sums_(dimension + 1) {}

  // Where a piece is due less than one round of its blend, that is its chance.
  absl::Status Draw(const std::vector<Piece>& pieces, double points,
                    uint64_t seed) {
    const double log_total = LogTotal(pieces);
    const double even = 1 / static_cast<double>(pieces.size());
    double owed =
        static_cast<double>(MixSeed(seed, pieces.size()) >> 11) * 0x1p-53;
    for (size_t i = 0; i < pieces.size(); ++i) {
      const Piece& piece = pieces[i];
      if (piece.section.dimension() == 0) {
        LOCALMASS_RETURN_IF_ERROR(Add(piece, {1, 0}, {0}, 1));
        continue;
      }
      const double share = std::exp(piece.log_mass - log_total);
      const double due =
          points * (0.05 * even + 0.95 * (std::isnan(share) ? even : share)) /
          piece.blend.Units();
      if (due < 1) {
        owed += due;
        if (owed < 1) continue;
        --owed;
      }
      const uint32_t rounds =
          std::bit_floor(static_cast<uint32_t>(std::max(1.0, 1.4 * due)));
      LOCALMASS_RETURN_IF_ERROR(
          DrawPiece(piece, rounds, due < 1 ? due : rounds, MixSeed(seed, i)));
    }
    Flush();
    return absl::OkStatus();
  }

  // Hands over the replicate. `totals` is as `sums_`.
  void AddTo(Cloud& cloud, int index, std::vector<Sums>& totals, double& most) {
    for (size_t j = 0; j <= d_; ++j) {
      totals[j].weights += sums_[j].weights;
      totals[j].squares += sums_[j].squares;
    }
    for (const Cloud::Chunk& chunk : replicate_.chunks) {
      cloud.points += static_cast<double>(chunk.count());
      const auto top = std::ranges::max_element(chunk.log_weights);
      if (*top <= most) continue;
      most = *top;
      cloud.heaviest =
          cloud.PointsOf(chunk).Point(top - chunk.log_weights.begin());
    }
    replicate_.weight = sums_.back().weights;
    cloud.replicates[index] = std::move(replicate_);
  }

 private:
  absl::Status DrawPiece(const Piece& piece, uint32_t rounds,
                         double expected_rounds, uint64_t seed) {
    const Blend& blend = piece.blend;
    const size_t k = piece.section.dimension();
    const auto block = std::bit_ceil<uint32_t>(kPointsInBlock / blend.Units());
    for (uint32_t first = 0; first < rounds; first += block) {
      const Points points =
          blend.Draw(k, seed, first, std::min(block, rounds - first));
      LOCALMASS_RETURN_IF_ERROR(
          work_.Spend(static_cast<double>(points.count) * (2 + blend.Cost(k))));
      LOCALMASS_RETURN_IF_ERROR(Add(piece, points, blend.LogDensities(points),
                                    expected_rounds * blend.Units()));
    }
    return absl::OkStatus();
  }

  absl::Status Add(const Piece& piece, const Points& points,
                   const Values& log_proposals, double expected_points) {
    const Section& section = piece.section;
    LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                               section.LogDensities(points, work_));
    const Values offsets = section.Offsets(points);
    const PointBlock block{section.origin(), offsets.data(), points.count};
    const Values log_laplace = laplace_ && section.dimension() == d_
                                   ? LaplaceDensities(block)
                                   : Values();
    const double log_count = std::log(expected_points);
    Sums own;
    for (size_t i = 0; i < points.count; ++i) {
      if (!std::isfinite(log_proposals[i])) continue;
      const double log_volume = -log_proposals[i] - log_count;
      const double log_weight = logs[i] - log_normaliser_ + log_volume;
      if (!log_laplace.empty() && std::isfinite(log_laplace[i])) {
        const double log_other = log_laplace[i] + log_volume;
        replicate_.laplace_weight += std::exp(log_other);
        replicate_.affinity += std::exp((log_other + log_weight) / 2);
      }
      if (!(log_weight > kLeastLogWeight)) continue;
      const double weight = open_.weights.emplace_back(std::exp(log_weight));
      open_.log_weights.push_back(log_weight);
      own.weights += weight;
      own.squares += weight * weight;
      for (size_t j = 0; j < d_; ++j) rows_.push_back(block.At(j, i));
      if (open_.count() == RowBlock::kMostRows) Flush();
    }
    std::vector<size_t> counted = section.free();
    counted.push_back(d_);
    for (const size_t j : counted) {
      sums_[j].weights += own.weights;
      sums_[j].squares += own.squares;
    }
    return absl::OkStatus();
  }

  Values LaplaceDensities(const PointBlock& block) const {
    const auto d = static_cast<Eigen::Index>(d_);
    const auto count = static_cast<Eigen::Index>(block.count);
    const Eigen::VectorXd shift =
        Eigen::Map<const Eigen::VectorXd>(block.origin.data(), d) -
        laplace_->anchor;
    const Eigen::MatrixXd gaps =
        Eigen::Map<const Eigen::MatrixXd>(block.offsets, count, d).rowwise() +
        shift.transpose();
    const Eigen::MatrixXd whitened = gaps * laplace_->inverse.transpose();
    const Eigen::VectorXd logs = -whitened.rowwise().squaredNorm().array() / 2 -
                                 laplace_->log_determinant -
                                 static_cast<double>(d) * kLogSqrt2Pi;
    return {logs.begin(), logs.end()};
  }

  void Flush() {
    const size_t count = open_.count();
    if (count == 0) return;
    const size_t padded = PaddedSize(count);
    open_.weights.resize(padded, 0);
    open_.log_weights.resize(padded, kLogZero);
    open_.coordinates.resize(padded * d_);
    for (size_t i = 0; i < padded; ++i) {
      for (size_t j = 0; j < d_; ++j) {
        open_.coordinates[j * padded + i] =
            rows_[std::min(i, count - 1) * d_ + j];
      }
    }
    replicate_.chunks.push_back(std::exchange(open_, {}));
    rows_.clear();
  }

  size_t d_;
  double log_normaliser_;
  const Shape* laplace_;
  Work& work_;
  Cloud::Replicate replicate_;
  Cloud::Chunk open_;
  Values rows_;  // The open chunk's points, one after another.
  // Over the points at which each coordinate is free, and last over them all.
  std::vector<Sums> sums_;
};

}  // namespace

absl::StatusOr<Cloud> Cloud::Draw(const std::vector<Piece>& pieces,
                                  double log_normaliser, const Shape* laplace,
                                  double points_each, uint64_t seed,
                                  Work& work) {
  const size_t d = pieces[0].section.origin().size();
  std::vector<Drawer> drawers(kReplicates, {d, log_normaliser, laplace, work});
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(kReplicates, 4000, [&](int64_t r) {
    return drawers[r].Draw(pieces, points_each, MixSeed(seed, r));
  }));
  Cloud cloud{.origin = Values(d)};
  std::vector<Sums> totals(d + 1);
  double most = kLogZero;
  for (int r = 0; r < kReplicates; ++r)
    drawers[r].AddTo(cloud, r, totals, most);
  for (const auto& [weights, squares] : totals) {
    cloud.effective_points.push_back(squares > 0 ? Square(weights) / squares
                                                 : 0);
  }
  cloud.effective_total = cloud.effective_points.back();
  cloud.effective_points.pop_back();
  return cloud;
}

double Jackknife::Error() const {
  const double mean =
      std::accumulate(values.begin(), values.end() - 1, 0.0) / kReplicates;
  double squares = 0;
  for (int r = 0; r < kReplicates; ++r) squares += Square(values[r] - mean);
  // Sampling stops when the replicates happen to agree. Without this, intervals
  // would hold the truth some 93% of the time.
  constexpr double kForStopping = 1.2;
  const double error =
      kForStopping * kStudentQuantile *
          std::sqrt(squares * (kReplicates - 1) / kReplicates) +
      256 * kEpsilon * std::abs(value());
  return std::isnan(error) ? kInfinity : error;
}

Estimate Jackknife::ToEstimate(double divisor) const {
  const double error = std::isinf(value()) ? 0 : Error();
  return {value() / divisor, (value() - error) / divisor,
          (value() + error) / divisor};
}

}  // namespace localmass::core
