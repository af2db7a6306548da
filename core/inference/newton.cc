#include "core/inference/newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/inference/curvature.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

constexpr int kMostSteps = 200;
constexpr int kMostRoughSteps = 100;
constexpr int kMostHalvings = 100;
// The decrement is the squared length of Newton's step, in standard deviations.
// A rough search ends below the first of these. Below the second an exact one
// is judged, and below the third it is done.
constexpr double kRoughDecrement = 1e-4;
constexpr double kSmallDecrement = 1e-8;
constexpr double kLeastDecrement = 1e-18;
// A parabola gains half the decrement. More than this calls for a longer step.
constexpr double kShareBeyondParabola = 0.6;

// On one side of a corner. Subnormal numbers would slow every product.
double Beside(double corner, Side side) {
  return corner +
         Sign(side) * std::max(2 * kEpsilon * std::abs(corner), 1e-150);
}

bool IsFinite(const Derivatives& derivatives) {
  return AsVector(derivatives.gradient).allFinite() &&
         HessianOf(derivatives).allFinite();
}

}  // namespace

bool Mode::IsLocated() const {
  // On the line, no step gains only at the maximum itself.
  const bool cornered = point.size() == 1 && (kind == kCliff || kind == kRough);
  return kind == kRegular || kind == kCorner || kind == kEdge || cornered;
}

NewtonsMethod::NewtonsMethod(const LogDensity& density, Values start,
                             Precision precision, Work& work)
    : density_(density),
      work_(work),
      precision_(precision),
      scales_(precision == kRough ? density.Scales() : Values()),
      corners_(start.size()),
      mode_{.point = std::move(start)},
      held_(corners_.size()),
      derivatives_(0) {
  for (const auto& [kind, first, place] : density.Singularities()) {
    if (kind != Singularity::kCorner) continue;
    corners_[first].push_back(place[0]);
    double& x = mode_.point[first];
    if (x == place[0]) x = Beside(x, Side::kAbove);
  }
  mode_.shape = GaussianShape::Aligned(AsVector(mode_.point),
                                       VectorXd::Ones(std::ssize(corners_)));
}

absl::StatusOr<bool> NewtonsMethod::Run(
    const std::function<bool(const Mode&)>& is_enough) {
  LOCALMASS_ASSIGN_OR_RETURN(mode_.log_density, ValueAt(mode_.point));
  if (mode_.log_density == kLogZero) return false;
  LOCALMASS_ASSIGN_OR_RETURN(mode_.kind, Iterate(is_enough));
  mode_.shape.center = AsVector(mode_.point);
  return true;
}

absl::Status NewtonsMethod::Conclude() {
  // The last short step was taken without a value.
  LOCALMASS_ASSIGN_OR_RETURN(mode_.log_density, ValueAt(mode_.point));
  if (mode_.kind == Mode::kRegular && !density_.traits().has_known_form) {
    LOCALMASS_ASSIGN_OR_RETURN(mode_.kind, CheckCurvature());
  }
  return mode_.kind == Mode::kRegular ? RestOnCorners() : absl::OkStatus();
}

absl::StatusOr<Mode::Kind> NewtonsMethod::Iterate(
    const std::function<bool(const Mode&)>& is_enough) {
  const bool rough = precision_ == kRough;
  GaussianShape& shape = mode_.shape;
  VectorXd step;
  double last_decrement = kInfinity;
  double last_curvature = 0;  // Along the last step.
  int unsteady_steps = 0;
  for (int count = 0; count < (rough ? kMostRoughSteps : kMostSteps); ++count) {
    LOCALMASS_RETURN_IF_ERROR(DifferentiateAndCrossCorners());
    if (!IsFinite(derivatives_)) return Mode::kRough;
    LOCALMASS_RETURN_IF_ERROR(
        work_.Spend(100 + std::pow(static_cast<double>(held_.size()), 3) / 8));
    const Curvature curvature(derivatives_, held_, scales_);
    shape = curvature.ShapeAt(mode_.point);
    if (rough && !std::isfinite(shape.log_determinant + shape.factor.sum())) {
      shape = GaussianShape::Aligned(shape.center, AsVector(scales_));
    }
    mode_.least_eigenvalue = curvature.least_eigenvalue();
    mode_.culprits = curvature.FlatCoordinates(1e-6);
    if (!reach_of_poles_)
      reach_of_poles_ = ToValues(1e-9 * shape.factor.rowwise().norm());
    const auto along = [&](const VectorXd& it) {
      return -it.dot(HessianOf(derivatives_) * it);
    };
    // Around a regular mode, a short step leaves the curvature as it was.
    const bool steady =
        count > 0 && std::abs(along(step) / last_curvature - 1) < 0.2;
    const double last_length = step.norm();
    const VectorXd whitened =
        shape.factor.transpose() * AsVector(derivatives_.gradient);
    const double decrement = whitened.squaredNorm();
    step = shape.factor * whitened;
    if (rough && decrement < kRoughDecrement) return Mode::kRegular;
    if (std::isnan(decrement) || (!rough && std::isinf(decrement)) ||
        (is_enough && is_enough(mode_)))
      return Mode::kLost;
    if (decrement < kSmallDecrement) {
      if (mode_.least_eigenvalue < -Curvature::kNull) {
        LOCALMASS_ASSIGN_OR_RETURN(const bool escaped, LeaveSaddle());
        if (escaped) continue;
      }
      if (mode_.least_eigenvalue < Curvature::kNull) return Mode::kFlat;
      if (decrement == 0 || (steady && (decrement < kLeastDecrement ||
                                        decrement > last_decrement / 4))) {
        mode_.point = Moved(step);
        return Mode::kRegular;
      }
      if (count > 0 && !steady && ++unsteady_steps == 3) {
        mode_.culprits = curvature.CoordinatesOf(step);
        return step.norm() > 0.95 * last_length ? Mode::kRunaway : Mode::kFlat;
      }
    }
    last_decrement = decrement;
    last_curvature = along(step);
    const double before = mode_.log_density;
    LOCALMASS_ASSIGN_OR_RETURN(const std::optional<Mode::Kind> stop,
                               SearchLine(step, decrement));
    if (IsAtPole()) return Mode::kPole;
    if (stop) return *stop;
    if (rough && mode_.log_density - before < kRoughDecrement / 10)
      return Mode::kRough;
  }
  return Mode::kLost;
}

absl::Status NewtonsMethod::DifferentiateAndCrossCorners() {
  LOCALMASS_ASSIGN_OR_RETURN(derivatives_,
                             density_.GradientAndHessian(mode_.point, work_));
  held_.assign(mode_.point.size(), false);
  const double noise = Noise();
  for (size_t j = 0; j < mode_.point.size(); ++j) {
    const std::optional<Side> side = Touching(j);
    if (!side) continue;
    Values beyond = mode_.point;
    beyond[j] = Beside(CornerTo(*side, j), *side);
    const bool pressed = Sign(*side) * derivatives_.gradient[j] >= 0;
    LOCALMASS_ASSIGN_OR_RETURN(const double value, ValueAt(beyond));
    held_[j] = pressed;
    if (value < mode_.log_density + (pressed ? -noise : noise)) continue;
    LOCALMASS_ASSIGN_OR_RETURN(Derivatives there,
                               density_.GradientAndHessian(beyond, work_));
    const bool rising = Sign(*side) * there.gradient[j] > 0;
    if (!rising && value < mode_.log_density + noise) continue;
    mode_.point = std::move(beyond);
    mode_.log_density = value;
    derivatives_ = std::move(there);
    held_[j] = !rising;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Mode::Kind>> NewtonsMethod::SearchLine(
    const VectorXd& step, double decrement) {
  const double start = mode_.log_density;
  const double noise = Noise();
  // Where values cannot show the gain, the derivatives must be trusted.
  const bool blind = decrement < std::max(kSmallDecrement, 100 * noise);
  double length = 1;
  Values point = Moved(step);
  LOCALMASS_ASSIGN_OR_RETURN(double value, ValueAt(point));
  bool cliff = false;
  double jitter = 0;
  for (int halvings = 1; !(value > start || (value > start - noise &&
                                             (blind || ReachesCorner(point))));
       ++halvings) {
    length /= 2;
    const double drop = start - value;
    if (drop == kInfinity) {
      cliff = true;
    } else if (drop > 1e4 * length * decrement && drop < 1e-3) {
      jitter = std::max(jitter, drop);
    } else if (drop > noise) {
      cliff = false;
    }
    point = Moved(length * step);
    if (point == mode_.point || halvings == kMostHalvings ||
        length * decrement < noise / 100) {
      if (jitter <= noise) return cliff ? Mode::kCliff : Mode::kRough;
      jitter_ = 4 * jitter;
      return std::nullopt;
    }
    LOCALMASS_ASSIGN_OR_RETURN(value, ValueAt(point));
  }
  // A step that had to be halved may end right against a barrier, and a whole
  // one may be too short. Either goes on changing while that gains.
  constexpr double kNotableGain = 1e-2;
  const double change = length < 1 ? 0.5 : 2;
  const bool adjusts =
      decrement > kNotableGain &&
      (length < 1 || value - start > kShareBeyondParabola * decrement);
  while (adjusts && length < 1e6) {
    length *= change;
    Values other = Moved(length * step);
    LOCALMASS_ASSIGN_OR_RETURN(const double higher, ValueAt(other));
    if (!(higher > value + kNotableGain)) break;
    point = std::move(other);
    value = higher;
  }
  mode_.point = std::move(point);
  mode_.log_density = value;
  return std::nullopt;
}

absl::StatusOr<bool> NewtonsMethod::LeaveSaddle() {
  for (int halvings = 0; halvings < 12; ++halvings) {
    for (const double sign : {1, -1}) {
      Values point =
          Moved(std::ldexp(sign, -halvings) * mode_.shape.factor.col(0));
      LOCALMASS_ASSIGN_OR_RETURN(const double value, ValueAt(point));
      if (!(value > mode_.log_density + 1e-9 + Noise())) continue;
      mode_.point = std::move(point);
      mode_.log_density = value;
      return true;
    }
  }
  return false;
}

// Derivatives at one point can miss a kink beside it, or a ridge that bends.
// This checks that the value falls along each axis as they say.
absl::StatusOr<Mode::Kind> NewtonsMethod::CheckCurvature() const {
  if (std::ranges::count(held_, true) > 0) return Mode::kRegular;
  const double fall = std::max(1e-6, 1000 * Noise());
  for (Index axis = 0; axis < std::ssize(mode_.point); ++axis) {
    const VectorXd step = std::sqrt(fall) * mode_.shape.factor.col(axis);
    LOCALMASS_ASSIGN_OR_RETURN(const double ahead,
                               ValueAt(ToValues(AsVector(mode_.point) + step)));
    LOCALMASS_ASSIGN_OR_RETURN(const double behind,
                               ValueAt(ToValues(AsVector(mode_.point) - step)));
    const double ratio = (2 * mode_.log_density - ahead - behind) / fall;
    if (ratio > 0.5 && ratio < 2) continue;
    if (mode_.least_eigenvalue < 1e-4) return Mode::kFlat;
    if (std::isfinite(ratio) && density_.Singularities().empty())
      return Mode::kRough;
  }
  return Mode::kRegular;
}

absl::Status NewtonsMethod::RestOnCorners() {
  mode_.culprits.clear();
  Values rested = mode_.point;
  for (size_t j = 0; j < mode_.point.size(); ++j) {
    const std::optional<Side> side = Touching(j);
    if (!side) continue;
    Values beyond = mode_.point;
    rested[j] = CornerTo(*side, j);
    beyond[j] = Beside(rested[j], *side);
    LOCALMASS_ASSIGN_OR_RETURN(const double value, ValueAt(beyond));
    if (value == kLogZero) mode_.kind = Mode::kEdge;
    if (mode_.kind == Mode::kRegular) mode_.kind = Mode::kCorner;
    mode_.culprits.push_back(j);
  }
  mode_.point = std::move(rested);
  mode_.shape.center = AsVector(mode_.point);
  return absl::OkStatus();
}

double NewtonsMethod::Noise() const {
  const double summands = density_.traits().summands;
  return std::max(jitter_, kEpsilon * (64 + std::sqrt(summands)) *
                                   (1 + std::abs(mode_.log_density)) +
                               4 * kEpsilon * summands);
}

double NewtonsMethod::CornerTo(Side side, size_t j) const {
  const Values& corners = corners_[j];
  const auto next = std::ranges::upper_bound(corners, mode_.point[j]);
  if (side == Side::kAbove) return next == corners.end() ? kInfinity : *next;
  return next == corners.begin() ? -kInfinity : next[-1];
}

std::optional<Side> NewtonsMethod::Touching(size_t j) const {
  for (const Side side : {Side::kBelow, Side::kAbove}) {
    const double corner = CornerTo(side, j);
    if (std::isfinite(corner) &&
        std::abs(mode_.point[j] - corner) <=
            2 * std::abs(Beside(corner, side) - corner)) {
      return side;
    }
  }
  return std::nullopt;
}

Values NewtonsMethod::Moved(const VectorXd& step) const {
  Values point = mode_.point;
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

bool NewtonsMethod::ReachesCorner(const Values& point) const {
  for (size_t j = 0; j < point.size(); ++j) {
    if (point[j] != mode_.point[j] &&
        (point[j] == Beside(CornerTo(Side::kBelow, j), Side::kAbove) ||
         point[j] == Beside(CornerTo(Side::kAbove, j), Side::kBelow))) {
      return true;
    }
  }
  return false;
}

bool NewtonsMethod::IsAtPole() const {
  return std::ranges::any_of(
      density_.Singularities(), [&](const Singularity& singularity) {
        return singularity.kind == Singularity::kPole &&
               singularity.IsNear(mode_.point, *reach_of_poles_);
      });
}

}  // namespace localmass::core
