#include "core/model/tempered_posterior.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/inference/importance.h"
#include "core/model/ladder.h"
#include "core/model/row_sums.h"
#include "core/transport/mapped_factors.h"

namespace localmass::core {
namespace {

// In evaluations: a second or so for criteria that nobody asked for, some
// seconds as a rule, and where a tolerance asks for more, about a minute.
constexpr double kSmallAllowance = 4e7;
constexpr double kUsualAllowance = 3e8;
constexpr double kLargeAllowance = 2e9;
constexpr double kShareOfBudgetLeft = 0.7;
// No run is shorter.
constexpr double kFewestGradients = 1e5;
// A tabulated law's tails end a little beyond this z.
constexpr double kFarthestScore = 20;
constexpr int kMostSnapshots = 24;

Warning Skipped(absl::string_view reason) {
  return {"TEMPERING_SKIPPED",
          absl::StrCat("The model was not tempered: ", reason, ".")};
}

Warning TooDear() {
  return Skipped(
      "that would take too much work. Ask for it with `temper`, and allow "
      "more evaluations if need be");
}

Estimate Times(const Estimate& estimate, double factor) {
  const auto [lower, upper] =
      std::minmax({factor * estimate.lower, factor * estimate.upper});
  return {factor * estimate.value, lower, upper};
}

Estimate NotNegative(const Estimate& it) {
  return {std::max(it.value, 0.0), std::max(it.lower, 0.0), it.upper};
}

// The factors that count as part of the prior.
Likelihood WithoutData(const Likelihood& all, const Observations& training) {
  Likelihood rest{.dimension = all.dimension,
                  .power_logs = all.power_logs,
                  .walls = all.walls};
  for (const auto& formula : all.formulas) {
    if (formula.name != training.name()) rest.formulas.push_back(formula);
  }
  return rest;
}

// An island's particles in the prior's coordinates. Each that has no weight
// stands on the heaviest, where every row has a value.
Points ImagesOf(const Island& island, const NormalMap& map) {
  const auto count = static_cast<size_t>(island.weights.size());
  const size_t d = map.outputs();
  Values images(count * d);
  map.Apply({island.points.data(), count * map.inputs()},
            absl::MakeSpan(images));
  const double* weights = island.weights.data();
  const size_t heaviest = std::max_element(weights, weights + count) - weights;
  Points points(count, d);
  for (size_t i = 0; i < count; ++i) {
    const double* image = &images[(weights[i] > 0 ? i : heaviest) * d];
    for (size_t j = 0; j < d; ++j) points.At(i, j) = image[j];
  }
  return points;
}

// Gathers the particles of a stay at the posterior.
class ParticleCollector {
 public:
  ParticleCollector(const Ladder& ladder, const NormalMap& map)
      : ladder_(ladder),
        map_(map),
        shares_(ladder.Shares()),
        stride_(std::max(2, ladder.RungsOfStay() / kMostSnapshots)),
        snapshots_(ladder.RungsOfStay() / stride_),
        sample_{.origin = Values(map.outputs())} {}

  void Visit(int rung) {
    if ((rung + 1) % stride_ != 0) return;
    for (int k = 0; k < kIslands; ++k) {
      if (shares_[k] > 0) Add(k);
    }
  }

  // How far out in the prior's tails any particle with weight has been.
  double farthest() const { return farthest_; }

  WeightedSample Finish() && {
    sample_.effective_total = Square(kReplicates) / squares_;
    // The few points that are off a coordinate's atoms are no heavy tail.
    for (const double changes : changes_) {
      sample_.effective_points.push_back(sample_.effective_total * changes /
                                         sample_.points);
    }
    return std::move(sample_);
  }

 private:
  void Add(int k) {
    const Island& island = ladder_.islands()[k];
    WeightedSample::Replicate& replicate = sample_.replicates[k % kReplicates];
    WeightedSample::Chunk& chunk = replicate.chunks.emplace_back();
    Points images = ImagesOf(island, map_);
    for (size_t i = 0; i < images.count; ++i) {
      const auto at = static_cast<Eigen::Index>(i);
      const double weight =
          kReplicates * shares_[k] * island.weights[at] / snapshots_;
      chunk.weights.push_back(weight);
      chunk.log_weights.push_back(std::log(weight));
      replicate.weight += weight;
      squares_ += weight * weight;
      if (weight > most_) {
        most_ = weight;
        sample_.heaviest = images.Point(i);
      }
      if (weight > 1e-9) {
        farthest_ = std::max(farthest_,
                             island.points.col(at).lpNorm<Eigen::Infinity>());
      }
      for (size_t j = 0; j < images.dimension && i > 0; ++j) {
        changes_[j] += images.At(i, j) != images.At(i - 1, j);
      }
    }
    sample_.points += static_cast<double>(images.count);
    chunk.coordinates = std::move(images.values);
  }

  const Ladder& ladder_;
  const NormalMap& map_;
  Values shares_;
  int stride_;
  int snapshots_;
  WeightedSample sample_;
  Values changes_ = Values(map_.outputs());
  double squares_ = 0;
  double most_ = 0;
  double farthest_ = 0;
};

class PosteriorTemperer {
 public:
  PosteriorTemperer(const PosteriorDefinition& definition,
                    const Observations& training, const NormalMap& map,
                    Work& work)
      : all_(*definition.likelihood),
        training_(training),
        map_(map),
        work_(work),
        rest_(WithoutData(all_, training)),
        of_data_(map, *training.likelihood(), MappedFactors::kProduct),
        of_rest_(map, rest_, MappedFactors::kProduct),
        of_walls_(map, rest_, MappedFactors::kShortfall),
        factors_{&of_data_} {
    if (!rest_.formulas.empty() || !rest_.power_logs.empty() ||
        !rest_.walls.empty()) {
      factors_.push_back(&of_rest_);
    }
    if (std::ranges::any_of(rest_.walls, &Wall::IsHard)) {
      factors_.push_back(&of_walls_);
    }
  }

  // With the sampler's own arithmetic.
  double CostOfGradient() const {
    const auto d = static_cast<double>(map_.inputs());
    double cost = 2 + d / 8 + d * d / 100;
    for (const LogDensity* factor : factors_) cost += factor->traits().cost;
    return cost;
  }

  absl::StatusOr<TemperingOutcome> Run(EffortSchedule& schedule) {
    LOCALMASS_ASSIGN_OR_RETURN(
        Ladder ladder,
        Ladder::Start(factors_, schedule.effort(),
                      /*in_one_block=*/false, schedule.seed(), work_));
    if (const absl::Status defined = CheckDefined(ladder); !defined.ok()) {
      return TemperingOutcome{.failure = Skipped(defined.message())};
    }
    const double allowed =
        schedule.allowance() / CostOfGradient() / ladder.GradientsOfRung();
    if (!ladder.FitWithin(RungsOf(ladder), allowed)) {
      return TemperingOutcome{.failure = TooDear()};
    }
    if (factors_.size() > kWalls) {
      LOCALMASS_RETURN_IF_ERROR(
          ladder.Enclose(kWalls, static_cast<int>(std::min(allowed / 4, 1e6))));
    }
    if (factors_.size() > kRest) {
      LOCALMASS_RETURN_IF_ERROR(
          ladder.Climb(kRest, 1, Ladder::kTopOfWholeDensity));
      // Those factors have moved the particles, and so the likelihood's onset.
      if (!ladder.FitWithin(RungsOfData(ladder),
                            schedule.allowance() / CostOfGradient() /
                                ladder.GradientsOfRung())) {
        return TemperingOutcome{.failure = TooDear()};
      }
    }
    return RaiseLikelihood(ladder, schedule);
  }

 private:
  enum Place : size_t { kData, kRest, kWalls };

  static double RungsOfData(const Ladder& ladder) {
    return ladder.RungsOfClimb(kData, Ladder::kTopOfLikelihood) +
           2 * ladder.RungsOfStay();
  }

  double RungsOf(const Ladder& ladder) const {
    return RungsOfData(ladder) +
           (factors_.size() > kRest
                ? ladder.RungsOfClimb(kRest, Ladder::kTopOfWholeDensity)
                : 0);
  }

  // A formula must have a value wherever the prior has mass.
  absl::Status CheckDefined(const Ladder& ladder) const {
    const Values origin(map_.outputs());
    for (const Island& island : ladder.islands()) {
      const Points images = ImagesOf(island, map_);
      Values logs(images.count);
      Values margins(images.count, kInfinity);
      LOCALMASS_RETURN_IF_ERROR(
          all_.AddValues({origin, images.values.data(), images.count},
                         logs.data(), margins.data())
              .status());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<TemperingOutcome> RaiseLikelihood(Ladder& ladder,
                                                   EffortSchedule& schedule) {
    const double power = 1 / std::log(static_cast<double>(training_.rows()));
    std::optional<Ladder::Stay> of_wbic;
    if (power < 1) {
      LOCALMASS_RETURN_IF_ERROR(
          ladder.Climb(kData, power, Ladder::kTopOfLikelihood));
      LOCALMASS_ASSIGN_OR_RETURN(of_wbic, ladder.Rest(kData, [](int) {}));
    }
    const bool is_wbic_settled =
        !of_wbic || (!of_wbic->drifts && ladder.IslandsAgree());
    LOCALMASS_RETURN_IF_ERROR(ladder.Climb(kData, 1, Ladder::kTopOfLikelihood));
    ParticleCollector collector(ladder, map_);
    LOCALMASS_ASSIGN_OR_RETURN(
        const Ladder::Stay last,
        ladder.Rest(kData, [&](int rung) { collector.Visit(rung); }));
    gradients_ += ladder.gradients();

    Estimate free_energy = ladder.FreeEnergy();
    const double bias =
        map_.error() + 1e3 * kEpsilon * std::abs(free_energy.value);
    free_energy.lower -= bias;
    free_energy.upper += bias;
    if (map_.error() > 0 && collector.farthest() > kFarthestScore) {
      return TemperingOutcome{
          .failure = Skipped("its posterior lies beyond the reach of the "
                             "prior's quantiles, or is improper")};
    }
    if (!schedule.Judge(free_energy, is_wbic_settled && !last.drifts &&
                                         ladder.IslandsAgree())) {
      return TemperingOutcome{
          .failure = {
              "TEMPERING_UNSETTLED",
              "Independent runs of tempering disagree or have not converged, "
              "so "
              "their results are left out. To allow more work, set `temper` "
              "and a small tolerance."}};
    }
    TemperedPosterior posterior{.free_energy = free_energy,
                                .sample = std::move(collector).Finish(),
                                .gradients = gradients_};
    if (of_wbic) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const RowSums rows,
          SumOverRows(posterior.sample, training_, /*held_out=*/false, work_));
      posterior.criteria = {
          Times(of_wbic->mean, -1),
          NotNegative(Times(of_wbic->variance, power * power)),
          NotNegative(rows.variance.ToEstimate(2))};
    }
    return TemperingOutcome{std::move(posterior)};
  }

  const Likelihood& all_;
  const Observations& training_;
  const NormalMap& map_;
  Work& work_;
  Likelihood rest_;
  MappedFactors of_data_;
  MappedFactors of_rest_;
  MappedFactors of_walls_;
  std::vector<const LogDensity*> factors_;
  int64_t gradients_ = 0;
};

}  // namespace

absl::StatusOr<TemperingOutcome> TemperPosterior(
    const PosteriorDefinition& definition, const Observations& training,
    TemperingPurpose purpose, Work& work) {
  const std::optional<double> tolerance = work.context().relative_tolerance;
  const double cap = kShareOfBudgetLeft * work.left();
  // Enough for the largest prior's tables.
  constexpr double kCostOfTable = 2e5;
  const double least_cost =
      kFewestGradients * (4 + CostOfGradients(*definition.likelihood)) +
      kCostOfTable * static_cast<double>(definition.prior.dimension());
  // Dear gradients do not rule out one good run.
  constexpr double kShortestRunsInOne = 6;
  const double one_run = kShortestRunsInOne * least_cost;
  double allowance = std::clamp(one_run, kSmallAllowance, kUsualAllowance / 2);
  if (purpose.is_asked_for || purpose.gives_free_energy) {
    allowance = std::max(
        tolerance && *tolerance < kWorstSamplingError ? kLargeAllowance
                                                      : kUsualAllowance,
        purpose.is_asked_for ? one_run : std::min(one_run, kLargeAllowance));
  }
  allowance = std::min(allowance, cap);
  if (least_cost > allowance) return TemperingOutcome{.failure = TooDear()};

  const absl::StatusOr<std::shared_ptr<const NormalMap>> map =
      NormalMap::Of(definition.prior, work);
  if (absl::IsUnimplemented(map.status())) {
    return TemperingOutcome{.failure = Skipped(map.status().message())};
  }
  LOCALMASS_RETURN_IF_ERROR(map.status());
  PosteriorTemperer temperer(definition, training, **map, work);
  // The criteria alone need less accuracy than importance sampling aims at.
  constexpr double kAimOfCriteriaInTolerances = 100;
  double aim =
      kAimOfCriteriaInTolerances * tolerance.value_or(kSamplingTolerance);
  if (!purpose.is_asked_for) {
    aim = std::max(aim, kAimOfCriteriaInTolerances * kSamplingTolerance);
  }
  if (purpose.gives_free_energy) aim = tolerance.value_or(kWorstSamplingError);
  EffortSchedule schedule(aim > 1 ? kLeastEffort : 1, aim, allowance, work);
  TemperingOutcome outcome;
  do {
    LOCALMASS_ASSIGN_OR_RETURN(TemperingOutcome next, temperer.Run(schedule));
    if (next.failure.code == "TEMPERING_SKIPPED") {
      return outcome.posterior ? std::move(outcome) : std::move(next);
    }
    outcome = std::move(next);
    const std::optional<Estimate>& known = purpose.known_free_energy;
    if (outcome.posterior && known &&
        IsClearlyBelow(*known, outcome.posterior->free_energy)) {
      return TemperingOutcome{
          .failure = {"TEMPERING_UNSETTLED",
                      "Tempering missed mass that another method found, as in "
                      "a narrow mode, so its results are left out."}};
    }
  } while (schedule.Continues());
  return outcome;
}

}  // namespace localmass::core
