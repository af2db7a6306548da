#include "core/audit/coordinate_side.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/mass/line_mass.h"
#include "core/mass/quantile.h"
#include "core/measure/structure.h"

namespace localmass::core {
namespace {

using Sides = absl::Span<const CoordinateSide* const>;

// Of a quantile's tail. It only places a ball, whose masses are then exact.
constexpr double kTailTolerance = 1e-6;
constexpr int kMostNewtonSteps = 16;

absl::StatusOr<TailPoint> MeanTail(Sides sides, double x, Side side,
                                   Work& work) {
  TailPoint mean{.x = x};
  for (const CoordinateSide* one : sides) {
    LOCALMASS_ASSIGN_OR_RETURN(const TailPoint tail,
                               one->TailAt(x, side, work));
    mean.beyond += tail.beyond / static_cast<double>(sides.size());
    mean.atom += tail.atom / static_cast<double>(sides.size());
  }
  return mean;
}

// Where the sides' mean tail reaches `level`. Newton's method on the tail's
// logarithm nearly always serves, and bisection does where it fails.
absl::StatusOr<TailPoint> FindEdge(Sides sides, double level, Side side,
                                   double guess, Work& work) {
  const double outward = Sign(side);
  // In the outward direction, the edge lies between these.
  double inner = -kInfinity;
  double outer = kInfinity;
  double x = guess;
  for (int step = 0; step < kMostNewtonSteps && std::abs(x) <= kLargestInput;
       ++step) {
    LOCALMASS_ASSIGN_OR_RETURN(const TailPoint tail,
                               MeanTail(sides, x, side, work));
    const bool too_heavy = tail.beyond > level * (1 + kTailTolerance);
    const double mass = too_heavy ? tail.beyond : tail.beyond + tail.atom;
    if (!too_heavy && mass >= level * (1 - kTailTolerance)) return tail;
    (too_heavy ? inner : outer) = outward * x;
    double density = 0;
    for (const CoordinateSide* one : sides) {
      density += one->Density(x) / static_cast<double>(sides.size());
    }
    double next = outward * x + std::log(mass / level) * mass / density;
    if (!(next > inner && next < outer)) next = (inner + outer) / 2;
    // An atom on the way may be the edge, and no step would land on it.
    for (const CoordinateSide* one : sides) {
      for (const LineMeasure::PointMass& atom : one->atoms()) {
        const double place = outward * atom.location;
        if (too_heavy ? place > inner && place < next
                      : place < outer && place > next) {
          next = place;
        }
      }
    }
    x = outward * next;
  }
  // Seen from this side, the tail is a distribution function.
  LOCALMASS_ASSIGN_OR_RETURN(
      const double mirrored,
      Quantile(
          [&](double y) -> absl::StatusOr<double> {
            LOCALMASS_ASSIGN_OR_RETURN(
                const TailPoint tail,
                MeanTail(sides, -outward * y, side, work));
            return tail.beyond + tail.atom;
          },
          level));
  return MeanTail(sides, -outward * mirrored, side, work);
}

// The standard normal's edges for CoordinateSide::kTails.
const auto& NormalEdges() {
  static const auto edges = [] {
    auto list = CoordinateSide::kTails;
    for (double& value : list) {
      value = -*Quantile(
          [](double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; },
          value);
    }
    return list;
  }();
  return edges;
}

}  // namespace

CoordinateSide::CoordinateSide(const Measure& measure)
    : measure_(&measure), has_one_law_(HasOneLaw(measure)) {}

absl::Status CoordinateSide::MoveTo(int64_t coordinate, Work& work) {
  if (placed_ && has_one_law_) return absl::OkStatus();
  if (has_one_law_) coordinate = 0;
  placed_ = true;
  law_ = CoordinateLaw(*measure_, coordinate);
  for (Ball& ball : balls_) ball.radius = 0;
  if (const auto* node = As<FamilyNode>(*measure_);
      node && node->family == &kNormalFamily) {
    normal_ = {Broadcast(node->parameters[0])[coordinate],
               Broadcast(node->parameters[1])[coordinate]};
    return absl::OkStatus();
  }
  edges_ = {};
  const auto terms =
      static_cast<double>(law_.parts().size() + law_.atoms().size());
  law_.MergeAtoms();
  atoms_ = law_.atoms();
  std::ranges::stable_sort(atoms_, std::greater(),
                           &LineMeasure::PointMass::log_mass);
  return work.Spend(4 * terms);
}

absl::StatusOr<LogMass> CoordinateSide::Mass(size_t slot, double center,
                                             double radius, Work& work) {
  Ball& ball = balls_[slot];
  if (ball.center != center || ball.radius != radius) {
    if (!atoms_.empty()) {
      LOCALMASS_RETURN_IF_ERROR(work.Spend(static_cast<double>(atoms_.size())));
    }
    LOCALMASS_ASSIGN_OR_RETURN(const LogMass mass,
                               LineMass(law_, center, radius, work));
    ball = {center, radius, mass};
  }
  return ball.mass;
}

absl::StatusOr<TailPoint> CoordinateSide::TailAt(double x, Side side,
                                                 Work& work) const {
  if (normal_) {
    const double z = Sign(side) * (x - normal_->loc) / normal_->scale;
    return TailPoint{x, std::erfc(z / std::numbers::sqrt2) / 2};
  }
  for (const std::optional<TailPoint>& edge : edges_[side == Side::kAbove]) {
    if (edge && edge->x == x) return *edge;
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const LogMass beyond,
      side == Side::kBelow ? MassOfDensities(law_, {-kInfinity}, {x}, work)
                           : MassOfDensities(law_, {x}, {kInfinity}, work));
  TailPoint tail{x, std::exp(beyond.value)};
  for (const auto& [location, log_mass] : atoms_) {
    if (Sign(side) * (location - x) < 0) continue;
    (location == x ? tail.atom : tail.beyond) += std::exp(log_mass);
  }
  LOCALMASS_RETURN_IF_ERROR(work.Spend(static_cast<double>(atoms_.size())));
  return tail;
}

double CoordinateSide::Density(double x) const {
  return std::exp(law_.LogDensity(LinePoint::Beside({x}, Side::kAbove)));
}

absl::StatusOr<double> CoordinateSide::Edge(size_t level, Side side,
                                            Work& work) {
  if (normal_) {
    return std::clamp(
        normal_->loc + Sign(side) * normal_->scale * NormalEdges()[level],
        -kLargestInput, kLargestInput);
  }
  std::optional<TailPoint>& edge = edges_[side == Side::kAbove][level];
  if (!edge) {
    Landmarks landmarks;
    law_.AddLandmarks(landmarks);
    const double guess =
        landmarks.empty()
            ? atoms_[0].location
            : landmarks[0].place.high + Sign(side) * landmarks[0].width;
    LOCALMASS_ASSIGN_OR_RETURN(
        edge, FindEdge({this}, kTails[level], side, guess, work));
  }
  return edge->x;
}

absl::StatusOr<std::vector<TailBall>> ScanTails(CoordinateSide& p,
                                                CoordinateSide& q, Work& work) {
  std::array<double, 2> ends = {};
  std::array<double, kScanQuantiles.size()> quantiles = {};
  for (const Side side : {Side::kBelow, Side::kAbove}) {
    const bool above = side == Side::kAbove;
    for (size_t level = 0; level < CoordinateSide::kTails.size(); ++level) {
      LOCALMASS_ASSIGN_OR_RETURN(const double of_p, p.Edge(level, side, work));
      LOCALMASS_ASSIGN_OR_RETURN(const double of_q, q.Edge(level, side, work));
      const double outer = above ? std::max(of_p, of_q) : std::min(of_p, of_q);
      if (level == 0) {
        ends[above] = outer;
        continue;
      }
      // Where one side alone makes up the tail, the guess is the edge.
      LOCALMASS_ASSIGN_OR_RETURN(
          const TailPoint edge,
          FindEdge({&p, &q}, kScanQuantiles[level - 1], side, outer, work));
      quantiles[above ? quantiles.size() - level : level - 1] = edge.x;
    }
  }
  return TailBalls(ends[0], ends[1], quantiles);
}

}  // namespace localmass::core
