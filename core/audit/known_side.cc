#include "core/audit/known_side.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <tuple>

#include "core/audit/bracket.h"
#include "core/exec/input_checks.h"
#include "core/mass/line_mass.h"
#include "core/measure/structure.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

using PointMass = LineMeasure::PointMass;

// The grid's distances from a landmark, in its widths. Beyond these, densities
// are smooth in the logarithm of the distance, which doubles at each point.
constexpr std::array kNearOffsets = {0.5, 1.0, 1.5, 2.25, 3.25, 5.0};
// Only a power law reaches this far, so the steps may grow still faster.
constexpr double kPowerLawOffset = 1e4;
constexpr double kCostOfTail = 3;
// A peak is resolved if its width is this many times the spacing of doubles.
constexpr double kFewestDoublesInPeak = 1024;

bool IsUnresolved(double place, double width) {
  return width < kFewestDoublesInPeak * kEpsilon * std::abs(place);
}

struct ProposedPlace {
  double x = 0;
  Side side = Side::kAbove;
  double spacing = 0;  // It is not needed this close to the point before.
};

// The grid's points on one side of a landmark, until `is_past_end` says so.
void ProposeBeside(const Landmark& landmark, Side side,
                   absl::FunctionRef<bool(double)> is_past_end,
                   std::vector<ProposedPlace>& proposals) {
  const double place = landmark.place.high;
  const double width = std::max(landmark.width, kSmallestScale);
  if (landmark.kind != Landmark::kPeak) {
    proposals.push_back({place, side});
  } else if (side == Side::kAbove) {
    proposals.push_back({place, side, width / 8});
  }
  // Near a pole, the log density is nearly linear in the log of the distance.
  double share = landmark.kind == Landmark::kPole ? 0.25 : 0;
  while (place + width * share != place && width * share > kSmallestScale) {
    proposals.push_back({place + Sign(side) * width * share});
    share *= share;
  }
  double offset = 0;
  for (size_t i = 0;; ++i) {
    const double before = offset;
    offset =
        i < kNearOffsets.size()
            ? kNearOffsets[i]
            : offset * (offset < kPowerLawOffset ? 2 : std::pow(offset, 0.1));
    const double x = std::clamp(place + Sign(side) * offset * width,
                                -kLargestInput, kLargestInput);
    const bool last = std::abs(x) == kLargestInput ||
                      (i + 1 >= kNearOffsets.size() && is_past_end(x));
    proposals.push_back({x, Side::kAbove, (offset - before) * width / 4});
    if (last) return;
  }
}

}  // namespace

KnownSide::KnownSide(const Measure& measure, double negligible_mass, Work& work)
    : AuditSide(work),
      measure_(measure),
      has_one_law_(HasOneLaw(measure)),
      negligible_mass_(negligible_mass),
      normal_end_(std::max(-NormalQuantile(negligible_mass), 4.0)) {}

void KnownSide::MoveTo(int64_t coordinate) {
  if (placed_ && has_one_law_) return;
  if (has_one_law_) coordinate = 0;
  placed_ = true;
  law_ = CoordinateLaw(measure_, coordinate);
  grid_.clear();
  normal_.reset();
  if (const auto* node = As<FamilyNode>(measure_);
      node &&
      (node->family == &kNormalFamily ||
       (node->family == &kNormalOrAtomFamily && law_.atoms().empty()))) {
    const double scale = Broadcast(node->parameters[1])[coordinate];
    normal_ = {Broadcast(node->parameters[0])[coordinate], scale,
               -std::log(scale) - kLogSqrt2Pi};
    density_mass_ = 1;
    return;
  }
  Spend(4 * static_cast<double>(law_.parts().size() + law_.atoms().size()));
  law_.MergeAtoms();
  density_cost_ = law_.Cost();
  density_mass_ = 0;
  for (const LineMeasure::Part& part : law_.parts())
    density_mass_ += std::exp(part.log_weight);
  atoms_below_.assign(1, 0);
  for (const PointMass& atom : law_.atoms())
    atoms_below_.push_back(atoms_below_.back() + std::exp(atom.log_mass));
}

double KnownSide::LogDensity(double x, Side side) {
  if (normal_) {
    return std::max(
        normal_->log_peak - Square((x - normal_->loc) / normal_->scale) / 2,
        kLogFloor);
  }
  if (!Spend(density_cost_)) return 0;
  return law_.LogDensity(LinePoint::Beside({x}, side));
}

double KnownSide::DensityBeyond(double x, Side side) {
  if (std::isinf(x)) return Sign(side) * x > 0 ? 0 : density_mass_;
  if (normal_) {
    const double z = Sign(side) * (x - normal_->loc) / normal_->scale;
    return std::erfc(z / std::numbers::sqrt2) / 2;
  }
  if (!Spend(kCostOfTail * density_cost_)) return 0;
  double mass = 0;
  for (const auto& [log_weight, law] : law_.parts()) {
    const std::optional<double> log_tail = law->LogTail({x}, side);
    if (!log_tail) {
      const Place end = {Sign(side) * kInfinity};
      return std::exp(Checked(MassOfDensities(law_, std::min(end, Place{x}),
                                              std::max(end, Place{x}), work()))
                          .value);
    }
    mass += std::exp(log_weight + *log_tail);
  }
  return mass;
}

Tails KnownSide::DensityTails(double x) {
  // Up to here, the complement has all the digits that a search needs.
  constexpr double kLargestShare = 0.999;
  const double below = DensityBeyond(x, Side::kBelow);
  return {below, below < kLargestShare * density_mass_
                     ? density_mass_ - below
                     : DensityBeyond(x, Side::kAbove)};
}

double KnownSide::MassBelow(double x) {
  const double density = DensityBeyond(x, Side::kBelow);
  if (atoms().empty()) return density;
  return density + atoms_below_[std::ranges::lower_bound(atoms(), x, {},
                                                         &PointMass::location) -
                                atoms().begin()];
}

double KnownSide::Quantile(double probability) {
  if (normal_) {
    const double z = NormalQuantile(std::clamp(probability, 1e-300, 1 - 1e-16));
    return std::clamp(normal_->loc + normal_->scale * z, -kLargestInput,
                      kLargestInput);
  }
  const auto excess = [&](double x) { return MassBelow(x) - probability; };
  Interval bracket = Range();
  const std::vector<GridPoint>& grid = Grid();
  const auto next = std::ranges::partition_point(
      grid, [&](const GridPoint& point) { return excess(point.x) <= 0; });
  if (next != grid.end()) bracket.upper = next->x;
  if (next != grid.begin()) bracket.lower = next[-1].x;
  const auto atom =
      std::ranges::partition_point(atoms(), [&](const PointMass& one) {
        return excess(one.location) + std::exp(one.log_mass) < 0;
      });
  if (atom != atoms().end() && excess(atom->location) <= 0)
    return atom->location;
  return FindRoot(excess, {bracket.upper, excess(bracket.upper)},
                  {bracket.lower, excess(bracket.lower)},
                  1e-6 * std::min(probability, 1 - probability));
}

SideMass KnownSide::MassIn(const Interval& interval) {
  const auto at = [&](double x) {
    return std::ranges::lower_bound(atoms(), x, {}, &PointMass::location);
  };
  const absl::Span<const PointMass> inside(
      at(interval.lower), at(interval.upper) - at(interval.lower));
  if (!Spend(static_cast<double>(inside.size()))) return {};
  Scaled mass =
      Checked(MassOfDensities(law_, {interval.lower}, {interval.upper}, work()))
          .AsScaled();
  for (const PointMass& atom : inside) mass += Scaled::FromLog(atom.log_mass);
  return WithErrorOfTable(LogMass::Of(mass));
}

SideMass KnownSide::MassIn(const LineBall& ball) {
  if (!Spend(static_cast<double>(atoms().size()))) return {};
  return WithErrorOfTable(
      Checked(LineMass(law_, ball.center, ball.radius, work())));
}

SideMass KnownSide::WithErrorOfTable(LogMass mass) const {
  if (const auto* table = As<TabulatedNode>(measure_))
    mass.error += table->log_error;
  return {.known = mass};
}

void KnownSide::AddNormalGrid() {
  const auto add = [&](double z) {
    const double x = std::clamp(normal_->loc + z * normal_->scale,
                                -kLargestInput, kLargestInput);
    grid_.push_back({x, Side::kAbove, LogDensity(x, Side::kAbove)});
  };
  constexpr size_t kInner = kNearOffsets.size() - 1;
  add(-normal_end_);
  for (size_t i = kInner; i-- > 0;) add(-kNearOffsets[i]);
  add(0);
  for (size_t i = 0; i < kInner; ++i) add(kNearOffsets[i]);
  add(normal_end_);
  has_unresolved_peak_ = IsUnresolved(normal_->loc, normal_->scale);
}

void KnownSide::AddGeneralGrid() {
  has_unresolved_peak_ = false;
  std::vector<ProposedPlace> proposals;
  for (const LineMeasure::Part& part : law_.parts()) {
    LineMeasure alone;
    alone.AddPart({0, part.law});
    Landmarks landmarks;
    alone.AddLandmarks(landmarks);
    for (const Side side : {Side::kBelow, Side::kAbove}) {
      const Place far = {Sign(side) * kInfinity};
      // The nearest point so far that is known to be past the part's end.
      double end = kInfinity;
      double within = -kInfinity;
      const auto is_past_end = [&](double x) {
        const double outward = Sign(side) * x;
        if (outward <= within || outward >= end) return outward >= end;
        const LogMass tail = Checked(MassOfDensities(
            alone, std::min(far, Place{x}), std::max(far, Place{x}), work()));
        (std::exp(tail.value) <= negligible_mass_ ? end : within) = outward;
        return outward >= end;
      };
      for (const Landmark& landmark : landmarks) {
        if (!Spend(kNearOffsets.size())) return;
        has_unresolved_peak_ |=
            IsUnresolved(landmark.place.high, landmark.width);
        ProposeBeside(landmark, side, is_past_end, proposals);
      }
    }
  }
  std::ranges::sort(proposals, {}, [](const ProposedPlace& proposal) {
    return std::tuple(proposal.x, proposal.side, proposal.spacing);
  });
  for (const ProposedPlace& proposal : proposals) {
    if (!grid_.empty() && &proposal != &proposals.back() &&
        proposal.x - grid_.back().x < proposal.spacing) {
      continue;
    }
    grid_.push_back(
        {proposal.x, proposal.side, LogDensity(proposal.x, proposal.side)});
  }
}

const std::vector<KnownSide::GridPoint>& KnownSide::Grid() {
  if (grid_.empty()) normal_ ? AddNormalGrid() : AddGeneralGrid();
  return grid_;
}

Interval KnownSide::Range() {
  absl::Span<const GridPoint> grid = Grid();
  // The grid goes on past the edge of a support.
  while (grid.size() > 1 && grid[0].log_density == kLogZero &&
         grid[1].log_density == kLogZero) {
    grid.remove_prefix(1);
  }
  while (grid.size() > 1 && grid.back().log_density == kLogZero &&
         grid[grid.size() - 2].log_density == kLogZero) {
    grid.remove_suffix(1);
  }
  Interval range = {kInfinity, -kInfinity};
  if (!grid.empty()) range = {grid.front().x, grid.back().x};
  if (!atoms().empty()) {
    range = {std::min(range.lower, atoms().front().location),
             std::max(range.upper,
                      std::nextafter(atoms().back().location, kInfinity))};
  }
  return range.lower <= range.upper ? range : Interval{};
}

std::vector<double> KnownSide::Cuts(int count) {
  const Interval range = Range();
  std::vector<Evaluation> waiting = {{range.upper, MassBelow(range.upper)}};
  for (auto point = Grid().rbegin(); point != Grid().rend(); ++point) {
    if (range.Holds(point->x))
      waiting.push_back({point->x, MassBelow(point->x)});
  }
  // Halves each gap that is too heavy. An atom ends up alone in the narrowest.
  constexpr double kNarrowestShare = 1e-15;
  std::vector<double> cuts = {range.lower};
  double passed = MassBelow(range.lower);
  while (!waiting.empty()) {
    const Evaluation next = waiting.back();
    const double middle = PointBetween(cuts.back(), next.x);
    if (next.value - passed > 1.0 / count &&
        next.x - cuts.back() >
            std::max(kNarrowestShare * std::abs(middle), kSmallestScale)) {
      waiting.push_back({middle, MassBelow(middle)});
      continue;
    }
    cuts.push_back(next.x);
    passed = next.value;
    waiting.pop_back();
  }
  return cuts;
}

std::vector<double> KnownSide::HeaviestAtoms() {
  std::vector<PointMass> heaviest(std::min(atoms().size(), kMostAtoms));
  std::ranges::partial_sort_copy(atoms(), heaviest, std::greater(),
                                 &PointMass::log_mass, &PointMass::log_mass);
  std::vector<double> places(heaviest.size());
  std::ranges::transform(heaviest, places.begin(), &PointMass::location);
  return places;
}

std::vector<double> KnownSide::Poles() {
  if (normal_) return {};
  Landmarks landmarks;
  law_.AddLandmarks(landmarks);
  std::vector<double> poles;
  for (const Landmark& landmark : landmarks) {
    const double x = landmark.place.high;
    if (landmark.kind == Landmark::kPole && poles.size() < kMostAtoms &&
        std::ranges::count(poles, x) == 0) {
      poles.push_back(x);
    }
  }
  // A landmark of that kind may as well be a zero of the density.
  std::erase_if(poles, [&](double x) {
    return CompareScales(ScaleAt(x), LocalScale::Power(1, 0)) <= 0;
  });
  return poles;
}

}  // namespace localmass::core
