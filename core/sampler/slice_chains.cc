#include "core/sampler/slice_chains.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/sampler/limits.h"
#include "core/sampler/mixing.h"

namespace localmass::core {

namespace {

constexpr int kSliceWarmUp = 20;
constexpr double kSliceAcceptance = 0.95;
// A standard normal's point and momentum change places in this time.
constexpr double kQuarterTurn = std::numbers::pi / 2;
constexpr int kFewestLeaps = 2;
constexpr int kMostLeaps = 16;
constexpr double kDivergentSliceEnergy = 50;

}  // namespace

SliceChains::SliceChains(absl::Span<const Frame> frames, GradientSource& source)
    : frames_(frames), source_(source), steps_(frames.size(), 0.7) {
  std::vector<Eigen::MatrixXd> z;
  for (const Frame& frame : frames)
    z.push_back(source.Normals(frame.axes.cols(), kChainsInSlice));
  std::vector<Evaluated> at = EvaluateInFrames(frames, z, source);
  for (size_t k = 0; k < frames.size(); ++k)
    states_.push_back({std::move(z[k]), std::move(at[k])});
  for (int i = 0; i < kSliceWarmUp && source.ok(); ++i) {
    const Eigen::ArrayXd acceptance = (-Move().max(0)).exp().colwise().mean();
    for (Eigen::Index k = 0; k < acceptance.size(); ++k) {
      steps_[k] *= std::exp((acceptance[k] - kSliceAcceptance) * 3 /
                            std::sqrt(1 + i / 3.0));
      steps_[k] = std::min(steps_[k], kQuarterTurn / kFewestLeaps);
    }
  }
}

Eigen::ArrayXXd SliceChains::Move() {
  struct Flight {
    State state;
    Eigen::MatrixXd momenta;
    Eigen::VectorXd steps;
    int leaps = 0;

    Eigen::ArrayXd Energies() const {
      return momenta.colwise().squaredNorm().transpose() / 2 - state.at.logs;
    }
    // With the force that a standard normal would not have.
    void Kick() {
      momenta += (state.at.gradients + state.z) * (steps / 2).asDiagonal();
    }
    void Turn() {
      const Eigen::VectorXd cosines = steps.array().cos();
      const Eigen::VectorXd sines = steps.array().sin();
      const Eigen::MatrixXd z = state.z;
      state.z = z * cosines.asDiagonal() + momenta * sines.asDiagonal();
      momenta = momenta * cosines.asDiagonal() - z * sines.asDiagonal();
    }
  };
  const Eigen::Index slices = std::ssize(frames_);
  std::vector<Flight> flights;
  Eigen::ArrayXXd errors(kChainsInSlice, slices);
  int most_leaps = 0;
  for (Eigen::Index k = 0; k < slices; ++k) {
    const auto leaps = static_cast<int>(std::clamp<double>(
        std::ceil(kQuarterTurn / steps_[k] - 1e-9), kFewestLeaps, kMostLeaps));
    Eigen::VectorXd steps(kChainsInSlice);
    for (double& step : steps)
      step = std::min(kQuarterTurn / leaps, steps_[k]) *
             (0.6 + 0.8 * source_.Uniform());
    flights.push_back({states_[k],
                       source_.Normals(states_[k].z.rows(), kChainsInSlice),
                       steps, leaps});
    errors.col(k) = -flights[k].Energies();
    most_leaps = std::max(most_leaps, leaps);
  }
  for (int leap = 0; leap < most_leaps; ++leap) {
    std::vector<Eigen::MatrixXd> z(slices);
    for (Eigen::Index k = 0; k < slices; ++k) {
      if (leap >= flights[k].leaps) continue;
      flights[k].Kick();
      flights[k].Turn();
      z[k] = flights[k].state.z;
    }
    std::vector<Evaluated> at = EvaluateInFrames(frames_, z, source_);
    for (Eigen::Index k = 0; k < slices; ++k) {
      if (leap >= flights[k].leaps) continue;
      flights[k].state.at = std::move(at[k]);
      flights[k].Kick();
    }
  }
  for (Eigen::Index k = 0; k < slices; ++k) {
    errors.col(k) += flights[k].Energies();
    const State& end = flights[k].state;
    for (Eigen::Index i = 0; i < kChainsInSlice; ++i) {
      if (std::isnan(errors(i, k))) errors(i, k) = kInfinity;
      if (std::log(source_.Uniform()) < -errors(i, k))
        states_[k].Take(i, end.z, end.at);
    }
  }
  return errors;
}

void SliceChains::Rescale() {
  const auto axes = static_cast<double>(states_[0].z.rows());
  std::vector<Eigen::VectorXd> log_factors;
  std::vector<Eigen::MatrixXd> z;
  for (const State& state : states_) {
    Eigen::VectorXd& logs =
        log_factors.emplace_back(source_.Normals(kChainsInSlice, 1));
    // From the spread of a Gaussian's log radius up to a heavy tail's.
    for (double& log : logs) log *= std::pow(axes, -source_.Uniform() / 2);
    z.emplace_back(state.z * logs.array().exp().matrix().asDiagonal());
  }
  const std::vector<Evaluated> at = EvaluateInFrames(frames_, z, source_);
  for (size_t k = 0; k < states_.size(); ++k) {
    for (Eigen::Index i = 0; i < kChainsInSlice; ++i) {
      const double log_ratio =
          at[k].logs[i] - states_[k].at.logs[i] + axes * log_factors[k][i];
      if (std::log(source_.Uniform()) < log_ratio)
        states_[k].Take(i, z[k], at[k]);
    }
  }
}

void SliceChains::CompareWithNeighbours(Side side, Eigen::Index column,
                                        std::vector<SliceRecord>& records) {
  const bool is_up = side == Side::kAbove;
  const size_t pairs = frames_.size() - 1;
  const size_t first = is_up ? 0 : 1;
  std::vector<Eigen::MatrixXd> z(pairs);
  for (size_t k = 0; k < pairs; ++k) z[k] = states_[first + k].z;
  const std::vector<Evaluated> there =
      EvaluateInFrames(frames_.subspan(1 - first, pairs), z, source_);
  for (size_t k = 0; k < pairs; ++k) {
    SliceRecord& record = records[first + k];
    (is_up ? record.up : record.down).col(column) =
        there[k].logs - states_[first + k].at.logs;
  }
}

std::vector<SliceRecord> SliceChains::Run(
    int length, absl::Span<const int> blocks_to_keep) {
  const Eigen::MatrixXd zeros =
      Eigen::MatrixXd::Zero(kChainsInSlice, length / 2);
  std::vector<SliceRecord> records(frames_.size(), {zeros, zeros});
  std::vector<MixingCheck> checks(
      frames_.size(), {states_[0].z.rows(), kChainsInSlice, length});
  for (int i = 0; i < length && source_.ok(); ++i) {
    Rescale();
    const Eigen::ArrayXXd errors = Move();
    for (Eigen::Index k = 0; k < errors.cols(); ++k) {
      SliceRecord& record = records[k];
      record.divergent_share +=
          static_cast<double>((errors.col(k) > kDivergentSliceEnergy).count()) /
          (length * kChainsInSlice);
      checks[k].Add(states_[k].z);
      if (std::ssize(record.kept) < (i + 1) * blocks_to_keep[k] / length) {
        record.kept.push_back(states_[k].z);
        record.kept_logs.push_back(states_[k].at.logs);
      }
    }
    CompareWithNeighbours(i % 2 == 0 ? Side::kBelow : Side::kAbove, i / 2,
                          records);
  }
  for (size_t k = 0; k < records.size(); ++k)
    records[k].split_r_hat = checks[k].SplitRHat();
  return records;
}

}  // namespace localmass::core
