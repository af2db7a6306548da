#include "core/sampling/piece.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/exec/status_macros.h"
#include "core/numerics/sobol.h"
#include "core/sampling/axis_proposal.h"
#include "core/sampling/funnels.h"
#include "core/sampling/peaks.h"
#include "core/sampling/pilot.h"
#include "core/sampling/poles.h"
#include "core/sampling/table_proposal.h"

namespace localmass::core {
namespace {

using Eigen::VectorXd;

// With more terms, only those that matter get a thorough fit.
constexpr size_t kFewTerms = 16;
constexpr size_t kMostThoroughTerms = 128;
constexpr double kNegligibleShare = 1e-3;

constexpr int kMostRounds = 12;
constexpr int kMostRelaxedRounds = 60;
constexpr double kGoodEfficiency = 0.5;
constexpr double kMostUnits = 16;
// Degrees of freedom of the tails that guard against the unseen.
constexpr double kHeavyFreedom = 2;

bool IsNormal(const LineMeasure& line) {
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  if (landmarks.size() != 1 || landmarks[0].kind != Landmark::kPeak)
    return false;
  return line.LogDensity({landmarks[0].place, 100 * landmarks[0].width}) <
         line.LogDensity({landmarks[0].place}) - 4000;
}

class Fitter {
 public:
  Fitter(const Section& section, bool thorough, uint64_t seed, Work& work)
      : piece_{section},
        section_(section),
        k_(section.dimension()),
        thorough_(thorough),
        seed_(seed),
        work_(work) {
    for (const Term::Coordinate& coordinate : section.term().coordinates) {
      if (coordinate.line && !IsNormal(*coordinate.line)) normal_prior_ = false;
    }
  }

  absl::StatusOr<Piece> Fit() && {
    if (k_ == 0) {
      LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                                 section_.LogDensities({1, 0}, work_));
      piece_.log_mass = logs[0];
      return std::move(piece_);
    }
    const auto k = static_cast<double>(k_);
    bell_ = std::make_shared<const DistanceLaw>(k, 10 + 4 * k);
    points_each_ =
        thorough_ ? std::bit_ceil(std::max<uint32_t>(128, 16 * k_)) : 32;
    LOCALMASS_ASSIGN_OR_RETURN(poles_, PolesOf(section_, work_));
    LOCALMASS_ASSIGN_OR_RETURN(const bool flat, TryUniform());
    if (!flat) {
      const VectorXd scales = ScalesOf(section_);
      first_shape_ = Shape::Aligned(VectorXd::Zero(scales.size()), scales);
      LOCALMASS_RETURN_IF_ERROR(CloseInOnWalls());
      LOCALMASS_RETURN_IF_ERROR(Nominate());
      LOCALMASS_RETURN_IF_ERROR(Adapt());
      LOCALMASS_RETURN_IF_ERROR(TryAxes());
      LOCALMASS_RETURN_IF_ERROR(FollowFunnels());
    }
    const double most =
        std::ranges::max(candidates_, {}, &Candidate::share).share;
    for (const Candidate& candidate : candidates_) {
      const double units =
          flat ? 1 : std::max(kMostUnits * candidate.share / most, 1.0);
      piece_.blend.parts.push_back(
          {candidate.proposal, 1 << std::lround(std::log2(units))});
    }
    return std::move(piece_);
  }

 private:
  Candidate Ray(const Shape& shape, bool movable = true) const {
    return {.proposal =
                std::make_shared<RayProposal>(shape, bell_, section_.region()),
            .shape = movable ? std::optional(shape) : std::nullopt};
  }

  Candidate Guard(const Shape& shape, double exponent) const {
    return {
        .proposal = std::make_shared<RayProposal>(
            shape, std::make_shared<const DistanceLaw>(exponent, kHeavyFreedom),
            section_.region()),
        .guard = true};
  }

  absl::StatusOr<Candidate> Prior() {
    LOCALMASS_ASSIGN_OR_RETURN(TableProposal table,
                               TableProposal::OfPrior(section_, work_));
    return Candidate{
        .proposal = std::make_shared<TableProposal>(std::move(table)),
        .guard = !normal_prior_};
  }

  absl::StatusOr<Candidate> Uniform() {
    if (section_.region().norm == Norm::kMaximum) return Prior();
    const auto k = static_cast<Eigen::Index>(k_);
    return Ray(
        Shape::Aligned(VectorXd::Zero(k),
                       VectorXd::Constant(k, 1e3 * section_.region().radius)),
        /*movable=*/false);
  }

  absl::StatusOr<Pilot> RunPilot() {
    LOCALMASS_ASSIGN_OR_RETURN(Pilot pilot,
                               Pilot::Run(section_, candidates_, points_each_,
                                          MixSeed(seed_, ++pilots_), work_));
    piece_.log_mass = pilot.log_mass();
    return pilot;
  }

  // In a ball that is smaller than every feature, nothing beats even points.
  absl::StatusOr<bool> TryUniform() {
    const double radius = section_.region().radius;
    const std::vector<Mode>& modes = section_.term().modes;
    const bool small = radius <= ScalesOf(section_).minCoeff() &&
                       poles_.empty() &&
                       (section_.term().weighings.empty() || !modes.empty()) &&
                       std::ranges::all_of(modes, [&](const Mode& mode) {
                         return radius * section_.unit() < 3 * mode.narrowest;
                       });
    if (!small) return false;
    LOCALMASS_ASSIGN_OR_RETURN(candidates_.emplace_back(), Uniform());
    LOCALMASS_ASSIGN_OR_RETURN(const Pilot pilot, RunPilot());
    if (pilot.effective_points() > 0.85 * points_each_) return true;
    candidates_.clear();
    return false;
  }

  // What an inequality leaves may be in several parts, or have no peak worth
  // the name. Drawing in on it from the prior keeps all of it in view.
  absl::Status CloseInOnWalls() {
    bool curved = false;
    for (const auto& [first, likelihood] : section_.term().weighings) {
      for (const Wall& wall : likelihood->walls)
        curved |= wall.inequality.has_value();
    }
    if (!curved || !thorough_) return absl::OkStatus();
    LOCALMASS_ASSIGN_OR_RETURN(candidates_.emplace_back(), Prior());
    LOCALMASS_RETURN_IF_ERROR(Adapt());
    std::erase_if(candidates_, [](const Candidate& it) { return !it.shape; });
    if (section_.region().Contains({first_shape_.anchor.data(), k_})) {
      candidates_.push_back(
          Guard(first_shape_.Times(1.3), static_cast<double>(k_)));
    }
    return absl::OkStatus();
  }

  // How many searches to start from scattered points.
  int Starts() const {
    const Term& term = section_.term();
    double cost = 1;
    bool one_peak = true;
    for (const auto& [first, likelihood] : term.weighings) {
      cost += likelihood->CostOfDerivatives();
      one_peak = one_peak && likelihood->IsLogConcave();
    }
    if (one_peak && normal_prior_) return 0;
    if (!term.modes.empty()) return thorough_ ? 2 : 0;
    return thorough_ ? static_cast<int>(std::clamp(2e7 / cost, 12.0, 48.0)) : 2;
  }

  absl::Status Nominate() {
    const Region& region = section_.region();
    LOCALMASS_ASSIGN_OR_RETURN(const Candidate prior, Prior());
    const Points scattered = Blend{{{prior.proposal}}}.Draw(
        k_, seed_, 0, (Starts() > 2 ? 4 : 1) * points_each_);
    LOCALMASS_ASSIGN_OR_RETURN(const PeakSearch search,
                               FindPeaks(section_, scattered, Starts(), work_));
    const std::vector<Peak>& peaks = search.peaks;
    if (search.may_have_missed) {
      piece_.warnings.push_back(
          {"MODES_MAY_BE_MISSING",
           "The search found a mode that holds a share of the mass only once, "
           "or "
           "more such modes than it can follow, so there may be others. The "
           "intervals do not allow for those."});
    }
    const size_t known_poles = poles_.size();
    if (thorough_ || peaks.empty()) candidates_.push_back(prior);
    for (const Peak& peak : peaks) {
      if (peak.pole) {
        poles_.push_back({{peak.shape.anchor.begin(), peak.shape.anchor.end()},
                          static_cast<double>(k_) / 4});
        continue;
      }
      candidates_.push_back(Ray(peak.shape));
      // A barrier narrows the peak more than the boundary does the mass.
      if (region.IsBounded() && peaks.size() <= 4) {
        for (const double scale : {1.4, 2.2})
          candidates_.push_back(Ray(peak.shape.Times(scale)));
      }
      Record(peak, peaks[0]);
    }
    if (!peaks.empty() && !peaks[0].pole) {
      first_shape_ = peaks[0].shape;
      if (k_ > 10) peak_shape_ = first_shape_;
      candidates_.push_back(
          Guard(first_shape_.Times(1.3), static_cast<double>(k_)));
    }
    if (region.IsBounded() && region.norm == Norm::kEuclidean && thorough_) {
      LOCALMASS_ASSIGN_OR_RETURN(candidates_.emplace_back(), Uniform());
    }
    size_t poles_seen = 0;
    for (const auto& [place, exponent] : poles_) {
      Shape shape = first_shape_;
      std::ranges::copy(place, shape.anchor.data());
      candidates_.emplace_back(Guard(shape, exponent)).guard =
          exponent < static_cast<double>(k_);
      if (poles_seen++ >= known_poles) {
        guards_of_found_poles_.push_back(candidates_.back().proposal);
      }
    }
    if (candidates_.empty()) candidates_.push_back(prior);
    return absl::OkStatus();
  }

  void Record(const Peak& peak, const Peak& heaviest) {
    const Shape& shape = peak.shape;
    piece_.modes.push_back(
        {.point = section_.ToPlace({shape.anchor.data(), k_}),
         .narrowest =
             section_.unit() / shape.inverse.rowwise().stableNorm().maxCoeff(),
         .widest =
             section_.unit() * shape.factor.colwise().stableNorm().maxCoeff()});
    if (&peak == &heaviest &&
        (shape.inverse.cwiseAbs() * shape.anchor.cwiseAbs()).maxCoeff() >
            1e12) {
      work_.Warn(
          "POLE_UNRESOLVED",
          "A peak is so narrow, for its distance from the origin, that doubles "
          "barely resolve it. The intervals do not allow for that.");
    }
  }

  // Adds a proposal for each scale that other coordinates' widths depend on.
  absl::Status FollowFunnels() {
    if (!thorough_ || k_ < 2 || !section_.term().HasFormula()) {
      return absl::OkStatus();
    }
    LOCALMASS_ASSIGN_OR_RETURN(Funnels funnels,
                               FindFunnels(section_, first_shape_, work_));
    if (funnels.warning) piece_.warnings.push_back(*funnels.warning);
    if (funnels.proposals.empty()) return absl::OkStatus();
    // Climbs into a funnel's neck took it for poles, which now need no guard.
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
    if (section_.region().IsBounded() || !thorough_ ||
        piece_.modes.size() != 1 || !normal_prior_ || !poles_.empty()) {
      return absl::OkStatus();
    }
    points_each_ = std::bit_ceil(std::max<uint32_t>(2048, 4 * k_ * k_) /
                                 candidates_.size());
    LOCALMASS_ASSIGN_OR_RETURN(const Pilot survey, RunPilot());
    const double before = survey.Apportion(candidates_);
    std::erase_if(candidates_,
                  [](const Candidate& it) { return it.share == 0; });
    const std::optional<Shape> shape =
        survey.Fit(first_shape_, candidates_, std::nullopt);
    if (!shape) return absl::OkStatus();
    const auto k = static_cast<double>(k_);
    std::vector<Candidate> others = std::exchange(
        candidates_, {{std::make_shared<AxisProposal>(*shape, survey.points(),
                                                      survey.Weights())},
                      Guard(shape->Times(1.3), k)});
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
    const auto add = [&](const std::optional<Shape>& shape) {
      if (!shape || !section_.region().Contains({shape->anchor.data(), k_}))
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
    const std::optional<Shape> whole =
        pilot.Fit(first_shape_, candidates_, std::nullopt);
    if (!add(whole)) return fitted;
    // In many dimensions a pilot can place the mass long before it can shape
    // it.
    if (peak_shape_) {
      Shape moved = peak_shape_->Times(
          std::exp((whole->log_determinant - peak_shape_->log_determinant) /
                   static_cast<double>(k_)));
      moved.anchor = whole->anchor;
      fitted.push_back(Ray(moved));
      fitted.push_back(Ray(moved.Times(1.1)));
    }
    first_shape_ = *whole;
    fitted.push_back(Ray(whole->Times(1.5)));
    if (normal_prior_) return fitted;
    const VectorXd deviations = whole->factor.rowwise().stableNorm();
    LOCALMASS_ASSIGN_OR_RETURN(
        TableProposal table,
        TableProposal::Matching(section_,
                                {whole->anchor.begin(), whole->anchor.end()},
                                {deviations.begin(), deviations.end()}, work_));
    fitted.push_back({std::make_shared<TableProposal>(std::move(table))});
    return fitted;
  }

  Piece piece_;
  const Section& section_;
  size_t k_;
  bool thorough_;
  uint64_t seed_;
  Work& work_;
  bool normal_prior_ = true;
  std::shared_ptr<const DistanceLaw> bell_;
  std::vector<Pole> poles_;
  std::vector<Candidate> candidates_;
  std::vector<std::shared_ptr<const Proposal>> guards_of_found_poles_;
  Shape first_shape_;  // Of all the mass, as far as is known.
  std::optional<Shape> peak_shape_;
  uint32_t points_each_ = 0;
  uint64_t pilots_ = 0;
};

// A huge ball is sampled as the whole space, so it must dwarf what it holds.
bool FitsInHugeBall(const Section& section) {
  constexpr double kFar = 1e90;
  if (section.region().IsBounded() || section.dimension() == 0) return true;
  return ScalesOf(section).maxCoeff() < kFar &&
         std::ranges::all_of(section.origin(),
                             [](double x) { return std::abs(x) < kFar; });
}

// The heaviest pieces, which together hold nearly all the mass. Those that show
// none come next, since a quick fit may have missed theirs.
std::vector<size_t> WorthRefitting(const std::vector<Piece>& pieces,
                                   double log_total) {
  std::vector<size_t> order(pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](size_t i) { return pieces[i].log_mass; });
  double dropped = 0;
  std::vector<size_t> chosen;
  for (const size_t i : order) {
    const bool empty = pieces[i].log_mass == kLogZero;
    if (!empty) dropped += std::exp(pieces[i].log_mass - log_total);
    if (empty || dropped > kNegligibleShare) chosen.push_back(i);
  }
  std::ranges::reverse(chosen);
  chosen.resize(std::min(chosen.size(), kMostThoroughTerms));
  return chosen;
}

}  // namespace

double LogTotal(const std::vector<Piece>& pieces) {
  Scaled total;
  for (const Piece& piece : pieces) total += Scaled::FromLog(piece.log_mass);
  return total.Log();
}

absl::StatusOr<std::vector<Piece>> FitPieces(const std::vector<Term>& terms,
                                             Broadcast center, double radius,
                                             Norm norm, uint64_t seed,
                                             Work& work) {
  constexpr double kCostToStart = 4000;
  std::vector<Piece> pieces;
  for (const Term& term : terms) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(100));
    if (auto section = Section::Of(term, center, radius, norm)) {
      if (radius < kInfinity && !FitsInHugeBall(*section)) return OutOfRange();
      pieces.push_back({*std::move(section)});
    }
  }
  const auto fit = [&](size_t i, bool thorough) -> absl::Status {
    const Section section = pieces[i].section;
    LOCALMASS_ASSIGN_OR_RETURN(
        pieces[i], Fitter(section, thorough, MixSeed(seed, i), work).Fit());
    return absl::OkStatus();
  };
  const bool few = pieces.size() <= kFewTerms;
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(pieces), kCostToStart,
                   [&](int64_t i) { return fit(i, few); }));
  if (!few) {
    const std::vector<size_t> chosen = WorthRefitting(pieces, LogTotal(pieces));
    LOCALMASS_RETURN_IF_ERROR(
        work.ForEach(std::ssize(chosen), kCostToStart,
                     [&](int64_t i) { return fit(chosen[i], true); }));
  }
  const double least = LogTotal(pieces) + std::log(kNegligibleShare);
  for (const Piece& piece : pieces) {
    if (piece.log_mass < least) continue;
    for (const auto& [code, message] : piece.warnings) work.Warn(code, message);
  }
  return pieces;
}

}  // namespace localmass::core
