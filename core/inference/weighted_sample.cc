#include "core/inference/weighted_sample.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/hashed_random.h"

namespace localmass::core {
namespace {

// Leaving out a row can raise a point's weight from far below underflow.
constexpr double kLeastLogWeight = -1e6;

struct WeightSums {
  double weights = 0;
  double squares = 0;
};

// Fills one replicate.
class ReplicateBuilder {
 public:
  ReplicateBuilder(size_t dimension, double log_normaliser,
                   const GaussianShape* laplace, Work& work)
      : d_(dimension),
        log_normaliser_(log_normaliser),
        laplace_(laplace),
        work_(work),
        sums_(dimension + 1) {}

  // A sampler that is due less than one round draws one with that probability.
  absl::Status Draw(const std::vector<FittedSampler>& samplers, double points,
                    uint64_t seed) {
    const Values shares = SharesOfPoints(samplers);
    double owed = HashedRandom(~seed).Uniform();
    for (size_t i = 0; i < samplers.size(); ++i) {
      const RestrictedDensity& density = samplers[i].density;
      const double units = std::max(samplers[i].mixture.Units(), 1);
      const double due =
          density.dimension() == 0 ? 1 : points * shares[i] / units;
      if (due < 1) {
        owed += due;
        if (owed < 1) continue;
        --owed;
      }
      // The nearest power of 2, for the balance of Sobol points.
      const uint32_t rounds =
          std::bit_floor(static_cast<uint32_t>(std::max(1.0, 1.4 * due)));
      LOCALMASS_RETURN_IF_ERROR(
          DrawAndWeigh(Stratum::Of(density, samplers[i].mixture, work_),
                       {MixSeed(seed, i), 0, rounds}, work_,
                       [&](const WeightedPoints& drawn) {
                         Add(density, drawn, (due < 1 ? due : rounds) * units);
                       }));
    }
    Flush();
    return absl::OkStatus();
  }

  // Hands over the replicate. `totals` is as `sums_`.
  void AddTo(WeightedSample& sample, int index, std::vector<WeightSums>& totals,
             double& most) {
    for (size_t j = 0; j <= d_; ++j) {
      totals[j].weights += sums_[j].weights;
      totals[j].squares += sums_[j].squares;
    }
    for (const WeightedSample::Chunk& chunk : replicate_.chunks) {
      sample.points += static_cast<double>(chunk.count());
      const auto top = std::ranges::max_element(chunk.log_weights);
      if (*top <= most) continue;
      most = *top;
      sample.heaviest =
          sample.PointsOf(chunk).Point(top - chunk.log_weights.begin());
    }
    replicate_.weight = sums_.back().weights;
    sample.replicates[index] = std::move(replicate_);
  }

 private:
  void Add(const RestrictedDensity& density, const WeightedPoints& drawn,
           double expected_points) {
    const Points& points = drawn.points;
    const Values offsets = density.Offsets(points);
    const PointBlock block{density.center(), offsets.data(), points.count};
    const Values log_laplace = laplace_ && density.dimension() == d_
                                   ? LaplaceDensities(block)
                                   : Values();
    const double log_count = std::log(expected_points);
    WeightSums own;
    for (size_t i = 0; i < points.count; ++i) {
      if (!std::isfinite(drawn.log_proposal[i])) continue;
      const double log_volume = -drawn.log_proposal[i] - log_count;
      const double log_weight =
          drawn.log_weights[0][i] - log_normaliser_ - log_count;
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
    std::vector<size_t> counted = density.free();
    counted.push_back(d_);
    for (const size_t j : counted) {
      sums_[j].weights += own.weights;
      sums_[j].squares += own.squares;
    }
  }

  Values LaplaceDensities(const PointBlock& block) const {
    const auto d = static_cast<Eigen::Index>(d_);
    const auto count = static_cast<Eigen::Index>(block.count);
    const Eigen::VectorXd shift =
        Eigen::Map<const Eigen::VectorXd>(block.origin.data(), d) -
        laplace_->center;
    const Eigen::MatrixXd gaps =
        Eigen::Map<const Eigen::MatrixXd>(block.offsets, count, d).rowwise() +
        shift.transpose();
    const Eigen::MatrixXd whitened =
        MatrixProduct(gaps, laplace_->inverse.transpose());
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
  const GaussianShape* laplace_;
  Work& work_;
  WeightedSample::Replicate replicate_;
  WeightedSample::Chunk open_;
  Values rows_;  // The open chunk's points, one after another.
  // Over the points at which each coordinate is free, and last over them all.
  std::vector<WeightSums> sums_;
};

}  // namespace

absl::StatusOr<WeightedSample> WeightedSample::Draw(
    const std::vector<FittedSampler>& samplers, double log_normaliser,
    const GaussianShape* laplace, double points_each, uint64_t seed,
    Work& work) {
  const size_t d = samplers[0].density.center().size();
  std::vector<ReplicateBuilder> builders(kReplicates,
                                         {d, log_normaliser, laplace, work});
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(kReplicates, 4000, [&](int64_t r) {
    return builders[r].Draw(samplers, points_each, MixSeed(seed, r));
  }));
  WeightedSample sample{.origin = Values(d)};
  std::vector<WeightSums> totals(d + 1);
  double most = kLogZero;
  for (int r = 0; r < kReplicates; ++r)
    builders[r].AddTo(sample, r, totals, most);
  for (const auto& [weights, squares] : totals) {
    sample.effective_points.push_back(squares > 0 ? Square(weights) / squares
                                                  : 0);
  }
  sample.effective_total = sample.effective_points.back();
  sample.effective_points.pop_back();
  return sample;
}

}  // namespace localmass::core
