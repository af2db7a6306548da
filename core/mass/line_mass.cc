#include "core/mass/line_mass.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "core/exec/status_macros.h"
#include "core/numerics/quadrature.h"
#include "core/numerics/wide_sum.h"

namespace localmass::core {
namespace {

constexpr double kCostOfLargePool = 100;
// A difference of two tails is used if it keeps this share of the larger.
constexpr double kLeastShareKept = 0.05;
// The special functions behind the tails are good to some tens of roundings.
constexpr double kTailRoundings = 16;
// Fewer atoms than this are quicker one by one.
constexpr size_t kFewestAtomsInShells = 64;

Scaled TailOf(double log_tail, const ScalarLaw& law) {
  if (log_tail == kLogZero) return {};
  return Scaled::FromLog(
      log_tail, kTailRoundings * RoundingError(log_tail, law.RoundingGain()));
}

// The mass between two places as the difference of their tails on `side`, where
// that does not cancel.
std::optional<Scaled> TailDifference(const ScalarLaw& law, const Place& inner,
                                     double log_outer_tail, Side side) {
  if (std::isinf(inner.high)) return std::nullopt;
  const std::optional<double> log_inner_tail = law.LogTail(inner, side);
  if (!log_inner_tail) return std::nullopt;
  if (*log_inner_tail == kLogZero) return Scaled{};
  const double lost = std::exp(log_outer_tail - *log_inner_tail);
  if (1 - lost < kLeastShareKept) return std::nullopt;
  Scaled difference = TailOf(*log_inner_tail, law);
  difference.value = 1 - lost;
  difference.error *= 1 + lost;
  return difference;
}

absl::StatusOr<Scaled> IntegrateDensity(
    const ScalarLaw& law,
    std::initializer_list<std::pair<Place, Place>> intervals, Work& work) {
  Landmarks landmarks;
  law.AddLandmarks(landmarks);
  const LinePartition partition(std::move(landmarks));
  Segments segments;
  for (const auto& [from, to] : intervals) partition.Cover(from, to, segments);
  const double gain = law.RoundingGain();
  return Integrate(
      segments,
      [&](const LinePoint& x) {
        const double log_density = law.LogDensity(x);
        if (log_density == kLogZero) return Scaled{};
        return Scaled::FromLog(log_density, RoundingError(log_density, gain));
      },
      1 + law.Cost(), work);
}

absl::StatusOr<LogMass> IntervalMass(const ScalarLaw& law, const Place& from,
                                     const Place& to, Work& work) {
  if (std::isfinite(from.high) && std::isfinite(to.high)) {
    // Past one half, the complement is the accurate one.
    if (const std::optional<Scaled> inside = law.MassBetween(from, to)) {
      const LogMass mass = LogMass::Of(*inside);
      if (mass.value < -kLog2) return mass;
      // For a pool it takes two more passes, which twelve digits do not need.
      if (law.Cost() > kCostOfLargePool && mass.error < -1e-12 * mass.value) {
        return mass;
      }
    }
  }
  const std::optional<double> below =
      std::isinf(from.high) ? kLogZero : law.LogTail(from, Side::kBelow);
  const std::optional<double> above =
      std::isinf(to.high) ? kLogZero : law.LogTail(to, Side::kAbove);
  if (below && above) {
    const Scaled outside = TailOf(*below, law) + TailOf(*above, law);
    if (outside.Log() < -kLog2) return LogMass::OfComplement(outside);
    const std::optional<Scaled> inside =
        *below < *above ? TailDifference(law, to, *below, Side::kBelow)
                        : TailDifference(law, from, *above, Side::kAbove);
    if (inside) return LogMass::Of(*inside);
  }
  LOCALMASS_ASSIGN_OR_RETURN(const Scaled inside,
                             IntegrateDensity(law, {{from, to}}, work));
  if (inside.Log() < -kLog2 && inside.RelativeError() < kInfinity) {
    return LogMass::Of(inside);
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const Scaled outside,
      IntegrateDensity(law, {{{-kInfinity}, from}, {to, {kInfinity}}}, work));
  return outside.RelativeError() < kInfinity ? LogMass::OfComplement(outside)
                                             : LogMass::Of(inside);
}

// Whether rounding of the input may have put an atom on the wrong side.
bool IsOnBoundary(double location, double center, double radius) {
  const double miss =
      std::min(std::abs(Place::Sum(center, -radius).Minus({location})),
               std::abs(Place::Sum(center, radius).Minus({location})));
  return location != center && miss > 0 && std::isfinite(radius) &&
         miss <= kEpsilon * (std::abs(center) + radius);
}

struct AtomsOfBall {
  Scaled inside;
  Scaled outside;
};

// The rims rise.
std::vector<AtomsOfBall> SplitAtoms(const LineMeasure& line, double center,
                                    absl::Span<const double> rims, Work& work) {
  std::vector<WideSum> shells(rims.size() + 1);
  // Between these places, an atom is in the last one's shell and far from its
  // rims. A pool's atoms are in order, so that most are.
  double clear_from = 0;
  double clear_to = 0;
  size_t shell = 0;
  bool on_boundary = false;
  for (const LineMeasure::PointMass& atom : line.atoms()) {
    const double x = atom.location;
    if (!(x > clear_from && x < clear_to)) {
      shell = std::ranges::partition_point(
                  rims, [&](double r) { return !IsWithin(x, center, r); }) -
              rims.begin();
      const double inner = shell > 0 ? rims[shell - 1] : 0;
      const double outer = shell < rims.size() ? rims[shell] : kInfinity;
      on_boundary |= (shell > 0 && IsOnBoundary(x, center, inner)) ||
                     IsOnBoundary(x, center, outer);
      const double doubt = 4 * kEpsilon * std::abs(center);
      const double least = inner * (1 + 4 * kEpsilon) + doubt;
      const double most = outer * (1 - 4 * kEpsilon) - doubt;
      clear_from = x < center ? center - most : center + least;
      clear_to = x < center ? center - least : center + most;
    }
    shells[shell].Add(
        Scaled::FromLog(atom.log_mass, kEpsilon * (2 - atom.log_mass)));
  }
  if (on_boundary) WarnOfBoundary(work);
  std::vector<AtomsOfBall> balls(rims.size());
  WideSum inside;
  WideSum outside;
  for (size_t k = 0, j = rims.size(); j > 0; ++k, --j) {
    inside.Add(shells[k].Total());
    balls[k].inside = inside.Total();
    outside.Add(shells[j].Total());
    balls[j - 1].outside = outside.Total();
  }
  return balls;
}

absl::Status AddDensities(const LineMeasure& line, double center, double radius,
                          MixtureSum& sum, Work& work) {
  for (const auto& [log_weight, law] : line.parts()) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(kCostOfLineMass * law->Cost()));
    LOCALMASS_ASSIGN_OR_RETURN(const LogMass mass,
                               IntervalMass(*law, Place::Sum(center, -radius),
                                            Place::Sum(center, radius), work));
    sum.Add(log_weight, mass);
  }
  return absl::OkStatus();
}

absl::StatusOr<LogMass> MassWithAtoms(const LineMeasure& line, double center,
                                      double radius, const AtomsOfBall& atoms,
                                      Work& work) {
  if (std::isinf(radius)) return LogMass{.value = 0};
  MixtureSum sum;
  sum.Add(atoms.inside.Log(), {.value = 0});
  sum.Add(atoms.outside.Log(), {});
  LOCALMASS_RETURN_IF_ERROR(AddDensities(line, center, radius, sum, work));
  LogMass mass = sum.Total();
  mass.error += mass.value > -kLog2
                    ? std::expm1(-mass.value) * atoms.outside.RelativeError()
                    : atoms.inside.RelativeError();
  return mass;
}

}  // namespace

void WarnOfBoundary(Work& work) {
  work.Warn("MASS_ON_BOUNDARY",
            "An atom or the edge of a support lies within rounding error of a "
            "ball's boundary, so the last digits of the input decide whether "
            "the ball holds it.");
}

absl::StatusOr<LogMass> MassOfDensities(const LineMeasure& line,
                                        const Place& from, const Place& to,
                                        Work& work) {
  Scaled sum;
  for (const auto& [log_weight, law] : line.parts()) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(kCostOfLineMass * law->Cost()));
    LOCALMASS_ASSIGN_OR_RETURN(const LogMass mass,
                               IntervalMass(*law, from, to, work));
    sum += mass.AsScaled().TimesExp(log_weight);
  }
  return LogMass::Of(sum);
}

absl::StatusOr<LogMass> LineMass(const LineMeasure& line, double center,
                                 double radius, Work& work) {
  if (std::isinf(radius)) return LogMass{.value = 0};
  if (line.atoms().empty() && line.parts().size() == 1) {
    return IntervalMass(*line.parts()[0].law, Place::Sum(center, -radius),
                        Place::Sum(center, radius), work);
  }
  if (line.atoms().size() >= kFewestAtomsInShells) {
    return MassWithAtoms(line, center, radius,
                         SplitAtoms(line, center, {radius}, work)[0], work);
  }
  MixtureSum sum;
  for (const auto& [location, log_mass] : line.atoms()) {
    sum.Add(log_mass,
            {.value = IsWithin(location, center, radius) ? 0 : kLogZero});
    if (IsOnBoundary(location, center, radius)) WarnOfBoundary(work);
  }
  LOCALMASS_RETURN_IF_ERROR(AddDensities(line, center, radius, sum, work));
  return sum.Total();
}

absl::StatusOr<LogMasses> LineMasses(const LineMeasure& line, double center,
                                     absl::Span<const double> radii,
                                     Work& work) {
  const bool by_shells = line.atoms().size() >= kFewestAtomsInShells;
  const auto atom_count = static_cast<double>(line.atoms().size());
  std::vector<double> rims;
  std::vector<AtomsOfBall> atoms;
  if (by_shells) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(atom_count));
    rims.assign(radii.begin(), radii.end());
    std::ranges::sort(rims);
    atoms = SplitAtoms(line, center, rims, work);
  }
  LogMasses masses(radii.size());
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      std::ssize(radii),
      kCostOfLineMass * (line.Cost() + (by_shells ? 1 : atom_count)),
      [&](int64_t k) -> absl::Status {
        const auto rim =
            std::ranges::lower_bound(rims, radii[k]) - rims.begin();
        LOCALMASS_ASSIGN_OR_RETURN(
            masses[k],
            by_shells ? MassWithAtoms(line, center, radii[k], atoms[rim], work)
                      : LineMass(line, center, radii[k], work));
        return absl::OkStatus();
      }));
  return masses;
}

}  // namespace localmass::core
