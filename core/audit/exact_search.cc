#include "core/audit/exact_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/mass/line_mass.h"

namespace localmass::core {
namespace {

constexpr double kCostOfSearch = 40;  // Beside what the sides spend.

// The largest ball within an interval, which must be finite.
LineBall BallWithin(const Interval& interval) {
  const double center = std::midpoint(interval.lower, interval.upper);
  double radius = std::min(center - interval.lower, interval.upper - center);
  if (Place::Sum(center, -radius) < Place{interval.lower} ||
      Place::Sum(center, radius) > Place{interval.upper}) {
    radius = std::nextafter(radius, 0.0);
  }
  return {center, std::max(radius, kAtomRadius)};
}

// The divergence of two masses at alpha = 1/2. Unlike their ratio, it does not
// favour a region that holds next to nothing of either measure.
double MassDivergence(double p, double q) {
  return p + q - 2 * std::sqrt(p * q);
}

}  // namespace

double NegligibleMass(const AuditOptions& options) {
  return std::clamp(options.resolution / (1000 * options.tolerated_factor),
                    1e-300, 1e-6);
}

ExactSearch::ExactSearch(KnownSide& p, KnownSide& q,
                         const AuditOptions& options)
    : p_(p),
      q_(q),
      options_(options),
      ratio_(p, q),
      deficit_(p, q, ratio_, atoms_, options) {}

Decision ExactSearch::OnBall(const LineBall& ball) {
  return {.region = ball.AsInterval(),
          .ball = ball,
          .ruling = RuleOn(p_.MassIn(ball), q_.MassIn(ball),
                           {.factor = options_.tolerated_factor}),
          .atom = ball.radius == kAtomRadius ? std::optional(ball.center)
                                             : std::nullopt};
}

// The verdict is that of the ball's own masses, with their errors.
Decision ExactSearch::OnInterval(Interval interval, Verdict expected) {
  // A ball's nearer end keeps some digits if the farther is within this ratio.
  constexpr double kWidestRatio = 1e10;
  const Interval range = JointRange(p_, q_);
  if (range.lower < interval.upper && interval.lower < range.upper) {
    interval = {std::max(interval.lower, range.lower),
                std::min(interval.upper, range.upper)};
  } else {
    interval = range;
  }
  // An open ball needs a margin to hold an atom at its end.
  const double margin =
      4 * kEpsilon *
      std::max(std::abs(interval.lower), std::abs(interval.upper));
  const auto has_atom = [&](double x) {
    return std::ranges::binary_search(atoms_, x, {}, &SharedAtom::location);
  };
  if (has_atom(interval.lower)) interval.lower -= margin;
  if (has_atom(std::nextafter(interval.upper, -kInfinity)))
    interval.upper += margin;
  const Decision whole = OnBall(BallWithin(interval));
  if (whole.ruling.verdict == expected) return whole;
  const double reach = kWidestRatio * std::min(std::abs(interval.lower),
                                               std::abs(interval.upper));
  if (reach == 0) return whole;
  const Decision near = OnBall(BallWithin(
      {std::max(interval.lower, -reach), std::min(interval.upper, reach)}));
  return near.ruling.verdict == expected ? near : whole;
}

void ExactSearch::MergeAtoms() {
  atoms_.clear();
  const auto* a = p_.atoms().begin();
  const auto* b = q_.atoms().begin();
  while (a != p_.atoms().end() || b != q_.atoms().end()) {
    SharedAtom& atom = atoms_.emplace_back();
    atom.location = std::min(a == p_.atoms().end() ? kInfinity : a->location,
                             b == q_.atoms().end() ? kInfinity : b->location);
    if (a != p_.atoms().end() && a->location == atom.location)
      atom.log_p = (a++)->log_mass;
    if (b != q_.atoms().end() && b->location == atom.location)
      atom.log_q = (b++)->log_mass;
  }
  p_.Spend(static_cast<double>(atoms_.size()));
}

std::optional<Decision> ExactSearch::WorstAtom(double sign) {
  const double least = std::log(options_.tolerated_factor) * (1 - 1e-9);
  const SharedAtom* worst = nullptr;
  double worst_excess = -kInfinity;
  for (const SharedAtom& atom : atoms_) {
    const double log_ratio = sign * (atom.log_p - atom.log_q);
    if (log_ratio <= least) continue;
    const double excess =
        std::max(atom.log_p, atom.log_q) + LogOneMinusExp(least - log_ratio);
    if (excess <= worst_excess) continue;
    worst = &atom;
    worst_excess = excess;
  }
  if (worst == nullptr) return std::nullopt;
  return OnBall({worst->location, kAtomRadius});
}

std::optional<Decision> ExactSearch::WorstRegion(double sign) {
  const Verdict expected = sign > 0 ? Verdict::kLost : Verdict::kGained;
  const auto is_shown = [&](const std::optional<Decision>& decision) {
    return decision && decision->ruling.verdict == expected;
  };
  std::optional<Decision> worst = WorstAtom(sign);
  // A heavy atom says more than any interval around it would.
  if (is_shown(worst) &&
      Counts(worst->ruling.p.Value(), worst->ruling.q.Value(), options_)) {
    return worst;
  }
  if (!std::exchange(is_tabulated_, true)) {
    p_.Spend(kCostOfSearch);
    ratio_.Tabulate();
  }
  if (const auto found = deficit_.Find(sign)) {
    Decision decision = OnInterval(found->interval, expected);
    if (!found->settled) decision.ruling.verdict = Verdict::kInconclusive;
    if (is_shown(decision) || !is_shown(worst)) worst = decision;
  }
  if (worst && !is_shown(worst)) worst->ruling.verdict = Verdict::kInconclusive;
  return worst;
}

// Of a coordinate that is kept, the region to show: an atom, or one between a
// few of the grid's points.
Decision ExactSearch::MostDifferent() {
  constexpr size_t kMostEdges = 12;
  struct Edge {
    double x = 0;
    double p = 0;
    double q = 0;
  };
  const auto& points = ratio_.points();
  const size_t count = std::min(points.size(), kMostEdges);
  std::array<Edge, kMostEdges> edges;
  for (size_t i = 0; i < count; ++i) {
    const double x =
        points[i * (points.size() - 1) / std::max<size_t>(count - 1, 1)].x;
    edges[i] = {x, p_.MassBelow(x), q_.MassBelow(x)};
  }
  Interval worst = {-kInfinity, kInfinity};
  double largest = -1;
  for (size_t last = 1; last < count; ++last) {
    for (size_t first = 0; first < last; ++first) {
      const double p = std::max(edges[last].p - edges[first].p, 0.0);
      const double q = std::max(edges[last].q - edges[first].q, 0.0);
      if ((p + q) / 2 < kPooledMassThatCounts) continue;
      const double divergence = MassDivergence(p, q);
      if (divergence <= largest) continue;
      largest = divergence;
      worst = {edges[first].x, edges[last].x};
    }
  }
  const SharedAtom* worst_atom = nullptr;
  for (const SharedAtom& atom : atoms_) {
    const double divergence =
        MassDivergence(std::exp(atom.log_p), std::exp(atom.log_q));
    if (divergence <= largest) continue;
    largest = divergence;
    worst_atom = &atom;
  }
  return worst_atom ? OnBall({worst_atom->location, kAtomRadius})
                    : OnInterval(worst, Verdict::kKept);
}

Decision ExactSearch::Decide() {
  MergeAtoms();
  is_tabulated_ = false;
  std::optional<Decision> worst = WorstRegion(1);
  if (!worst || worst->ruling.verdict != Verdict::kLost) {
    const std::optional<Decision> gain = WorstRegion(-1);
    if (gain && (!worst || gain->ruling.verdict == Verdict::kGained))
      worst = gain;
  }
  if (!worst) {
    worst = MostDifferent();
    // Within a peak that doubles cannot resolve, only equal densities are safe.
    if ((p_.has_unresolved_peak() || q_.has_unresolved_peak()) &&
        std::ranges::any_of(ratio_.points(), [](const auto& point) {
          return point.log_ratio != 0;
        })) {
      worst->ruling.verdict = Verdict::kInconclusive;
    }
  }
  worst->evidence = worst->ruling.evidence;
  if (worst->ruling.verdict == Verdict::kKept)
    worst->kept_down_to = kPooledMassThatCounts;
  return *worst;
}

}  // namespace localmass::core
