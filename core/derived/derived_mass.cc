#include "core/derived/derived_mass.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/derived/derived_draws.h"
#include "core/derived/descent.h"
#include "core/derived/parts.h"
#include "core/derived/tempered_masses.h"
#include "core/draws/draws_mass.h"
#include "core/draws/intervals.h"
#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/index/regimes.h"
#include "core/mass/mass_methods.h"
#include "core/numerics/estimates.h"
#include "core/posterior/components.h"
#include "core/prepare/gaussian_form.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

// Half a decade of t each, so that radii reach 1e-20 of the measure's spread.
constexpr int kMostLevelsForMasses = 84;
constexpr size_t kMostPartsCooled = 4;
// A count this accurate is better than cooling would be.
constexpr double kErrorOfGoodCount = 0.02;
// Past this, a mass is not known to a factor of 7.
constexpr double kMostErrorOfTemperedMass = 2;

struct Counted {
  std::vector<Estimate> log_masses;
  int64_t draws = 0;
  bool is_tempered = false;
};

double DistanceFrom(Broadcast center, absl::Span<const double> point,
                    Norm norm) {
  double distance = 0;
  for (int64_t k = 0; k < std::ssize(point); ++k) {
    const double offset = std::abs(point[k] - center[k]);
    distance = norm == Norm::kMaximum || k == 0 ? std::max(distance, offset)
                                                : std::hypot(distance, offset);
  }
  return distance;
}

// As many as take about a quarter of a second, or more for a tighter tolerance.
int64_t DrawsToCount(double cost_of_draw, const Work& work) {
  constexpr double kUsualEvaluations = 1e7;
  constexpr double kUsualMostDraws = 1 << 22;
  constexpr double kMostEffort = 64;
  const double tolerance =
      work.context().relative_tolerance.value_or(kInfinity);
  const double effort =
      std::clamp(Square(kErrorOfGoodCount / tolerance), 1.0, kMostEffort);
  const double affordable = work.left() / 8 / cost_of_draw;
  const double wanted =
      effort * std::min(kUsualEvaluations / cost_of_draw, kUsualMostDraws);
  return std::max(static_cast<int64_t>(std::min(wanted, affordable)),
                  kPosteriorDraws);
}

// The radii rise.
absl::StatusOr<Counted> CountThroughMap(const DerivedNode& node,
                                        const Balls& balls, Work& work) {
  constexpr int64_t kRowsInBlock = 512;
  const Quantities& quantities = Quantities::In(node);
  LOCALMASS_ASSIGN_OR_RETURN(const std::shared_ptr<const NormalMap> map,
                             NormalMap::Of(node.source, work));
  const int64_t blocks =
      DrawsToCount(1 + map->cost() + quantities.cost() +
                       static_cast<double>(map->inputs()) / 4,
                   work) /
      kRowsInBlock;
  const size_t width = quantities.formulas().size();
  std::vector<std::atomic<int64_t>> shells(balls.radii.size() + 1);
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(blocks, kRowsInBlock, [&](int64_t block) -> absl::Status {
        LOCALMASS_ASSIGN_OR_RETURN(
            const Values rows,
            DrawThroughMap(quantities, *map, kRowsInBlock,
                           MixSeed(work.context().seed, block), work));
        std::vector<int> own(shells.size());
        for (size_t first = 0; first < rows.size(); first += width) {
          const double distance = DistanceFrom(
              Broadcast(balls.center), {&rows[first], width}, balls.norm);
          ++own[std::ranges::upper_bound(balls.radii, distance) -
                balls.radii.begin()];
        }
        for (size_t k = 0; k < own.size(); ++k) {
          if (own[k] > 0) shells[k] += own[k];
        }
        return absl::OkStatus();
      }));
  Counted counted{.draws = blocks * kRowsInBlock};
  const auto draws = static_cast<double>(counted.draws);
  // Every draw of an atom is the same, and so is the whole of it.
  const bool is_atom = IsGaussian(node.source) && RankOf(node.source) == 0;
  double inside = 0;
  for (size_t k = 0; k < balls.radii.size(); ++k) {
    inside += static_cast<double>(shells[k]);
    const auto [lower, upper] =
        is_atom ? std::pair(inside / draws, inside / draws)
                : BinomialInterval(inside, draws - inside, 0.05);
    const double error = map->error() * (1 - inside / draws);
    counted.log_masses.push_back({std::log(inside / draws),
                                  std::log(lower) - error,
                                  std::min(std::log(upper) + error, 0.0)});
  }
  return counted;
}

absl::StatusOr<Counted> CountWeightedDraws(const DerivedNode& node,
                                           const Balls& balls, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const Measure draws,
      DrawQuantities(Quantities::In(node), node.source, work));
  // Cooling answers for the balls that it would warn of.
  Work unheard(work.context());
  LOCALMASS_ASSIGN_OR_RETURN(const BallMasses found,
                             DrawsBallMass(draws, balls, unheard));
  WarnOfSample(*As<DrawsNode>(draws)->sample, work);
  Counted counted{.draws = kPosteriorDraws};
  for (const BallMass& ball : found.masses)
    counted.log_masses.push_back(ball.log_mass);
  return counted;
}

// Whether two intervals stay apart even at twice their widths.
bool Contradict(const Estimate& a, const Estimate& b) {
  const auto is_below = [](const Estimate& low, const Estimate& high) {
    const double top =
        low.value == kLogZero ? low.upper + kLog2 : 2 * low.upper - low.value;
    return high.value > kLogZero && top < 2 * high.lower - high.value;
  };
  return is_below(a, b) || is_below(b, a);
}

bool IsPoor(const Estimate& log) { return ErrorOf(log) > kErrorOfGoodCount; }

// Replaces the poor counts by tempered masses, from the largest ball down.
absl::Status RefineByCooling(const DerivedNode& node, const Balls& balls,
                             Counted& counted, Work& work) {
  std::vector<Estimate>& log_masses = counted.log_masses;
  const size_t poor =
      std::ranges::find_if_not(log_masses, IsPoor) - log_masses.begin();
  if (poor == 0) return absl::OkStatus();
  TemperedMasses tempered(absl::MakeSpan(balls.radii).first(poor));
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::optional<Cooling> cooling,
      CoolTowards(
          node, Broadcast(balls.center), balls.norm, kMostLevelsForMasses,
          [&](const std::vector<Island>& islands, double power) {
            return tempered.Observe(islands, power);
          },
          work));
  if (!cooling) return absl::OkStatus();
  for (size_t k = poor; k-- > 0;) {
    const std::optional<Estimate> found = tempered.LogMass(k);
    if (!found || ErrorOf(*found) > kMostErrorOfTemperedMass) continue;
    // The particles have missed a narrow part of the measure, which the draws
    // found.
    if (Contradict(*found, log_masses[k])) break;
    if (ErrorOf(*found) >= ErrorOf(log_masses[k])) continue;
    double upper = std::min(
        found->upper + LostLogarithm(cooling->levels, balls.radii[k]), 0.0);
    if (HasSeparateParts(node.source) && upper < log_masses[k].upper) {
      upper = log_masses[k].upper;
      work.Warn(
          "MODES_MAY_BE_MISSING",
          "The measure has too many atoms or components to sample each one. "
          "One with little weight may still hold most of a small ball's mass, "
          "so the upper bound for that ball comes from the draws alone.");
    }
    log_masses[k] = {std::min(found->value, 0.0), found->lower, upper};
    counted.is_tempered = true;
  }
  return absl::OkStatus();
}

absl::StatusOr<Counted> Count(const DerivedNode& node, const Balls& balls,
                              Work& work) {
  return IsSampledPosterior(node.source) ? CountWeightedDraws(node, balls, work)
                                         : CountThroughMap(node, balls, work);
}

// The ends of the parts' intervals add, which errs on the wide side.
absl::StatusOr<Counted> SumOverParts(const DerivedNode& node,
                                     const std::vector<WeightedPart>& parts,
                                     const Balls& balls, Work& work) {
  Counted sum{.log_masses = std::vector(balls.radii.size(), Exactly(kLogZero))};
  for (const WeightedPart& part : parts) {
    const DerivedNode own{part.measure, node.quantities};
    LOCALMASS_ASSIGN_OR_RETURN(Counted counted, Count(own, balls, work));
    LOCALMASS_RETURN_IF_ERROR(RefineByCooling(own, balls, counted, work));
    sum.draws += counted.draws;
    sum.is_tempered |= counted.is_tempered;
    for (size_t k = 0; k < balls.radii.size(); ++k) {
      for (double Estimate::*const end :
           {&Estimate::value, &Estimate::lower, &Estimate::upper}) {
        double& log = sum.log_masses[k].*end;
        log = std::min(
            LogAddExp(log, part.log_weight + counted.log_masses[k].*end), 0.0);
      }
    }
  }
  return sum;
}

// `log_masses` are those of the `rising` radii.
absl::StatusOr<std::vector<BallMass>> ReportInOrder(
    const Values& radii, const Values& rising, std::vector<Estimate> log_masses,
    Work& work) {
  for (size_t k = log_masses.size() - 1; k-- > 0;) {
    if (log_masses[k].value == kLogZero)
      log_masses[k].upper =
          std::min(log_masses[k].upper, log_masses[k + 1].upper);
  }
  std::vector<Estimate> in_order;
  LogMasses masses;
  for (const double radius : radii) {
    const Estimate& log = in_order.emplace_back(
        radius == kInfinity
            ? Estimate()
            : log_masses[std::ranges::lower_bound(rising, radius) -
                         rising.begin()]);
    masses.push_back({log.value, ErrorOf(log)});
  }
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<BallMass> report,
                             ReportMasses(radii, masses, work));
  for (size_t k = 0; k < report.size(); ++k) {
    report[k].log_mass = in_order[k];
    if (masses[k].error < kInfinity) continue;
    report[k].undetermined = true;
    work.Warn("EMPTY_BALL",
              "Neither the draws nor the tempered sampler reached a ball, so "
              "only an upper bound on its mass is known.");
  }
  return report;
}

}  // namespace

absl::StatusOr<BallMasses> DerivedBallMass(const Measure& measure,
                                           const Balls& balls, Work& work) {
  const DerivedNode& node = *As<DerivedNode>(measure);
  work.NoteSampling();
  WarnOfPosteriors(node.source, work);
  Values radii = balls.radii;
  if (radii.empty()) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const Measure draws,
        DrawQuantities(Quantities::In(node), node.source, work));
    LOCALMASS_ASSIGN_OR_RETURN(radii, RadiiOfDraws(draws, balls, work));
  }
  Balls rising{balls.center, radii, balls.norm};
  std::ranges::sort(rising.radii);
  LOCALMASS_ASSIGN_OR_RETURN(Counted counted, Count(node, rising, work));
  if (HasSeparateParts(node.source) && IsPoor(counted.log_masses[0])) {
    LOCALMASS_ASSIGN_OR_RETURN(
        counted,
        SumOverParts(node, SplitIntoParts(node.source, kMostPartsCooled),
                     rising, work));
  } else {
    LOCALMASS_RETURN_IF_ERROR(RefineByCooling(node, rising, counted, work));
  }
  BallMasses answer{
      .method = absl::StrCat("counts of ", counted.draws,
                             " independent draws of the derived quantities")};
  if (counted.is_tempered) {
    absl::StrAppend(&answer.method,
                    ", and a tempered sampler for the small balls, which can "
                    "miss a narrow part of the measure that no draw fell in");
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      answer.masses,
      ReportInOrder(radii, rising.radii, std::move(counted.log_masses), work));
  return answer;
}

}  // namespace localmass::core
