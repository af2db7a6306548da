#include "core/model/ascent.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

constexpr int kMostSteps = 200;
constexpr int kMostHalvings = 100;
// The decrement is the squared length of Newton's step, in standard deviations.
// Below the first of these a climb is judged, and below the second it is done.
constexpr double kSmallDecrement = 1e-8;
constexpr double kLeastDecrement = 1e-18;
constexpr std::array kBarriers = {1e-2, 1e-4, 1e-6, 1e-8, 1e-10};

// On one side of a corner. Subnormal numbers would slow every product.
double Beside(double corner, Side side) {
  return corner +
         Sign(side) * std::max(2 * kEpsilon * std::abs(corner), 1e-150);
}

bool IsFinite(const Derivatives& derivatives) {
  return AsVector(derivatives.gradient).allFinite() &&
         HessianOf(derivatives).allFinite();
}

// A step stops at the prior's corners. A coordinate that is pressed against one
// crosses if the height goes on rising beyond it, and is held there otherwise.
class Climb {
 public:
  Climb(const Surface& surface, Values start, Work& work)
      : surface_(surface),
        work_(work),
        corners_(start.size()),
        at_(std::move(start)),
        held_(at_.size()),
        derivatives_(at_.size()) {
    for (const Spot& spot : surface.spots()) {
      if (spot.kind != Spot::kCorner) continue;
      const double corner = corners_[spot.first].emplace_back(spot.place[0]);
      if (at_[spot.first] == corner) {
        at_[spot.first] = Beside(corner, Side::kAbove);
      }
    }
  }

  // Absent where the start has no density.
  absl::StatusOr<std::optional<Summit>> Run() {
    const bool walled = surface_.MarginAt(at_) < kInfinity;
    barrier_ = walled ? kBarriers[0] : 0;
    LOCALMASS_ASSIGN_OR_RETURN(height_, HeightAt(at_));
    if (height_ == kLogZero) return std::nullopt;
    summit_.shape =
        Shape::Aligned(AsVector(at_), VectorXd::Ones(std::ssize(at_)));
    LOCALMASS_ASSIGN_OR_RETURN(summit_.kind, walled ? WithinWalls() : Newton());
    if (summit_.kind == Summit::kPeak && surface_.HasFormula()) {
      LOCALMASS_ASSIGN_OR_RETURN(summit_.kind, Probe());
    }
    barrier_ = 0;
    LOCALMASS_ASSIGN_OR_RETURN(summit_.height, HeightAt(at_));
    if (summit_.kind == Summit::kPeak) {
      LOCALMASS_RETURN_IF_ERROR(RestOnCorners());
    }
    summit_.point = at_;
    summit_.shape.anchor = AsVector(at_);
    return std::move(summit_);
  }

 private:
  absl::StatusOr<double> HeightAt(const Values& point) const {
    return surface_.Height(point, barrier_, work_);
  }

  double Noise() const { return std::max(surface_.Noise(height_), jitter_); }

  // The next corner to one side; infinite where there is none.
  double CornerTo(Side side, size_t j) const {
    const Values& corners = corners_[j];
    const auto next = std::ranges::upper_bound(corners, at_[j]);
    if (side == Side::kAbove) return next == corners.end() ? kInfinity : *next;
    return next == corners.begin() ? -kInfinity : next[-1];
  }

  // The side on which the coordinate touches a corner.
  std::optional<Side> Touching(size_t j) const {
    for (const Side side : {Side::kBelow, Side::kAbove}) {
      const double corner = CornerTo(side, j);
      if (std::isfinite(corner) &&
          std::abs(at_[j] - corner) <=
              2 * std::abs(Beside(corner, side) - corner)) {
        return side;
      }
    }
    return std::nullopt;
  }

  Values Moved(const VectorXd& step) const {
    Values point = at_;
    for (size_t j = 0; j < point.size(); ++j) {
      point[j] += step[static_cast<Index>(j)];
      const double low = CornerTo(Side::kBelow, j);
      const double high = CornerTo(Side::kAbove, j);
      if (low > -kInfinity)
        point[j] = std::max(point[j], Beside(low, Side::kAbove));
      if (high < kInfinity)
        point[j] = std::min(point[j], Beside(high, Side::kBelow));
    }
    return point;
  }

  // Finds the derivatives, after taking each corner that is worth crossing.
  absl::Status Survey() {
    LOCALMASS_ASSIGN_OR_RETURN(derivatives_,
                               surface_.Differentiate(at_, barrier_, work_));
    held_.assign(at_.size(), false);
    const double noise = Noise();
    for (size_t j = 0; j < at_.size(); ++j) {
      const std::optional<Side> side = Touching(j);
      if (!side) continue;
      Values beyond = at_;
      beyond[j] = Beside(CornerTo(*side, j), *side);
      const bool pressed = Sign(*side) * derivatives_.gradient[j] >= 0;
      LOCALMASS_ASSIGN_OR_RETURN(const double height, HeightAt(beyond));
      held_[j] = pressed;
      if (height < height_ + (pressed ? -noise : noise)) continue;
      LOCALMASS_ASSIGN_OR_RETURN(
          Derivatives there, surface_.Differentiate(beyond, barrier_, work_));
      const bool rising = Sign(*side) * there.gradient[j] > 0;
      if (!rising && height < height_ + noise) continue;
      at_ = std::move(beyond);
      height_ = height;
      derivatives_ = std::move(there);
      held_[j] = !rising;
    }
    return absl::OkStatus();
  }

  bool IsAtPole() const {
    return std::ranges::any_of(surface_.spots(), [&](const Spot& spot) {
      return spot.kind == Spot::kPole && spot.IsNear(at_, *first_reach_);
    });
  }

  absl::StatusOr<Summit::Kind> Newton() {
    VectorXd step;
    double last_decrement = kInfinity;
    double last_curvature = 0;  // Along the last step.
    int fading = 0;
    for (int count = 0; count < kMostSteps; ++count) {
      LOCALMASS_RETURN_IF_ERROR(Survey());
      if (!IsFinite(derivatives_)) return Summit::kRough;
      LOCALMASS_RETURN_IF_ERROR(
          work_.Spend(100 + std::pow(static_cast<double>(at_.size()), 3) / 8));
      const Curvature curvature(derivatives_, held_);
      summit_.shape = curvature.ShapeAt(at_);
      summit_.least_eigenvalue = curvature.least_eigenvalue();
      summit_.culprits = curvature.FlatCoordinates(1e-6);
      if (!first_reach_) {
        first_reach_ = ToValues(1e-9 * summit_.shape.factor.rowwise().norm());
      }
      const auto along = [&](const VectorXd& it) {
        return -it.dot(HessianOf(derivatives_) * it);
      };
      // Around a proper peak, a short step leaves the curvature as it was.
      const bool steady =
          count > 0 && std::abs(along(step) / last_curvature - 1) < 0.2;
      const double last_length = step.norm();
      step = curvature.Step(derivatives_.gradient);
      const double decrement = step.dot(AsVector(derivatives_.gradient));
      if (!std::isfinite(decrement)) return Summit::kLost;
      if (decrement < kSmallDecrement) {
        if (summit_.least_eigenvalue < -Curvature::kNull) {
          LOCALMASS_ASSIGN_OR_RETURN(const bool escaped, LeaveSaddle());
          if (escaped) continue;
        }
        if (summit_.least_eigenvalue < Curvature::kNull) return Summit::kFlat;
        if (decrement == 0 || (steady && (decrement < kLeastDecrement ||
                                          decrement > last_decrement / 4))) {
          at_ = Moved(step);
          return Summit::kPeak;
        }
        if (count > 0 && !steady && ++fading == 3) {
          summit_.culprits = curvature.CoordinatesOf(step);
          return step.norm() > 0.95 * last_length ? Summit::kRunaway
                                                  : Summit::kFlat;
        }
      }
      last_decrement = decrement;
      last_curvature = along(step);
      LOCALMASS_ASSIGN_OR_RETURN(const std::optional<Summit::Kind> stop,
                                 Advance(step, decrement));
      if (IsAtPole()) return Summit::kPole;
      if (stop) return *stop;
    }
    return Summit::kLost;
  }

  // Halves the step until it gains, or doubles it while it does. Returns what
  // stopped it, where no step gains.
  absl::StatusOr<std::optional<Summit::Kind>> Advance(const VectorXd& step,
                                                      double decrement) {
    const double noise = Noise();
    // Where heights cannot show the gain, the derivatives must be trusted.
    const bool blind = decrement < std::max(kSmallDecrement, 100 * noise);
    Values point = Moved(step);
    LOCALMASS_ASSIGN_OR_RETURN(double height, HeightAt(point));
    const auto gains = [&] {
      return height > height_ ||
             (height > height_ - noise && (blind || ReachesCorner(point)));
    };
    if (gains()) {
      // A parabola gains half the decrement; more calls for a longer step.
      double length = 1;
      while (decrement > 1e-2 && height - height_ > 0.6 * decrement &&
             length < 1e6) {
        length *= 2;
        Values further = Moved(length * step);
        LOCALMASS_ASSIGN_OR_RETURN(const double higher, HeightAt(further));
        if (!(higher > height + 1e-2)) break;
        point = std::move(further);
        height = higher;
      }
    }
    bool cliff = false;
    double jitter = 0;
    for (int halvings = 1; !gains(); ++halvings) {
      const double share = std::ldexp(1.0, -halvings);
      const double drop = height_ - height;
      if (drop == kInfinity) {
        cliff = true;
      } else if (drop > 1e4 * share * decrement && drop < 1e-3) {
        jitter = std::max(jitter, drop);
      } else if (drop > noise) {
        cliff = false;
      }
      point = Moved(share * step);
      if (point == at_ || halvings == kMostHalvings ||
          share * decrement < noise / 100) {
        if (jitter <= noise) return cliff ? Summit::kCliff : Summit::kRough;
        jitter_ = 4 * jitter;
        return std::nullopt;
      }
      LOCALMASS_ASSIGN_OR_RETURN(height, HeightAt(point));
    }
    at_ = std::move(point);
    height_ = height;
    return std::nullopt;
  }

  bool ReachesCorner(const Values& point) const {
    for (size_t j = 0; j < point.size(); ++j) {
      if (point[j] != at_[j] &&
          (point[j] == Beside(CornerTo(Side::kBelow, j), Side::kAbove) ||
           point[j] == Beside(CornerTo(Side::kAbove, j), Side::kBelow))) {
        return true;
      }
    }
    return false;
  }

  absl::StatusOr<bool> LeaveSaddle() {
    for (int halvings = 0; halvings < 12; ++halvings) {
      for (const double sign : {1, -1}) {
        Values point =
            Moved(std::ldexp(sign, -halvings) * summit_.shape.factor.col(0));
        LOCALMASS_ASSIGN_OR_RETURN(const double height, HeightAt(point));
        if (!(height > height_ + 1e-9 + Noise())) continue;
        at_ = std::move(point);
        height_ = height;
        return true;
      }
    }
    return false;
  }

  // As a barrier fades, a peak that is pressed against a wall closes in on it.
  absl::StatusOr<Summit::Kind> WithinWalls() {
    double margin = kInfinity;
    double last_margin = kInfinity;
    for (const double barrier : kBarriers) {
      barrier_ = barrier;
      LOCALMASS_ASSIGN_OR_RETURN(height_, HeightAt(at_));
      LOCALMASS_ASSIGN_OR_RETURN(const Summit::Kind kind, Newton());
      if (kind == Summit::kPole) return kind;
      last_margin = std::exchange(margin, surface_.MarginAt(at_));
    }
    summit_.culprits.clear();
    if (margin < last_margin / 2) return Summit::kEdge;
    barrier_ = 0;
    LOCALMASS_ASSIGN_OR_RETURN(height_, HeightAt(at_));
    return Newton();
  }

  // Derivatives at one point can miss a kink beside it, or a ridge that bends.
  // This checks that the height falls along each axis as they say.
  absl::StatusOr<Summit::Kind> Probe() {
    if (std::ranges::count(held_, true) > 0) return Summit::kPeak;
    const double fall = std::max(1e-6, 1000 * Noise());
    for (Index axis = 0; axis < std::ssize(at_); ++axis) {
      const VectorXd step = std::sqrt(fall) * summit_.shape.factor.col(axis);
      LOCALMASS_ASSIGN_OR_RETURN(const double ahead,
                                 HeightAt(ToValues(AsVector(at_) + step)));
      LOCALMASS_ASSIGN_OR_RETURN(const double behind,
                                 HeightAt(ToValues(AsVector(at_) - step)));
      const double ratio = (2 * height_ - ahead - behind) / fall;
      if (ratio > 0.5 && ratio < 2) continue;
      if (summit_.least_eigenvalue < 1e-4) return Summit::kFlat;
      if (std::isfinite(ratio) && surface_.spots().empty())
        return Summit::kRough;
    }
    return Summit::kPeak;
  }

  absl::Status RestOnCorners() {
    summit_.culprits.clear();
    Values rested = at_;
    for (size_t j = 0; j < at_.size(); ++j) {
      const std::optional<Side> side = Touching(j);
      if (!side) continue;
      Values beyond = at_;
      rested[j] = CornerTo(*side, j);
      beyond[j] = Beside(rested[j], *side);
      LOCALMASS_ASSIGN_OR_RETURN(const double height, HeightAt(beyond));
      if (height == kLogZero) summit_.kind = Summit::kEdge;
      if (summit_.kind == Summit::kPeak) summit_.kind = Summit::kCorner;
      summit_.culprits.push_back(j);
    }
    at_ = std::move(rested);
    return absl::OkStatus();
  }

  const Surface& surface_;
  Work& work_;
  std::vector<Values> corners_;  // Each coordinate's, rising.
  double barrier_ = 0;
  Values at_;
  double height_ = 0;
  double jitter_ = 0;  // Seen in heights, as where large terms cancel.
  std::vector<bool> held_;
  Derivatives derivatives_;
  // Nearer than this to a pole, a climb has fallen into it.
  std::optional<Values> first_reach_;
  Summit summit_;
};

bool AreOne(const Summit& a, const Summit& b) {
  const VectorXd gap = AsVector(a.point) - AsVector(b.point);
  if (a.kind == Summit::kPeak) return (a.shape.inverse * gap).norm() < 1e-2;
  return gap.norm() <= 1e-4 * (1 + AsVector(a.point).norm());
}

}  // namespace

bool Summit::IsLocated() const {
  // On the line, no step gains only at the maximum itself.
  const bool cornered = point.size() == 1 && (kind == kCliff || kind == kRough);
  return kind == kPeak || kind == kCorner || kind == kEdge || cornered;
}

absl::StatusOr<std::vector<Summit>> Ascend(const Surface& surface,
                                           const std::vector<Values>& starts,
                                           Work& work) {
  std::vector<std::optional<Summit>> ends(starts.size());
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(starts), 4000, [&](int64_t i) -> absl::Status {
        LOCALMASS_ASSIGN_OR_RETURN(ends[i],
                                   Climb(surface, starts[i], work).Run());
        return absl::OkStatus();
      }));
  std::vector<Summit*> ranked;
  for (std::optional<Summit>& end : ends) {
    if (end) ranked.push_back(&*end);
  }
  std::ranges::stable_sort(ranked, std::greater(), &Summit::height);
  std::vector<Summit> summits;
  for (Summit* end : ranked) {
    const bool known = std::ranges::any_of(
        summits, [&](const Summit& other) { return AreOne(other, *end); });
    if (!known) summits.push_back(std::move(*end));
  }
  return summits;
}

bool AreLevel(const Summit& a, const Summit& b) {
  return std::abs(a.height - b.height) < 1e-6 + 1e-12 * std::abs(a.height);
}

}  // namespace localmass::core
