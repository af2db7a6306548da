#include "core/model/user_analysis.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "core/inference/importance.h"
#include "core/model/averages.h"
#include "core/model/bridge.h"
#include "core/model/ladder.h"
#include "core/model/laplace.h"
#include "core/model/marginals.h"
#include "core/model/user_modes.h"
#include "core/model/user_sample.h"
#include "core/numerics/decompositions.h"
#include "core/sampler/whole_draws.h"
#include "core/user_model/linked_parameters.h"
#include "core/user_model/stand_in.h"
#include "core/user_model/starts.h"

namespace localmass::core {
namespace {

constexpr int kDrawsForBridge = 4096;
constexpr double kMostNumbersInDraws = 1e6;
// The caller's work is not in the budget, so these bound it.
constexpr double kUsualUserGradients = 3e6;
constexpr double kUserGradientsForTolerance = 3e7;

// What takes a standard normal z to the density, at center + factor * z.
class DensityOverNormal final : public BlockLogDensity {
 public:
  DensityOverNormal(const LogDensity& density, GaussianShape law)
      : BlockLogDensity(density.dimension()),
        density_(density),
        law_(std::move(law)) {
    const auto d = static_cast<double>(dimension());
    traits_.cost = 2 + d / 4 + d * d / 100;
  }

  absl::Status ValuesAndGradients(absl::Span<const double> points,
                                  absl::Span<double> logs,
                                  absl::Span<double> gradients,
                                  Work& work) const override {
    const Eigen::Index d = law_.center.size();
    const Eigen::Index count = std::ssize(logs);
    LOCALMASS_RETURN_IF_ERROR(
        work.Spend(traits_.cost * static_cast<double>(count)));
    const Eigen::Map<const Eigen::MatrixXd> z(points.data(), d, count);
    const Eigen::MatrixXd images =
        MatrixProduct(law_.factor, z).colwise() + law_.center;
    Eigen::Map<Eigen::MatrixXd> slopes(gradients.data(), d, count);
    slopes.setZero();
    LOCALMASS_RETURN_IF_ERROR(density_.ValuesAndGradients(
        {images.data(), points.size()}, logs, gradients, work));
    slopes = MatrixProduct(law_.factor.transpose(), slopes) + z;
    Eigen::Map<Eigen::ArrayXd>(logs.data(), count) +=
        z.colwise().squaredNorm().transpose().array() / 2 +
        law_.log_determinant + static_cast<double>(d) * kLogSqrt2Pi;
    return absl::OkStatus();
  }

  double Precision() const override { return density_.Precision(); }

 private:
  const LogDensity& density_;
  GaussianShape law_;
};

// Whether the particles have left a normal law that should cover their mass, as
// they do where the density is improper.
bool HasSpilled(const Ladder& ladder) {
  constexpr double kFarthest = 5;
  constexpr double kLargestShare = 0.1;
  double outside = 0;
  for (const Island& island : ladder.islands()) {
    for (Eigen::Index i = 0; i < island.weights.size(); ++i) {
      if (island.points.col(i).lpNorm<Eigen::Infinity>() > kFarthest) {
        outside += island.weights[i] / kIslands;
      }
    }
  }
  return outside > kLargestShare;
}

// Adds each island's particles to its run, as one of `snapshots`.
void AddSnapshot(const Ladder& ladder, const GaussianShape& law,
                 const Values& shares, int snapshots,
                 std::vector<SamplerRun>& runs) {
  for (int k = 0; k < kIslands; ++k) {
    const Island& island = ladder.islands()[k];
    Eigen::MatrixXd& points = runs[k].points;
    points.conservativeResize(island.points.rows(),
                              points.cols() + island.points.cols());
    points.rightCols(island.points.cols()) =
        MatrixProduct(law.factor, island.points).colwise() + law.center;
    for (const double weight : island.weights)
      runs[k].weights.push_back(shares[k] * weight / snapshots);
  }
}

class UserAnalyst {
 public:
  UserAnalyst(const ModelNode& node, const ModelOptions& options, Work& work)
      : node_(node),
        options_(options),
        work_(work),
        density_(*node.model),
        source_(density_, work) {}

  absl::StatusOr<ModelAnalysis> Run() && {
    LOCALMASS_ASSIGN_OR_RETURN(const Eigen::MatrixXd starts,
                               FindStarts(density_, {}, source_));
    work_.NoteSampling();
    Ensemble ensemble(starts, source_);
    ensemble.Settle();
    LOCALMASS_RETURN_IF_ERROR(source_.status());
    LOCALMASS_RETURN_IF_ERROR(WarnOfConstraints(ensemble.positions()));
    LOCALMASS_RETURN_IF_ERROR(FindLaplace(ensemble));
    if (!options_.laplace_only) {
      LOCALMASS_RETURN_IF_ERROR(FindFreeEnergy(ensemble));
    }
    JudgeLaplace(ensemble.positions());
    absl::StrAppend(&result_.method,
                    "; the log density is taken to hold all its constants");
    return std::move(result_);
  }

 private:
  std::string NameOf(size_t parameter) const {
    return options_.parameters.empty()
               ? density_.NameOf(static_cast<int64_t>(parameter))
               : options_.parameters[parameter];
  }

  absl::Status WarnOfConstraints(const Eigen::MatrixXd& points) {
    constexpr size_t kMostNamed = 8;
    LOCALMASS_ASSIGN_OR_RETURN(linked_,
                               FindLinkedParameters(density_, points, work_));
    Names names;
    std::vector<size_t> named;
    size_t count = 0;
    for (size_t j = 0; j < linked_.size(); ++j) {
      const auto& it = linked_[j];
      is_changed_ |= !it || it->link.IsBounded() || it->factor != 1 ||
                     it->link.shift != 0 ||
                     it->coordinate != static_cast<Eigen::Index>(j);
      if ((it && !it->link.IsBounded()) || ++count > kMostNamed) continue;
      named.push_back(names.names.size());
      names.names.push_back(NameOf(j));
    }
    if (count == 0) return absl::OkStatus();
    if (count > kMostNamed) {
      named.push_back(kMostNamed);
      names.names.push_back(absl::StrCat(count - kMostNamed, " more"));
    }
    work_.Warn(
        "PRIOR_MAY_BE_UNNORMALISED",
        absl::StrCat("The model constrains ", names.List(named),
                     ". The free energy is off by a constant if a prior is "
                     "missing, or if a bound cuts it, as when a half-normal is "
                     "written as a normal. Before you compare models, check "
                     "that each prior integrates to 1 within its bounds."));
    return absl::OkStatus();
  }

  absl::Status FindLaplace(const Ensemble& ensemble) {
    result_.method = "Newton's method from where Hamiltonian chains settled";
    LOCALMASS_ASSIGN_OR_RETURN(modes_,
                               ModesNearChains(density_, ensemble, work_));
    if (modes_.empty() || modes_[0].kind != Mode::kRegular) {
      const bool is_flat = !modes_.empty() && modes_[0].kind == Mode::kFlat;
      work_.Warn(
          "NO_LAPLACE",
          absl::StrCat(
              "No smooth, curved mode was found, so there is no MAP or Laplace "
              "approximation. The density ",
              is_flat ? "has no curvature in some direction, as along a ridge "
                        "or deep in a funnel's neck."
                      : "may rise without bound, as in a funnel's neck, or be "
                        "highest at a kink or an edge."));
      return absl::OkStatus();
    }
    const Mode& map = modes_[0];
    LOCALMASS_ASSIGN_OR_RETURN(
        const Eigen::MatrixXd image,
        density_.Constrain(AsVector(map.point), node_.columns, work_));
    if (!image.allFinite()) {
      work_.Warn(
          "NO_LAPLACE",
          "The model gives no finite parameters for its mode, so the MAP "
          "and the Laplace approximation are left out.");
      return absl::OkStatus();
    }
    result_.maximum_a_posteriori = {ToValues(image)};
    result_.laplace = LaplaceAt(map);
    if (is_changed_ || image.size() != std::ssize(map.point)) {
      result_.unconstrained_mode = map.point;
    }
    if (modes_.size() > 1 && AreLevel(map, modes_[1])) {
      work_.Warn("SEVERAL_MAPS",
                 "Another mode is as high as the MAP. The Laplace "
                 "approximation and its free energy leave out all but one.");
    }
    return absl::OkStatus();
  }

  void JudgeLaplace(const Eigen::MatrixXd& chains) {
    if (!result_.laplace) return;
    if (const std::optional<Estimate>& it = result_.free_energy) {
      const double gap = std::abs(result_.laplace->free_energy - it->value);
      if (gap < kLargestGap + ErrorOf(*it)) return;
      return work_.Warn(
          "LAPLACE_INACCURATE",
          absl::StrFormat("The Laplace approximation's free energy is off by "
                          "%.2g, so the posterior is far from that Gaussian.",
                          gap));
    }
    Eigen::Index strays = 0;
    for (Eigen::Index k = 0; k < chains.cols(); ++k) {
      strays += !IsTypicalOf(modes_[0], chains.col(k));
    }
    if (4 * strays < chains.cols()) return;
    work_.Warn(
        "LAPLACE_INACCURATE",
        absl::StrFormat(
            "%d of %d chains settled where the Laplace approximation has "
            "no mass, so it and its free energy may be far off.",
            strays, chains.cols()));
  }

  absl::Status FindFreeEnergy(Ensemble& ensemble) {
    for (const Mode& mode : modes_) {
      constexpr double kLogShareOfRival = -7;
      if (mode.kind == Mode::kRegular && &mode != modes_.data() &&
          mode.LogMass() > modes_[0].LogMass() + kLogShareOfRival) {
        rivals_.emplace_back(AsVector(mode.point));
      }
    }
    // A lost mode would put every comparison off, so the search is a wide one.
    if (const std::optional<Eigen::VectorXd> rival =
            FindRivalOfDraws(ensemble.positions(), ensemble.metric(),
                             {.scouts = 256, .reach = 100}, source_)) {
      rivals_.push_back(*rival);
    }
    Ensemble::Outcome outcome =
        DrawWhole(ensemble, kDrawsForBridge, {.rivals = rivals_}, source_);
    if (!outcome.doubt && source_.ok()) Bridge(ensemble, outcome);
    LOCALMASS_RETURN_IF_ERROR(source_.status());
    const std::optional<Estimate> by_bridge = result_.free_energy;
    if (options_.temper.value_or(!result_.free_energy)) {
      LOCALMASS_RETURN_IF_ERROR(Temper(outcome));
    } else if (!result_.free_energy) {
      work_.Warn(
          "TEMPERING_SKIPPED",
          "Bridge sampling failed on this model, and tempering is turned "
          "off, so the free energy and the credible intervals are left "
          "out.");
    }
    if (!result_.free_energy) return absl::OkStatus();
    absl::StrAppend(&result_.method, "; the free energy ", how_);
    if (outcome.doubt) WarnOfDoubt(*outcome.doubt);
    WarnIfInaccurate(ErrorOf(*result_.free_energy), work_);
    // Chains that mixed are the better sample, unless they missed some mass.
    if (outcome.doubt ||
        (by_bridge && IsClearlyBelow(*result_.free_energy, *by_bridge))) {
      return Summarise(particles_, 0, "tempered particles");
    }
    return Summarise(RunsOfChains(outcome.draws),
                     kMissingPerDivergence * outcome.divergent_share,
                     "draws of Hamiltonian chains");
  }

  absl::Status Summarise(const std::vector<SamplerRun>& runs, double missing,
                         absl::string_view kind) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const std::optional<WeightedSample> sample,
        ConstrainedSample(density_, node_.columns, runs, work_));
    if (!sample) return absl::OkStatus();
    Names names;
    for (size_t j = 0; j < node_.columns.size(); ++j)
      names.names.push_back(NameOf(j));
    LOCALMASS_ASSIGN_OR_RETURN(
        Averages averages, AverageWithoutRows(*sample, names, missing, work_));
    if (!averages.mean.empty())
      result_.posterior_mean = {std::move(averages.mean)};
    result_.posterior_mean_error = std::move(averages.mean_error);
    result_.posterior_standard_deviation =
        std::move(averages.standard_deviation);
    result_.marginals = std::move(averages.marginals);
    for (size_t j = 0; j < linked_.size(); ++j) {
      if (!linked_[j]) continue;
      const Link& link = linked_[j]->link;
      ConfineMarginal(link.lower, link.upper, /*may_be_zero=*/false,
                      result_.marginals[j]);
    }
    absl::StrAppendFormat(&result_.method, "; the estimates from %.0f %s",
                          sample->points, kind);
    return absl::OkStatus();
  }

  double Aim() const {
    return work_.context().relative_tolerance.value_or(kWorstSamplingError);
  }
  double MostGradients() const {
    return Aim() < kWorstSamplingError ? kUserGradientsForTolerance
                                       : kUsualUserGradients;
  }

  // Replaces the draws with more, if they are too few.
  void Bridge(Ensemble& ensemble, Ensemble::Outcome& outcome) {
    constexpr double kGrowthWithoutOverlap = 4;
    BridgeFrom(outcome);
    const double excess = result_.free_energy
                              ? ErrorOf(*result_.free_energy) / Aim()
                              : std::sqrt(kGrowthWithoutOverlap / 2);
    const auto drawn = static_cast<double>(outcome.draws.points.cols());
    const double growth =
        std::min({2 * Square(excess),
                  kMostNumbersInDraws / drawn /
                      static_cast<double>(density_.dimension() + 2),
                  MostGradients() / static_cast<double>(source_.gradients()),
                  work_.left() / (4 * work_.spent())});
    if (excess <= 1 || growth < 2) return;
    outcome = ensemble.Draw(
        2 * static_cast<int>(growth * drawn / kEnsembleChains / 2));
    if (source_.ok()) BridgeFrom(outcome);
  }

  void BridgeFrom(const Ensemble::Outcome& outcome) {
    result_.free_energy.reset();
    if (outcome.doubt) return;
    result_.free_energy = FreeEnergyByBridge(
        outcome.draws, result_.laplace ? &modes_[0].shape : nullptr, source_);
    if (!result_.free_energy) return;
    const double rounding =
        8 * density_.Precision() * (1 + std::abs(result_.free_energy->value));
    result_.free_energy->lower -=
        rounding + kMissingPerDivergence * outcome.divergent_share;
    result_.free_energy->upper += rounding;
    how_ = absl::StrFormat("by bridge sampling, from %d draws",
                           outcome.draws.points.cols());
  }

  // A normal law that is wider than the draws, and covers the modes that they
  // missed.
  std::optional<GaussianShape> WideLaw(const Ensemble::Outcome& outcome) const {
    const Eigen::MatrixXd& points = outcome.draws.points;
    const bool has_missed =
        outcome.doubt && outcome.doubt->cause == Doubt::kRivalMode;
    Eigen::MatrixXd all = points;
    for (size_t k = 0; has_missed && k < rivals_.size(); ++k) {
      all.conservativeResize(Eigen::NoChange, all.cols() + points.cols());
      all.rightCols(points.cols()) =
          points.colwise() + (rivals_[k] - points.rowwise().mean());
    }
    const std::optional<GaussianShape> law = NormalLawOf(all);
    if (!law) return std::nullopt;
    // The draws' own scouts say only that there is a mode within their reach.
    return law->Times(has_missed && rivals_.empty() ? Scouting().reach / 2 : 2);
  }

  absl::StatusOr<Ladder::Stay> RestAndKeepParticles(Ladder& ladder,
                                                    const GaussianShape& law) {
    constexpr double kMostKeptSnapshots = 8;
    const auto numbers =
        static_cast<double>(kIslands * ladder.islands()[0].points.size());
    const auto wanted = static_cast<int>(
        std::clamp(kMostNumbersInDraws / numbers, 1.0, kMostKeptSnapshots));
    const int stride = (ladder.RungsOfStay() + wanted - 1) / wanted;
    const Values shares = ladder.Shares();
    particles_.assign(kIslands, {});
    return ladder.Rest(0, [&](int rung) {
      if ((rung + 1) % stride != 0) return;
      AddSnapshot(ladder, law, shares, ladder.RungsOfStay() / stride,
                  particles_);
    });
  }

  absl::Status Temper(const Ensemble::Outcome& outcome) {
    const std::optional<GaussianShape> law = WideLaw(outcome);
    std::optional<Estimate> found;
    int64_t gradients = 0;
    if (law) {
      const DensityOverNormal factor(density_, *law);
      const double cost = 2 * factor.traits().cost;
      EffortSchedule schedule(
          1, Aim(), std::min(cost * MostGradients(), 0.7 * work_.left()),
          work_);
      do {
        LOCALMASS_ASSIGN_OR_RETURN(
            Ladder ladder,
            Ladder::Start({&factor}, schedule.effort(), /*in_one_block=*/true,
                          schedule.seed(), work_));
        if (!ladder.FitWithin(
                ladder.RungsOfClimb(0, Ladder::kTopOfWholeDensity) +
                    ladder.RungsOfStay(),
                schedule.allowance() / cost / ladder.GradientsOfRung())) {
          break;
        }
        LOCALMASS_RETURN_IF_ERROR(
            ladder.Climb(0, 1, Ladder::kTopOfWholeDensity));
        LOCALMASS_ASSIGN_OR_RETURN(const Ladder::Stay stay,
                                   RestAndKeepParticles(ladder, *law));
        gradients += ladder.gradients();
        found = ladder.FreeEnergy();
        if (!schedule.Judge(*found, !stay.drifts && ladder.IslandsAgree() &&
                                        !HasSpilled(ladder))) {
          found.reset();
        }
      } while (schedule.Continues());
    }
    if (!found ||
        (result_.free_energy && IsClearlyBelow(*result_.free_energy, *found))) {
      work_.Warn("TEMPERING_UNSETTLED",
                 "Tempering did not settle within the work allowed, so its "
                 "free energy is left out. The density may be improper, or "
                 "have a funnel or far modes.");
      return absl::OkStatus();
    }
    result_.free_energy = found;
    how_ = absl::StrFormat(
        "by tempering from a fitted normal law, with %d gradients", gradients);
    return absl::OkStatus();
  }

  void WarnOfDoubt(const Doubt& doubt) {
    if (doubt.cause == Doubt::kDivergences) {
      return work_.Warn(
          "FUNNEL_UNRESOLVED",
          "Chains diverge, as in a funnel's neck or at a bound that the model "
          "does not declare. Tempering may miss mass there too. The free "
          "energy is then too high, and the means and credible intervals are "
          "off, by more than their stated errors. Write a hierarchical model "
          "in non-centred form.");
    }
    work_.Warn("MODES_MAY_BE_MISSING",
               "Chains did not mix, or missed a mode, so the results come from "
               "tempering. Their stated errors do not allow for mass that lies "
               "far from the chains, or in a narrow neck.");
  }

  const ModelNode& node_;
  const ModelOptions& options_;
  Work& work_;
  UserDensity density_;
  GradientSource source_;
  bool is_changed_ = false;  // Whether any parameter is not its coordinate.
  std::vector<std::optional<LinkedParameter>> linked_;
  std::vector<Mode> modes_;
  std::vector<Eigen::VectorXd> rivals_;  // Other modes that hold mass.
  std::vector<SamplerRun> particles_;    // Of the last run of tempering.
  std::string how_;
  ModelAnalysis result_;
};

}  // namespace

absl::StatusOr<ModelAnalysis> AnalyzeUserModel(const Measure& measure,
                                               const ModelOptions& options,
                                               Work& work) {
  const ModelNode& node = *As<ModelNode>(measure);
  const auto& mapping = node.model->mapping;
  std::vector<int64_t> all(mapping ? mapping->parameters +
                                         mapping->transformed_parameters
                                   : node.model->dimension);
  std::iota(all.begin(), all.end(), 0);
  if (node.columns != all || !node.weights.empty() || node.quantities) {
    return FieldError("prior",
                      " is a part or a function of a log density; a model must "
                      "be the whole of one");
  }
  if (options.held_out) {
    return FieldError("held_out",
                      " is given with a log density, which has no rows");
  }
  if (!options.parameters.empty() && options.parameters.size() != all.size()) {
    return FieldError("parameters", " has ", options.parameters.size(),
                      " names; it must have none, or one for each of the "
                      "model's ",
                      all.size());
  }
  return UserAnalyst(node, options, work).Run();
}

}  // namespace localmass::core
