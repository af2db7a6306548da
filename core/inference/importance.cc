#include "core/inference/importance.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <string>

#include "absl/strings/str_format.h"
#include "core/exec/status_macros.h"
#include "core/numerics/pareto.h"
#include "core/numerics/sobol.h"

namespace localmass::core {
namespace {

// In evaluations: a second or two, and a minute or so.
constexpr double kDefaultBudget = 4e7;
constexpr double kBudgetForTolerance = 1.5e9;
constexpr double kMostPoints = 1 << 25;

constexpr size_t kFewStrata = 16;
constexpr size_t kHeaviestKept = 160;  // Of each replicate.
// An interval from fewer effective points is not trusted.
constexpr double kLeastEffectivePoints = 400;
constexpr double kPointsBeforeGivingUp = 1 << 17;

struct ReplicateSums {
  std::vector<Scaled> sums;  // Of the weights, for each function.
  Scaled squares;            // These two are of the first function.
  Values heaviest;
};

// One stratum's points so far.
class StratumRun {
 public:
  StratumRun(const Stratum& stratum, const Goal& goal, uint64_t seed, bool many)
      : stratum_(&stratum),
        seed_(seed),
        points_in_block_(goal.points_in_block),
        kept_(many ? 16 : kHeaviestKept),
        log_earlier_errors_(goal.functions, kLogZero) {
    for (ReplicateSums& replicate : replicates_)
      replicate.sums.resize(goal.functions);
    if (IsExact()) return;
    const double least =
        std::max(many ? 8.0 : goal.least_in_replicate,
                 stratum.share * goal.least_points / kReplicates);
    goal_ = std::bit_ceil(
        static_cast<uint32_t>(std::ceil(least / 2 / stratum.mixture.Units())));
  }

  bool IsExact() const { return stratum_->dimension == 0; }
  bool IsDue() const { return done_ < goal_; }
  double points() const { return kReplicates * PerReplicate(); }
  // Of the points so far, which is also what doubling them would cost.
  double Cost() const {
    return points() *
           (stratum_->cost + stratum_->mixture.Cost(stratum_->dimension));
  }
  void Double() {
    std::ranges::fill(log_earlier_errors_, kLogZero);
    for (size_t f = 0; f < log_earlier_errors_.size(); ++f) {
      const Scaled mean = Mean(f);
      log_earlier_errors_[f] = mean.log_scale + std::log(mean.error);
    }
    goal_ *= 2;
  }
  void Settle() { done_ = goal_; }

  absl::Status Extend(int index, Work& work) {
    return DrawAndWeigh(*stratum_,
                        {MixSeed(seed_, index), done_, goal_, points_in_block_},
                        work, [&](WeightedPoints& block) {
                          Add(block.log_weights, replicates_[index]);
                        });
  }

  // With its standard error.
  Scaled Mean(size_t function) const {
    Scaled mean;
    for (const ReplicateSums& replicate : replicates_)
      mean += replicate.sums[function];
    if (std::isinf(mean.log_scale)) return Scaled::FromLog(mean.log_scale);
    mean.value /= kReplicates;
    double squares = 0;
    for (const ReplicateSums& replicate : replicates_) {
      squares +=
          Square(std::exp(replicate.sums[function].Log() - mean.log_scale) -
                 mean.value);
    }
    mean.error =
        IsExact() ? 0 : std::sqrt(squares / (kReplicates * (kReplicates - 1)));
    mean = mean.TimesExp(-std::log(PerReplicate()));
    if (function < stratum_->log_controls.size()) Control(function, mean);
    // Stopping at the first small error would favour those that are small by
    // luck.
    mean.error =
        std::max(mean.error,
                 std::exp(log_earlier_errors_[function] - mean.log_scale) / 2);
    return mean;
  }

  // The sum of the squares of what each point adds to the mean.
  Scaled Squares() const {
    Scaled sum;
    for (const ReplicateSums& replicate : replicates_) sum += replicate.squares;
    return IsExact() ? Scaled{} : sum.TimesExp(-2 * std::log(points()));
  }

  // The logarithms of what the heaviest points add to the mean.
  Values Heaviest() const {
    Values logs;
    for (const ReplicateSums& replicate : replicates_) {
      for (const double log : replicate.heaviest)
        logs.push_back(log - std::log(points()));
    }
    return logs;
  }

 private:
  void Control(size_t function, Scaled& mean) const {
    const size_t control =
        replicates_[0].sums.size() - stratum_->log_controls.size() + function;
    std::array<Scaled, 2> totals;
    for (const ReplicateSums& replicate : replicates_) {
      totals[0] += replicate.sums[function];
      totals[1] += replicate.sums[control];
    }
    double squares = 0;
    for (const ReplicateSums& replicate : replicates_) {
      squares +=
          Square(std::exp(replicate.sums[function].Log() - totals[0].Log()) -
                 std::exp(replicate.sums[control].Log() - totals[1].Log()));
    }
    const double error = std::sqrt(squares * kReplicates / (kReplicates - 1));
    // A slight gain may be luck, and a control that is badly sampled is no
    // guide.
    const double log_correction =
        stratum_->log_controls[function] - totals[1].Log() + std::log(points());
    if (error < mean.RelativeError() / 2 &&
        std::abs(log_correction) < 4 * mean.RelativeError()) {
      mean = Scaled::FromLog(mean.Log() + log_correction, error);
    }
  }

  double PerReplicate() const {
    return IsExact() ? 1
                     : static_cast<double>(goal_) * stratum_->mixture.Units();
  }

  void Add(const std::vector<Values>& log_weights,
           ReplicateSums& replicate) const {
    for (size_t f = 0; f < log_weights.size(); ++f) {
      const Values& logs = log_weights[f];
      const double top = std::ranges::max(logs);
      double sum = 0;
      double squares = 0;
      for (const double log : logs) {
        const double weight = log == top ? 1 : std::exp(log - top);
        sum += weight;
        squares += weight * weight;
      }
      replicate.sums[f] += {.log_scale = top, .value = sum};
      if (f > 0) continue;
      replicate.squares += {.log_scale = 2 * top, .value = squares};
      Keep(logs, replicate.heaviest);
    }
  }

  // `heaviest` is a heap, with the lightest on top.
  void Keep(const Values& logs, Values& heaviest) const {
    for (const double log : logs) {
      if (heaviest.size() == kept_) {
        if (log <= heaviest.front()) continue;
        std::ranges::pop_heap(heaviest, std::greater());
        heaviest.pop_back();
      }
      heaviest.push_back(log);
      std::ranges::push_heap(heaviest, std::greater());
    }
  }

  const Stratum* stratum_;
  uint64_t seed_;
  uint32_t points_in_block_;
  size_t kept_;
  Values log_earlier_errors_;  // From half as many points.
  uint32_t done_ = 0;          // In rounds of the mixture's units.
  uint32_t goal_ = 1;
  std::array<ReplicateSums, kReplicates> replicates_;
};

// With its standard error.
Scaled TotalOf(const std::vector<StratumRun>& runs, size_t function) {
  Scaled total;
  for (const StratumRun& run : runs) total += run.Mean(function);
  if (std::isinf(total.log_scale)) return Scaled::FromLog(total.log_scale);
  total.error = 0;
  for (const StratumRun& run : runs) {
    const Scaled mean = run.Mean(function);
    total.error = std::hypot(
        total.error, mean.error * std::exp(mean.log_scale - total.log_scale));
  }
  return total;
}

double EffectivePoints(const std::vector<StratumRun>& runs) {
  Scaled squares;
  for (const StratumRun& run : runs) squares += run.Squares();
  const double log_total = TotalOf(runs, 0).Log();
  if (log_total == kLogZero) return 0;
  return log_total == kInfinity ? kInfinity
                                : std::exp(2 * log_total - squares.Log());
}

// What is wrong with the weights, in words; empty where nothing is.
std::string FaultOfWeights(const std::vector<StratumRun>& runs,
                           const Goal& goal) {
  const double log_total = TotalOf(runs, 0).Log();
  if (!goal.check_weights || !std::isfinite(log_total) ||
      log_total < goal.log_floor)
    return "";
  Values heaviest;
  for (const StratumRun& run : runs) {
    const Values own = run.IsExact() ? Values() : run.Heaviest();
    heaviest.insert(heaviest.end(), own.begin(), own.end());
  }
  if (heaviest.empty()) return "";
  // The shape of the tail means nothing while its weights are all slight.
  const double largest_share = std::exp(std::ranges::max(heaviest) - log_total);
  const double effective = EffectivePoints(runs);
  const double shape = ParetoShape(std::move(heaviest)).value_or(0);
  double points = 0;
  for (const StratumRun& run : runs) points += run.IsExact() ? 0 : run.points();
  if (effective >= kLeastEffectivePoints &&
      (shape <= ParetoThreshold(points) ||
       largest_share < goal.tolerance / 4)) {
    return "";
  }
  return absl::StrFormat("Pareto k = %.2f, %.0f effective points", shape,
                         effective);
}

// How much doubling each run would help, for its cost. All are 0 once the goal
// is met.
Values Needs(const std::vector<StratumRun>& runs, const Goal& goal,
             double points) {
  Values needs(runs.size());
  for (size_t f = 0; f < goal.controlled; ++f) {
    const Scaled total = TotalOf(runs, f);
    if (std::isinf(total.log_scale)) continue;
    const double log_allowed =
        LogAddExp(total.Log() + std::log(goal.tolerance), goal.log_floor);
    if (total.log_scale + std::log(kStudentQuantile * total.error) <=
        log_allowed)
      continue;
    for (size_t i = 0; i < runs.size(); ++i) {
      const Scaled mean = runs[i].Mean(f);
      needs[i] += Square(mean.error * std::exp(mean.log_scale - log_allowed)) /
                  runs[i].Cost();
    }
  }
  const double log_total = TotalOf(runs, 0).Log();
  if (std::ranges::max(needs) > 0 || points >= kPointsBeforeGivingUp ||
      ((log_total > kLogZero || !goal.check_weights) &&
       FaultOfWeights(runs, goal).empty())) {
    return needs;
  }
  for (size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].IsExact()) continue;
    needs[i] = log_total == kLogZero
                   ? 1
                   : std::exp(runs[i].Squares().Log() - 2 * log_total);
  }
  return needs;
}

}  // namespace

Goal Goal::Of(const Context& context, double share_of_tolerance,
              double share_of_budget) {
  return {.tolerance = share_of_tolerance *
                       context.relative_tolerance.value_or(kSamplingTolerance),
          .budget = std::min(
              context.relative_tolerance ? kBudgetForTolerance : kDefaultBudget,
              share_of_budget * static_cast<double>(context.max_evaluations))};
}

absl::StatusOr<std::vector<Scaled>> Integrate(
    const std::vector<Stratum>& strata, const Goal& goal, uint64_t seed,
    Work& work) {
  std::vector<Scaled> totals(goal.functions);
  if (strata.empty()) return totals;
  std::vector<StratumRun> runs;
  runs.reserve(strata.size());
  for (const Stratum& stratum : strata) {
    runs.emplace_back(stratum, goal, MixSeed(seed, runs.size()),
                      strata.size() > kFewStrata);
  }
  for (bool more = true, first = true; more; first = false) {
    std::vector<StratumRun*> due;
    double cost = 0;
    double points = 0;
    for (StratumRun& run : runs) {
      if (run.IsDue()) due.push_back(&run);
      cost += run.Cost();
      points += run.points();
    }
    // Each task spends for itself; this cost only says that it is worth a
    // thread.
    LOCALMASS_RETURN_IF_ERROR(
        work.ForEach(std::ssize(due) * kReplicates,
                     std::min(4000.0, due[0]->Cost() / 100), [&](int64_t task) {
                       return due[task / kReplicates]->Extend(
                           static_cast<int>(task % kReplicates), work);
                     }));
    for (StratumRun* run : due) run->Settle();
    const Values needs = Needs(runs, goal, points);
    const double least = std::ranges::max(needs) / 4;
    more = false;
    for (size_t i = 0; i < runs.size(); ++i) {
      // A costly likelihood still gets points enough for a fair interval.
      const bool affordable = cost + runs[i].Cost() <= goal.budget ||
                              (points < 8192 && work.Foresee(8 * cost).ok());
      const bool wanted =
          needs[i] > least && affordable && runs[i].points() < kMostPoints;
      // Every run doubles once, so that its error has an earlier one to check
      // it.
      if (first ? runs[i].IsExact() : !wanted) continue;
      cost += runs[i].Cost();
      runs[i].Double();
      more = true;
    }
  }
  if (const std::string fault = FaultOfWeights(runs, goal); !fault.empty()) {
    work.Warn("HEAVY_WEIGHTS",
              "A few sampled points carry too much of an integral (" + fault +
                  "), so its interval is too narrow. The posterior may have no "
                  "finite normaliser, or a shape that sampling cannot follow.");
  }
  for (size_t f = 0; f < goal.functions; ++f) {
    Scaled& total = totals[f] = TotalOf(runs, f);
    if (std::isinf(total.log_scale)) continue;
    total.error = kStudentQuantile * total.error +
                  total.value * 256 * kEpsilon * (1 + std::abs(total.Log()));
  }
  return totals;
}

void WarnOfEmptyBall(Work& work) {
  work.Warn("EMPTY_BALL",
            "No sampled point of a ball has mass. The ball may be empty, or "
            "its mass may lie in a region too small for sampling to find.");
}

double LogError(double relative_error) {
  return -std::log1p(-std::min(relative_error, 0.9999));
}

}  // namespace localmass::core
