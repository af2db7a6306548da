#include "core/inference/proposal_fit.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "core/exec/status_macros.h"
#include "core/inference/axis_proposal.h"
#include "core/inference/funnels.h"
#include "core/inference/mode_search.h"
#include "core/inference/pilot.h"
#include "core/inference/table_proposal.h"
#include "core/numerics/sobol.h"

namespace localmass::core {
namespace {

using Eigen::VectorXd;

// Rounds of adaptation: with points inside the walls, and on the way there.
constexpr int kMostRounds = 12;
constexpr int kMostRelaxedRounds = 60;
// The share of effective points at which adaptation stops.
constexpr double kGoodEfficiency = 0.5;
// The least part of a mixture gets one point for this many of the greatest's.
constexpr double kMostUnits = 16;
// A guard covers what a pilot cannot see. It is this much wider than the mass,
// and has Student's tails with these degrees of freedom.
constexpr double kWidthOfGuard = 1.3;
constexpr double kHeavyFreedom = 2;

class Fitter {
 public:
  Fitter(const LogDensity& density, bool thorough, uint64_t seed, Work& work)
      : density_(density),
        traits_(density.traits()),
        k_(density.dimension()),
        thorough_(thorough),
        seed_(seed),
        work_(work) {}

  absl::StatusOr<ProposalFit> Fit() && {
    if (k_ == 0) {
      LOCALMASS_ASSIGN_OR_RETURN(fit_.log_mass, density_.ValueAt({}, work_));
      return std::move(fit_);
    }
    const auto k = static_cast<double>(k_);
    bell_ = std::make_shared<const DistanceLaw>(k, 10 + 4 * k);
    points_each_ =
        thorough_ ? std::bit_ceil(std::max<uint32_t>(128, 16 * k_)) : 32;
    LOCALMASS_ASSIGN_OR_RETURN(poles_, density_.Poles(work_));
    LOCALMASS_ASSIGN_OR_RETURN(const bool flat, TryUniform());
    if (!flat) {
      const VectorXd scales = AsVector(density_.Scales());
      bulk_ = GaussianShape::Aligned(VectorXd::Zero(scales.size()), scales);
      LOCALMASS_RETURN_IF_ERROR(CloseInOnWalls());
      LOCALMASS_RETURN_IF_ERROR(ProposeCandidates());
      LOCALMASS_RETURN_IF_ERROR(Adapt());
      LOCALMASS_RETURN_IF_ERROR(TryAxes());
      LOCALMASS_RETURN_IF_ERROR(FollowFunnels());
    }
    const double most =
        std::ranges::max(candidates_, {}, &Candidate::share).share;
    for (const Candidate& candidate : candidates_) {
      const double units =
          flat ? 1 : std::max(kMostUnits * candidate.share / most, 1.0);
      fit_.mixture.parts.push_back(
          {candidate.proposal, 1 << std::lround(std::log2(units))});
    }
    return std::move(fit_);
  }

 private:
  Candidate Ray(const GaussianShape& shape, bool movable = true) const {
    return {
        .proposal = std::make_shared<RayProposal>(shape, bell_, traits_.ball),
        .shape = movable ? std::optional(shape) : std::nullopt};
  }

  Candidate Guard(const GaussianShape& shape, double exponent) const {
    return {
        .proposal = std::make_shared<RayProposal>(
            shape, std::make_shared<const DistanceLaw>(exponent, kHeavyFreedom),
            traits_.ball),
        .guard = true};
  }

  absl::StatusOr<Candidate> Prior() {
    LOCALMASS_ASSIGN_OR_RETURN(TableProposal table,
                               TableProposal::OfPrior(density_, work_));
    return Candidate{
        .proposal = std::make_shared<TableProposal>(std::move(table)),
        .guard = !traits_.has_normal_prior};
  }

  absl::StatusOr<Candidate> Uniform() {
    if (traits_.ball.norm == Norm::kMaximum) return Prior();
    const auto k = static_cast<Eigen::Index>(k_);
    return Ray(GaussianShape::Aligned(
                   VectorXd::Zero(k),
                   VectorXd::Constant(k, 1e3 * traits_.ball.radius)),
               /*movable=*/false);
  }

  absl::StatusOr<Pilot> RunPilot() {
    LOCALMASS_ASSIGN_OR_RETURN(Pilot pilot,
                               Pilot::Run(density_, candidates_, points_each_,
                                          MixSeed(seed_, ++pilots_), work_));
    fit_.log_mass = pilot.log_mass();
    return pilot;
  }

  // In a ball that is smaller than every feature, nothing beats even points.
  absl::StatusOr<bool> TryUniform() {
    const double radius = traits_.ball.radius;
    const std::vector<ModeExtent> modes = density_.KnownModes();
    const bool small = radius <= std::ranges::min(density_.Scales()) &&
                       poles_.empty() &&
                       (!traits_.has_likelihood || !modes.empty()) &&
                       std::ranges::all_of(modes, [&](const ModeExtent& mode) {
                         return radius < 3 * mode.narrowest;
                       });
    if (!small) return false;
    LOCALMASS_ASSIGN_OR_RETURN(candidates_.emplace_back(), Uniform());
    LOCALMASS_ASSIGN_OR_RETURN(const Pilot pilot, RunPilot());
    if (pilot.effective_points() > 0.85 * points_each_) return true;
    candidates_.clear();
    return false;
  }

  // What an inequality leaves may be in several parts, or have no clear mode.
  // Adapting towards it from the prior keeps all of it in view.
  absl::Status CloseInOnWalls() {
    if (!traits_.has_curved_wall || !thorough_) return absl::OkStatus();
    LOCALMASS_ASSIGN_OR_RETURN(candidates_.emplace_back(), Prior());
    LOCALMASS_RETURN_IF_ERROR(Adapt());
    std::erase_if(candidates_, [](const Candidate& it) { return !it.shape; });
    if (traits_.ball.Contains({bulk_.center.data(), k_})) {
      candidates_.push_back(
          Guard(bulk_.Times(kWidthOfGuard), static_cast<double>(k_)));
    }
    return absl::OkStatus();
  }

  // How many searches to start from scattered points.
  int Starts() const {
    if (traits_.has_log_concave_likelihood && traits_.has_normal_prior)
      return 0;
    if (!density_.KnownModes().empty()) return thorough_ ? 2 : 0;
    // A cheap density gets more searches.
    const double affordable = 2e7 / (1 + traits_.cost_of_derivatives);
    return thorough_ ? static_cast<int>(std::clamp(affordable, 12.0, 48.0)) : 2;
  }

  absl::Status ProposeCandidates() {
    const CenteredBall& ball = traits_.ball;
    LOCALMASS_ASSIGN_OR_RETURN(const Candidate prior, Prior());
    const Points scattered = MixtureProposal{{{prior.proposal}}}.Draw(
        k_, seed_, 0, (Starts() > 2 ? 4 : 1) * points_each_);
    LOCALMASS_ASSIGN_OR_RETURN(const ModeSearch search,
                               FindModes(density_, scattered, Starts(), work_));
    const std::vector<Mode>& modes = search.modes;
    if (search.may_have_missed) {
      fit_.warnings.push_back(
          {"MODES_MAY_BE_MISSING",
           "The search may have missed modes: it found a heavy mode only once, "
           "or found more modes than it can follow. The intervals do not allow "
           "for missed modes."});
    }
    const size_t known_poles = poles_.size();
    if (thorough_ || modes.empty()) candidates_.push_back(prior);
    // The power of a pole that was found is unknown, so a sharp one is assumed.
    for (const Values& place : search.poles)
      poles_.push_back({place, static_cast<double>(k_) / 4});
    for (const Mode& mode : modes) {
      const GaussianShape& shape = mode.shape;
      candidates_.push_back(Ray(shape));
      // A barrier narrows the mode more than the boundary does the mass.
      if (ball.IsBounded() && modes.size() <= 4) {
        for (const double scale : {1.4, 2.2})
          candidates_.push_back(Ray(shape.Times(scale)));
      }
      fit_.modes.push_back(
          {.point = mode.point,
           .narrowest = 1 / shape.inverse.rowwise().stableNorm().maxCoeff(),
           .widest = shape.factor.colwise().stableNorm().maxCoeff()});
    }
    if (!modes.empty()) {
      bulk_ = modes[0].shape;
      WarnIfUnresolved(bulk_);
      if (k_ > 10) mode_shape_ = bulk_;
      candidates_.push_back(
          Guard(bulk_.Times(kWidthOfGuard), static_cast<double>(k_)));
    }
    if (ball.IsBounded() && ball.norm == Norm::kEuclidean && thorough_) {
      LOCALMASS_ASSIGN_OR_RETURN(candidates_.emplace_back(), Uniform());
    }
    size_t poles_seen = 0;
    for (const auto& [place, exponent] : poles_) {
      GaussianShape shape = bulk_;
      std::ranges::copy(place, shape.center.data());
      candidates_.emplace_back(Guard(shape, exponent)).guard =
          exponent < static_cast<double>(k_);
      if (poles_seen++ >= known_poles) {
        guards_of_found_poles_.push_back(candidates_.back().proposal);
      }
    }
    if (candidates_.empty()) candidates_.push_back(prior);
    return absl::OkStatus();
  }

  void WarnIfUnresolved(const GaussianShape& shape) {
    if ((shape.inverse.cwiseAbs() * shape.center.cwiseAbs()).maxCoeff() >
        1e12) {
      work_.Warn(
          "POLE_UNRESOLVED",
          "A mode is so narrow, for its distance from the origin, that doubles "
          "barely resolve it. The intervals do not allow for that.");
    }
  }

  // Adds a proposal for each scale that other coordinates' widths depend on.
  absl::Status FollowFunnels() {
    if (!thorough_ || k_ < 2 || traits_.has_known_form) {
      return absl::OkStatus();
    }
    LOCALMASS_ASSIGN_OR_RETURN(Funnels funnels,
                               FindFunnels(density_, bulk_, work_));
    if (funnels.warning) fit_.warnings.push_back(*funnels.warning);
    if (funnels.proposals.empty()) return absl::OkStatus();
    // Searches in a funnel's neck took it for poles, which now need no guard.
    for (Candidate& candidate : candidates_) {
      if (std::ranges::count(guards_of_found_poles_, candidate.proposal) > 0) {
        candidate.guard = false;
      }
    }
    for (std::shared_ptr<const Proposal>& proposal : funnels.proposals) {
      candidates_.push_back({.proposal = std::move(proposal), .guard = true});
    }
    return Adapt();
  }

  // Tries the candidates, keeps the useful ones, and adds others that fit the
  // weighted points, until the weights are even or stop improving.
  absl::Status Adapt() {
    double best = 0;
    double best_margin = -kInfinity;
    int stalls = 0;
    for (int round = 0, relaxed = 0;;) {
      LOCALMASS_ASSIGN_OR_RETURN(const Pilot pilot, RunPilot());
      const double efficiency = pilot.Apportion(candidates_);
      const bool sparse =
          pilot.effective_points() < static_cast<double>(30 + 6 * k_);
      const std::optional<double> margin = pilot.relaxed_margin();

      const bool better =
          margin ? *margin > 0.9 * best_margin : efficiency > 1.15 * best;
      if (margin) best_margin = std::max(best_margin, *margin);
      if (!margin) best = std::max(best, efficiency);
      stalls = better ? 0 : stalls + 1;
      ++(margin ? relaxed : round);
      const bool done = !thorough_ || round == kMostRounds ||
                        relaxed == kMostRelaxedRounds ||
                        stalls == (sparse || margin ? 5 : 2) ||
                        (!margin && !sparse && efficiency > kGoodEfficiency);
      std::vector<Candidate> fitted;
      if (!done) {
        LOCALMASS_ASSIGN_OR_RETURN(fitted, Refit(pilot));
      }
      // Few effective points may well have missed what a candidate is for.
      if (!(done && sparse)) {
        std::erase_if(candidates_,
                      [](const Candidate& it) { return it.share == 0; });
      }
      if (done) return absl::OkStatus();
      candidates_.insert(candidates_.end(), fitted.begin(), fitted.end());
      if (sparse && !better && points_each_ < 2048) points_each_ *= 2;
    }
  }

  // Takes a bent Gaussian with the mass's own moments, and the guards, if those
  // alone give even weights.
  absl::Status TryAxes() {
    if (traits_.ball.IsBounded() || !thorough_ || fit_.modes.size() != 1 ||
        !traits_.has_normal_prior || !poles_.empty()) {
      return absl::OkStatus();
    }
    points_each_ = std::bit_ceil(std::max<uint32_t>(2048, 4 * k_ * k_) /
                                 candidates_.size());
    LOCALMASS_ASSIGN_OR_RETURN(const Pilot survey, RunPilot());
    const double before = survey.Apportion(candidates_);
    std::erase_if(candidates_,
                  [](const Candidate& it) { return it.share == 0; });
    const std::optional<GaussianShape> shape =
        survey.Fit(bulk_, candidates_, std::nullopt);
    if (!shape) return absl::OkStatus();
    const auto k = static_cast<double>(k_);
    std::vector<Candidate> others = std::exchange(
        candidates_, {{std::make_shared<AxisProposal>(*shape, survey.points(),
                                                      survey.Weights())},
                      Guard(shape->Times(kWidthOfGuard), k)});
    points_each_ = 512;
    LOCALMASS_ASSIGN_OR_RETURN(const Pilot trial, RunPilot());
    if (trial.Apportion(candidates_) < 0.75 * before ||
        candidates_[0].share < 0.7) {
      candidates_ = std::move(others);
    } else {
      candidates_[1].share = 0;  // The least that a guard gets.
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Candidate>> Refit(const Pilot& pilot) {
    std::vector<Candidate> fitted;
    const auto add = [&](const std::optional<GaussianShape>& shape) {
      if (!shape || !traits_.ball.Contains({shape->center.data(), k_}))
        return false;
      fitted.push_back(Ray(*shape));
      return true;
    };
    for (size_t j = 0; j < candidates_.size(); ++j) {
      const Candidate& candidate = candidates_[j];
      if (candidate.shape && candidate.share > 0.1 && candidate.share < 0.9) {
        add(pilot.Fit(*candidate.shape, candidates_, j));
      }
    }
    const std::optional<GaussianShape> whole =
        pilot.Fit(bulk_, candidates_, std::nullopt);
    if (!add(whole)) return fitted;
    // In many dimensions a pilot can place the mass long before it can shape
    // it.
    if (mode_shape_) {
      GaussianShape moved = mode_shape_->Times(
          std::exp((whole->log_determinant - mode_shape_->log_determinant) /
                   static_cast<double>(k_)));
      moved.center = whole->center;
      fitted.push_back(Ray(moved));
      fitted.push_back(Ray(moved.Times(1.1)));
    }
    bulk_ = *whole;
    fitted.push_back(Ray(whole->Times(1.5)));
    if (traits_.has_normal_prior) return fitted;
    const VectorXd deviations = whole->factor.rowwise().stableNorm();
    LOCALMASS_ASSIGN_OR_RETURN(
        TableProposal table,
        TableProposal::Matching(density_,
                                {whole->center.begin(), whole->center.end()},
                                {deviations.begin(), deviations.end()}, work_));
    fitted.push_back({std::make_shared<TableProposal>(std::move(table))});
    return fitted;
  }

  ProposalFit fit_;
  const LogDensity& density_;
  const DensityTraits& traits_;
  size_t k_;
  bool thorough_;
  uint64_t seed_;
  Work& work_;
  std::shared_ptr<const DistanceLaw> bell_;
  std::vector<Pole> poles_;
  std::vector<Candidate> candidates_;
  std::vector<std::shared_ptr<const Proposal>> guards_of_found_poles_;
  GaussianShape bulk_;  // Of all the mass, as far as is known.
  std::optional<GaussianShape> mode_shape_;
  uint32_t points_each_ = 0;
  uint64_t pilots_ = 0;
};

}  // namespace

absl::StatusOr<ProposalFit> FitProposal(const LogDensity& density,
                                        Effort effort, uint64_t seed,
                                        Work& work) {
  return Fitter(density, effort == Effort::kThorough, seed, work).Fit();
}

}  // namespace localmass::core
