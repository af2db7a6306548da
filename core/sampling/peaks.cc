#include "core/sampling/peaks.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/exec/status_macros.h"
#include "core/sampling/landscape.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kMostSteps = 100;
constexpr int kMostCoolings = 24;
constexpr size_t kMostPeaks = 32;
// A climb ends where Newton's step would gain less than half of this.
constexpr double kLeastDecrement = 1e-4;
// Peaks that are lighter than the heaviest by this factor's log are dropped.
constexpr double kLogNegligible = 40;

absl::Span<const double> SpanOf(const VectorXd& z) {
  return {z.data(), static_cast<size_t>(z.size())};
}

VectorXd VectorOf(const Values& values) {
  return Eigen::Map<const VectorXd>(values.data(), std::ssize(values));
}

// The Gaussian of this curvature, made positive, and at most ten times as wide
// as `scales`.
Shape ShapeAt(const VectorXd& z, const Derivatives& derivatives,
              const VectorXd& scales) {
  const Index k = z.size();
  const Eigen::Map<const MatrixXd> hessian(derivatives.hessian.data(), k, k);
  const VectorXd least = (10 * scales).cwiseInverse().cwiseAbs2();
  const VectorXd units = (hessian.diagonal().cwiseAbs() + least).cwiseSqrt();
  const VectorXd inverse_units = units.cwiseInverse();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(
      inverse_units.asDiagonal() * -hessian * inverse_units.asDiagonal());
  const MatrixXd& axes = solver.eigenvectors();
  const VectorXd floors =
      axes.cwiseAbs2().transpose() * least.cwiseQuotient(units.cwiseAbs2());
  const VectorXd roots = solver.eigenvalues()
                             .cwiseAbs()
                             .cwiseMax(floors)
                             .cwiseMax(1e-15)
                             .cwiseSqrt();
  Shape shape{
      z, inverse_units.asDiagonal() * axes * roots.cwiseInverse().asDiagonal(),
      roots.asDiagonal() * axes.transpose() * units.asDiagonal(),
      -units.array().log().sum() - roots.array().log().sum()};
  return std::isfinite(shape.log_determinant + shape.factor.sum())
             ? shape
             : Shape::Aligned(z, scales);
}

class Climber {
 public:
  Climber(const Landscape& landscape, const Region& region,
          std::vector<Peak>& peaks, Work& work)
      : landscape_(landscape),
        region_(region),
        scales_(VectorOf(landscape.scales())),
        peaks_(peaks),
        work_(work) {}

  // Adds the peak above `start`, or counts a known one again.
  absl::Status Explore(const VectorXd& start, bool probe) {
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
    const double narrowest =
        (scales_.cwiseInverse().asDiagonal() * shape_.factor)
            .colwise()
            .norm()
            .minCoeff();
    peaks_.push_back({.shape = shape_,
                      .log_mass = height_ + shape_.log_determinant,
                      .pole = probe && !settled_ && narrowest < 1e-9});
    return absl::OkStatus();
  }

 private:
  static constexpr double kEndless = 1e40;

  absl::StatusOr<double> HeightAt(const VectorXd& z) const {
    return landscape_.Height(SpanOf(z), work_);
  }

  absl::Status ApproachBoundary() {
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

  Peak* KnownPeak() const {
    for (Peak& peak : peaks_) {
      const VectorXd gap = z_ - peak.shape.anchor;
      const double apart = peak.pole
                               ? 1e6 * gap.cwiseQuotient(scales_).norm()
                               : std::max((peak.shape.inverse * gap).norm(),
                                          (shape_.inverse * gap).norm());
      if (apart < 1) return &peak;
    }
    return nullptr;
  }

  // Newton's method, with steps halved until they gain or doubled while they
  // do.
  absl::Status Climb() {
    settled_ = false;
    for (int step = 0; step < kMostSteps; ++step) {
      LOCALMASS_ASSIGN_OR_RETURN(const Derivatives derivatives,
                                 landscape_.Differentiate(SpanOf(z_), work_));
      LOCALMASS_RETURN_IF_ERROR(
          work_.Spend(100 + std::pow(static_cast<double>(z_.size()), 3) / 8));
      shape_ = ShapeAt(z_, derivatives, scales_);
      const VectorXd pull =
          shape_.factor.transpose() * VectorOf(derivatives.gradient);
      settled_ = pull.squaredNorm() < kLeastDecrement;
      if (settled_ || KnownPeak()) break;
      LOCALMASS_ASSIGN_OR_RETURN(
          const double gain, Advance(shape_.factor * pull, pull.squaredNorm()));
      if (gain < kLeastDecrement / 10) break;
    }
    shape_.anchor = z_;
    return absl::OkStatus();
  }

  absl::StatusOr<double> Advance(VectorXd step, double slope) {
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

  // Curvature misleads at a kink or on a plateau. This scales each axis until
  // the height falls along it about as a Gaussian's does.
  absl::Status Probe() {
    for (Index axis = 0; axis < z_.size(); ++axis) {
      double last = 1;
      for (int i = 0; i < 40; ++i) {
        LOCALMASS_ASSIGN_OR_RETURN(const double ahead,
                                   HeightAt(z_ + shape_.factor.col(axis)));
        LOCALMASS_ASSIGN_OR_RETURN(const double behind,
                                   HeightAt(z_ - shape_.factor.col(axis)));
        const double drop = height_ - std::max(ahead, behind);
        const double change = drop > 1.5                ? 0.5
                              : drop < 0.1 && drop >= 0 ? 2
                                                        : 1;
        if (change == 1 || change * last == 1) break;
        last = change;
        shape_.factor.col(axis) *= change;
        shape_.inverse.row(axis) /= change;
        shape_.log_determinant += std::log(change);
      }
    }
    return absl::OkStatus();
  }

  Landscape landscape_;  // Its walls cool as the climbs go on.
  Region region_;
  VectorXd scales_;
  std::vector<Peak>& peaks_;
  Work& work_;
  VectorXd z_;
  double height_ = 0;
  Shape shape_;
  bool settled_ = false;
};

}  // namespace

VectorXd ScalesOf(const Section& section) {
  return VectorOf(Landscape(section).scales());
}

absl::StatusOr<std::vector<Peak>> FindPeaks(const Section& section,
                                            const Points& scattered, int starts,
                                            Work& work) {
  Landscape landscape(section);
  landscape.SoftenWalls(scattered);
  const bool probe =
      std::ranges::any_of(section.term().weighings, [](const auto& weighing) {
        return !weighing.likelihood->formulas.empty();
      });
  std::vector<Peak> peaks;
  Climber climber(landscape, section.region(), peaks, work);
  const VectorXd inner = VectorOf(landscape.InnerPoint());
  for (const Mode& mode : section.term().modes) {
    const VectorXd toward = VectorOf(section.FromPlace(mode.point)) - inner;
    const double room =
        0.9 * section.region().StepsToExit(SpanOf(inner), SpanOf(toward));
    LOCALMASS_RETURN_IF_ERROR(
        climber.Explore(inner + (room < 1 ? room : 1) * toward, probe));
  }
  if (starts > 0 || peaks.empty())
    LOCALMASS_RETURN_IF_ERROR(climber.Explore(inner, probe));
  if (starts > 0 || peaks.empty()) {
    // A quarter of the starts are the highest points, and the rest are spread.
    LOCALMASS_ASSIGN_OR_RETURN(const Section::Densities densities,
                               section.Evaluate(scattered, work));
    std::vector<Index> order(scattered.count);
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order,
                  [&](Index i) { return densities.logs[i] == kLogZero; });
    std::vector<Index> highest = order;
    std::ranges::stable_sort(highest, std::greater(), [&](Index i) {
      return std::pair(densities.margins[i] >= 0, densities.logs[i]);
    });
    for (int i = 0; i < std::min<Index>(std::max(starts, 1), std::ssize(order));
         ++i) {
      const Index row = i % 4 == 0 ? highest[i / 4] : order[i];
      LOCALMASS_RETURN_IF_ERROR(
          climber.Explore(AsMatrix(scattered).row(row).transpose(), probe));
    }
  }
  std::ranges::stable_sort(peaks, std::greater(), [](const Peak& peak) {
    return std::pair(!peak.pole, peak.log_mass);
  });
  const double least = peaks.empty() ? 0 : peaks[0].log_mass - kLogNegligible;
  std::erase_if(peaks, [&](const Peak& peak) {
    return !peak.pole && peak.log_mass < least;
  });
  if (peaks.size() > kMostPeaks) peaks.resize(kMostPeaks);
  return peaks;
}

}  // namespace localmass::core
