#include "core/sampling/climber.h"

#include <algorithm>
#include <cmath>

#include "core/exec/status_macros.h"
#include "core/numerics/decompositions.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kMostSteps = 100;
constexpr int kMostCoolings = 24;
// A climb ends where Newton's step would gain less than half of this.
constexpr double kLeastDecrement = 1e-4;
// A climb that goes this many of the prior's lengths has no end.
constexpr double kEndless = 1e40;

// The Gaussian of this curvature, made positive, and at most ten times as wide
// as `scales`.
Shape ShapeAt(const VectorXd& z, const Derivatives& derivatives,
              const VectorXd& scales) {
  const Index k = z.size();
  const Eigen::Map<const MatrixXd> hessian(derivatives.hessian.data(), k, k);
  const VectorXd least = (10 * scales).cwiseInverse().cwiseAbs2();
  const VectorXd units = (hessian.diagonal().cwiseAbs() + least).cwiseSqrt();
  const VectorXd inverse_units = units.cwiseInverse();
  const Eigensystem system = EigensystemOf(
      inverse_units.asDiagonal() * -hessian * inverse_units.asDiagonal());
  const MatrixXd& axes = system.vectors;
  const VectorXd floors =
      axes.cwiseAbs2().transpose() * least.cwiseQuotient(units.cwiseAbs2());
  const VectorXd roots =
      system.values.cwiseAbs().cwiseMax(floors).cwiseMax(1e-15).cwiseSqrt();
  Shape shape{
      z, inverse_units.asDiagonal() * axes * roots.cwiseInverse().asDiagonal(),
      roots.asDiagonal() * axes.transpose() * units.asDiagonal(),
      -units.array().log().sum() - roots.array().log().sum()};
  return std::isfinite(shape.log_determinant + shape.factor.sum())
             ? shape
             : Shape::Aligned(z, scales);
}

Derivatives InOtherCoordinates(const Derivatives& all, size_t held) {
  Derivatives rest(all.dimension() - 1);
  const auto place = [&](size_t i) { return i < held ? i : i + 1; };
  for (size_t i = 0; i < rest.dimension(); ++i) {
    rest.gradient[i] = all.gradient[place(i)];
    for (size_t j = 0; j < rest.dimension(); ++j) {
      rest.Second(i, j) = all.Second(place(i), place(j));
    }
  }
  return rest;
}

}  // namespace

VectorXd Without(const VectorXd& z, Index coordinate) {
  VectorXd others(z.size() - 1);
  others << z.head(coordinate), z.tail(others.size() - coordinate);
  return others;
}

VectorXd With(const VectorXd& others, Index coordinate, double value) {
  VectorXd z(others.size() + 1);
  z << others.head(coordinate), value, others.tail(others.size() - coordinate);
  return z;
}

absl::StatusOr<std::optional<Shape>> Climber::ConditionalShape(
    const VectorXd& start, Index held) {
  z_ = start;
  LOCALMASS_ASSIGN_OR_RETURN(height_, HeightAt(z_));
  if (height_ == kLogZero) return std::nullopt;
  LOCALMASS_RETURN_IF_ERROR(Climb(held));
  return settled_ ? std::optional(shape_) : std::nullopt;
}

absl::Status Climber::Explore(const VectorXd& start, bool probe) {
  z_ = start;
  LOCALMASS_RETURN_IF_ERROR(ApproachBoundary());
  for (int cooling = 0; cooling < kMostCoolings; ++cooling) {
    LOCALMASS_ASSIGN_OR_RETURN(height_, HeightAt(z_));
    if (height_ == kLogZero) return absl::OkStatus();
    LOCALMASS_RETURN_IF_ERROR(Climb());
    if (Peak* known = KnownPeak()) {
      ++known->finds;
      return absl::OkStatus();
    }
    if (!landscape_.CoolWalls(SpanOf(z_))) break;
  }
  if (z_.cwiseQuotient(scales_).cwiseAbs().maxCoeff() > kEndless) {
    return Improper("its density grows without bound far from the origin");
  }
  if (probe) LOCALMASS_RETURN_IF_ERROR(Probe());
  const double narrowest = (scales_.cwiseInverse().asDiagonal() * shape_.factor)
                               .colwise()
                               .norm()
                               .minCoeff();
  peaks_.push_back({.shape = shape_,
                    .log_mass = height_ + shape_.log_determinant,
                    .pole = probe && !settled_ && narrowest < 1e-9});
  return absl::OkStatus();
}

absl::StatusOr<double> Climber::HeightAt(const VectorXd& z) const {
  return landscape_.Height(SpanOf(z), work_);
}

absl::Status Climber::ApproachBoundary() {
  if (!region_.IsBounded() || region_.norm != Norm::kEuclidean)
    return absl::OkStatus();
  LOCALMASS_ASSIGN_OR_RETURN(const Derivatives derivatives,
                             landscape_.Differentiate(SpanOf(z_), work_));
  double stiffness =
      std::min(VectorOf(derivatives.gradient).norm() * region_.radius /
                   static_cast<double>(20 * z_.size()),
               1e15);
  while (stiffness > 4) {
    landscape_.SetStiffness(stiffness);
    LOCALMASS_ASSIGN_OR_RETURN(height_, HeightAt(z_));
    if (height_ == kLogZero) break;
    LOCALMASS_RETURN_IF_ERROR(Climb());
    stiffness /= 8;
  }
  landscape_.SetStiffness(1);
  return absl::OkStatus();
}

Peak* Climber::KnownPeak() {
  for (Peak& peak : peaks_) {
    const VectorXd gap = z_ - peak.shape.anchor;
    const double apart = peak.pole ? 1e6 * gap.cwiseQuotient(scales_).norm()
                                   : std::max((peak.shape.inverse * gap).norm(),
                                              (shape_.inverse * gap).norm());
    if (apart < 1) return &peak;
  }
  return nullptr;
}

absl::Status Climber::Climb(std::optional<Index> held) {
  const auto moving = [&](const VectorXd& z) {
    return held ? Without(z, *held) : z;
  };
  settled_ = false;
  for (int step = 0; step < kMostSteps; ++step) {
    LOCALMASS_ASSIGN_OR_RETURN(Derivatives derivatives,
                               landscape_.Differentiate(SpanOf(z_), work_));
    LOCALMASS_RETURN_IF_ERROR(
        work_.Spend(100 + std::pow(static_cast<double>(z_.size()), 3) / 8));
    if (held) derivatives = InOtherCoordinates(derivatives, *held);
    shape_ = ShapeAt(moving(z_), derivatives, moving(scales_));
    const VectorXd pull =
        shape_.factor.transpose() * VectorOf(derivatives.gradient);
    settled_ = pull.squaredNorm() < kLeastDecrement;
    if (settled_ || (!held && KnownPeak())) break;
    const VectorXd move = shape_.factor * pull;
    LOCALMASS_ASSIGN_OR_RETURN(
        const double gain,
        Advance(held ? With(move, *held, 0) : move, pull.squaredNorm()));
    if (gain < kLeastDecrement / 10) break;
  }
  shape_.anchor = moving(z_);
  return absl::OkStatus();
}

absl::StatusOr<double> Climber::Advance(VectorXd step, double slope) {
  const VectorXd from = z_;
  const double before = height_;
  const auto attempt = [&]() -> absl::StatusOr<bool> {
    LOCALMASS_ASSIGN_OR_RETURN(const double height, HeightAt(from + step));
    if (!(height > height_)) return false;
    z_ = from + step;
    height_ = height;
    return true;
  };
  LOCALMASS_ASSIGN_OR_RETURN(bool gained, attempt());
  if (gained) {
    // A parabola gains half the slope; more than that calls for a longer
    // step.
    gained = height_ - before > 0.6 * slope;
    for (int i = 0; gained && i < 20; ++i) {
      step *= 2;
      LOCALMASS_ASSIGN_OR_RETURN(gained, attempt());
    }
    return height_ - before;
  }
  // The first step that gains may end right against a barrier, so go on.
  for (int i = 0; i < 80 && (gained || height_ == before); ++i) {
    step /= 2;
    LOCALMASS_ASSIGN_OR_RETURN(gained, attempt());
  }
  return height_ - before;
}

absl::Status Climber::Probe() {
  for (Index axis = 0; axis < z_.size(); ++axis) {
    double last = 1;
    for (int i = 0; i < 40; ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(const double ahead,
                                 HeightAt(z_ + shape_.factor.col(axis)));
      LOCALMASS_ASSIGN_OR_RETURN(const double behind,
                                 HeightAt(z_ - shape_.factor.col(axis)));
      const double drop = height_ - std::max(ahead, behind);
      const double change = drop > 1.5 ? 0.5 : drop < 0.1 && drop >= 0 ? 2 : 1;
      if (change == 1 || change * last == 1) break;
      last = change;
      shape_.factor.col(axis) *= change;
      shape_.inverse.row(axis) /= change;
      shape_.log_determinant += std::log(change);
    }
  }
  return absl::OkStatus();
}

}  // namespace localmass::core
