#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/exec/status_macros.h"
#include "core/inference/importance.h"
#include "core/model/averages.h"
#include "core/model/marginals.h"
#include "core/model/row_sums.h"

namespace localmass::core {
namespace {

// The errors aimed at, as multiples of the tolerance: of a loss summed over the
// rows, and of a mean in standard deviations.
constexpr double kLossPerTolerance = 10;
constexpr double kMeanPerTolerance = 5;
// In each replicate.
constexpr double kFewestPoints = 128;
constexpr double kFirstPoints = 512;
constexpr double kMostStoredValues = 3e6;

// The sum of two functions over some points.
struct TwoSums {
  TwoSums& operator+=(const TwoSums& other) {
    first += other.first;
    second += other.second;
    return *this;
  }

  double first = 0;
  double second = 0;
};

struct Moments {
  Jackknife mean;
  double standard_deviation = 0;
  bool heavy_tailed = false;
};

Moments MomentsOf(const WeightedSample& sample, size_t j) {
  const auto over_points = [&](int r, const auto& take) {
    for (const WeightedSample::Chunk& chunk : sample.replicates[r].chunks) {
      const double* x = sample.PointsOf(chunk).Offsets(j);
      for (size_t i = 0; i < chunk.count(); ++i) take(chunk.weights[i], x[i]);
    }
  };
  const double center = sample.heaviest[j];
  std::array<TwoSums, kReplicates> sums;
  for (int r = 0; r < kReplicates; ++r) {
    over_points(r, [&](double weight, double x) {
      sums[r] += {weight, weight * (x - center)};
    });
  }
  Moments moments{Jackknife::Of(sums, [&](const TwoSums& sum) {
    return center + sum.second / sum.first;
  })};
  double weights = 0;
  TwoSums spread;
  for (int r = 0; r < kReplicates; ++r) {
    weights += sums[r].first;
    over_points(r, [&](double weight, double x) {
      const double part =
          Square(std::sqrt(weight) * (x - moments.mean.value()));
      spread += {part, part * part};
    });
  }
  moments.standard_deviation = std::sqrt(spread.first / weights);
  // There are points enough, and yet a handful make up the variance.
  moments.heavy_tailed = !std::isfinite(spread.first) ||
                         (sample.effective_points[j] > 400 &&
                          Square(spread.first) < 25 * spread.second);
  return moments;
}

void ReportMoments(const std::vector<Moments>& moments, const Names& names,
                   Averages& averages, Work& work) {
  std::vector<size_t> heavy;
  for (size_t j = 0; j < moments.size(); ++j) {
    if (moments[j].heavy_tailed) heavy.push_back(j);
  }
  if (!heavy.empty()) {
    work.Warn(
        "HEAVY_TAILS",
        absl::StrCat("A few far points make up the posterior variance of ",
                     names.List(heavy),
                     ". The posterior mean may not exist, and is left "
                     "out; use the median and the credible interval."));
    return;
  }
  for (const Moments& it : moments) {
    averages.mean.push_back(it.mean.value());
    averages.mean_error.push_back(it.mean.Error());
    averages.standard_deviation.push_back(it.standard_deviation);
  }
}

// Dividing by the sampled masses of both cancels most of the error where the
// two are close, but needs points wherever the Gaussian has mass.
Estimate HellingerOf(const WeightedSample& sample) {
  struct Sum {
    Sum& operator+=(const Sum& other) {
      affinity += other.affinity;
      masses += other.masses;
      count += other.count;
      return *this;
    }
    double affinity = 0;
    TwoSums masses;
    double count = 0;
  };
  std::array<Sum, kReplicates> sums;
  std::ranges::transform(sample.replicates, sums.begin(), [](const auto& it) {
    return Sum{it.affinity, {it.weight, it.laplace_weight}, 1};
  });
  const Jackknife covered = Jackknife::Of(
      sums, [](const Sum& sum) { return sum.masses.second / sum.count; });
  const auto estimate = [&](bool sampled) {
    return Jackknife::Of(sums, [&](const Sum& sum) {
      return 1 - sum.affinity /
                     std::sqrt(sum.masses.first *
                               (sampled ? sum.masses.second : sum.count));
    });
  };
  const Jackknife plain = estimate(false);
  const Jackknife paired = estimate(true);
  const bool pair = paired.Error() < plain.Error() &&
                    std::abs(covered.value() - 1) < 2 * covered.Error() + 1e-3;
  const Jackknife& chosen = pair ? paired : plain;
  const auto within = [](double x) { return std::clamp(x, 0.0, 1.0); };
  const double error = chosen.Error() + 256 * kEpsilon;
  return {within(chosen.value()), within(chosen.value() - error),
          within(chosen.value() + error)};
}

// Everything that one sample gives.
class SampledAverages {
 public:
  static absl::StatusOr<SampledAverages> Of(const WeightedSample& sample,
                                            const AveragingPlan& plan,
                                            Work& work) {
    SampledAverages sampled;
    sampled.points_ = sample.points;
    std::array<TwoSums, kReplicates> weights;
    std::ranges::transform(sample.replicates, weights.begin(),
                           [](const auto& it) {
                             return TwoSums{it.weight, 1};
                           });
    sampled.weight_ = Jackknife::Of(
        weights, [](const TwoSums& it) { return it.first / it.second; });
    if (!sampled.HasWeight()) return sampled;
    for (size_t j = 0; j < sample.origin.size(); ++j) {
      LOCALMASS_RETURN_IF_ERROR(work.Spend(sample.points / 4));
      sampled.moments_.push_back(MomentsOf(sample, j));
    }
    if (plan.laplace) sampled.hellinger_ = HellingerOf(sample);
    LOCALMASS_ASSIGN_OR_RETURN(
        sampled.training_,
        SumOverRows(sample, plan.training, /*held_out=*/false, work));
    sampled.waic_ = sampled.training_.predictive;
    sampled.waic_ += sampled.training_.variance;
    if (plan.held_out) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const RowSums fresh,
          SumOverRows(sample, *plan.held_out, /*held_out=*/true, work));
      sampled.fresh_ = fresh.predictive;
    }
    return sampled;
  }

  // The least tolerance that it meets.
  double Tolerance() const {
    if (!HasWeight()) return kInfinity;
    double loss = std::max(training_.predictive.Error(), waic_.Error());
    if (training_.influential == 0)
      loss = std::max(loss, training_.left_out.Error());
    if (fresh_ && std::isfinite(fresh_->value()))
      loss = std::max(loss, fresh_->Error());
    double tolerance = loss / kLossPerTolerance;
    for (const Moments& it : moments_) {
      if (it.heavy_tailed || it.standard_deviation == 0) continue;
      tolerance = std::max(tolerance, it.mean.Error() / it.standard_deviation /
                                          kMeanPerTolerance);
    }
    return tolerance;
  }

  bool HasDoubts() const {
    return training_.influential > 0 ||
           std::ranges::any_of(moments_, &Moments::heavy_tailed);
  }

  // `sample` is the one that it was made of.
  absl::StatusOr<Averages> Report(const WeightedSample& sample,
                                  const LogValue& log_normaliser,
                                  const AveragingPlan& plan, Work& work) const {
    Averages averages{
        .method = absl::StrFormat(
            "the estimates and the losses by importance sampling, from "
            "%.0f scrambled Sobol points",
            points_)};
    const double allowed = 0.02 + 3 * (weight_.Error() + log_normaliser.error);
    if (!HasWeight() || std::abs(weight_.value() - 1) > allowed ||
        std::isnan(waic_.value() + training_.left_out.value())) {
      work.Warn(
          "AVERAGES_UNDETERMINED",
          "The sampled points do not account for the posterior's mass, so "
          "whatever rests on them is left out: the posterior mean, the "
          "integrated losses and any sampled credible interval.");
      return averages;
    }
    averages.hellinger_squared = hellinger_;
    ReportMoments(moments_, plan.names, averages, work);
    LOCALMASS_ASSIGN_OR_RETURN(averages.marginals,
                               MarginalsOfSample(sample, /*missing=*/0, work));
    ReportLosses(plan, averages.losses.emplace(), work);
    if (Tolerance() >
        work.context().relative_tolerance.value_or(kWorstSamplingError)) {
      work.Warn(
          "TOLERANCE_NOT_MET",
          "A loss or a mean is less accurate than the tolerance asks; its "
          "interval shows by how much.");
    }
    return averages;
  }

 private:
  bool HasWeight() const {
    return weight_.value() > 0 && weight_.value() < kInfinity;
  }

  void ReportLosses(const AveragingPlan& plan, Losses& losses,
                    Work& work) const {
    const auto n = static_cast<double>(plan.training.rows());
    losses.training = training_.predictive.ToEstimate(n);
    losses.cross_validation = training_.left_out.ToEstimate(n);
    losses.waic = waic_.ToEstimate(n);
    if (fresh_) {
      losses.generalization =
          fresh_->ToEstimate(static_cast<double>(plan.held_out->rows()));
    }
    if (training_.influential == 0) return;
    losses.cross_validation.upper = kInfinity;
    work.Warn(
        "INFLUENTIAL_ROWS",
        absl::StrFormat(
            "For %d of the rows, leaving the row out changes the posterior "
            "too much for importance sampling. The first is row %d, counting "
            "from 0. The cross-validation loss and WAIC may both be far too "
            "low.",
            training_.influential, training_.first_influential));
  }

  double points_ = 0;
  Jackknife weight_;
  std::vector<Moments> moments_;
  std::optional<Estimate> hellinger_;
  RowSums training_;
  Jackknife waic_;
  std::optional<Jackknife> fresh_;
};

}  // namespace

absl::StatusOr<Averages> AverageParticles(const WeightedSample& particles,
                                          const AveragingPlan& plan,
                                          Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const SampledAverages sampled,
                             SampledAverages::Of(particles, plan, work));
  LOCALMASS_ASSIGN_OR_RETURN(Averages averages,
                             sampled.Report(particles, {}, plan, work));
  averages.method = absl::StrFormat(
      "the estimates and the losses from %.0f tempered particles",
      particles.points);
  return averages;
}

absl::StatusOr<Averages> AverageWithoutRows(const WeightedSample& sample,
                                            const Names& names, double missing,
                                            Work& work) {
  std::vector<Moments> moments;
  for (size_t j = 0; j < sample.origin.size(); ++j) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(sample.points / 4));
    moments.push_back(MomentsOf(sample, j));
  }
  Averages averages;
  ReportMoments(moments, names, averages, work);
  LOCALMASS_ASSIGN_OR_RETURN(averages.marginals,
                             MarginalsOfSample(sample, missing, work));
  return averages;
}

absl::StatusOr<Averages> AverageBySampling(
    const std::vector<FittedSampler>& samplers, const LogValue& log_normaliser,
    const AveragingPlan& plan, Work& work) {
  const Goal goal = Goal::Of(work.context(), 1, 0.25);
  const auto d = static_cast<double>(plan.names.names.size());
  const double most_points = kMostStoredValues / (d + 2) / kReplicates / 1.4;
  const double cost_of_point = kReplicates * 2 *
                               static_cast<double>(plan.training.rows()) *
                               plan.training.CostOfRow();
  double points = kFirstPoints;
  while (points > kFewestPoints && points * cost_of_point > goal.budget)
    points /= 2;
  const double start = work.spent();
  for (uint64_t round = 1;; ++round) {
    const double before = work.spent();
    LOCALMASS_ASSIGN_OR_RETURN(
        const WeightedSample sample,
        WeightedSample::Draw(samplers, log_normaliser.value, plan.laplace,
                             points, MixSeed(~work.context().seed, round),
                             work));
    LOCALMASS_ASSIGN_OR_RETURN(const SampledAverages sampled,
                               SampledAverages::Of(sample, plan, work));
    // Each round starts afresh, so it aims a little past the goal.
    const double excess = sampled.Tolerance() / goal.tolerance;
    const double wanted =
        excess > 1 ? std::clamp(1.5 * std::pow(excess, 1.4), 2.0, 32.0)
        : round == 1 && sampled.HasDoubts() ? 8
                                            : 1;
    const double affordable = std::min(
        {most_points / points, 32.0,
         (goal.budget - (work.spent() - start)) / (work.spent() - before)});
    if (wanted < 2 || affordable < 2) {
      return sampled.Report(sample, log_normaliser, plan, work);
    }
    points *= std::min(std::bit_ceil(static_cast<uint32_t>(wanted)),
                       std::bit_floor(static_cast<uint32_t>(affordable)));
  }
}

}  // namespace localmass::core
