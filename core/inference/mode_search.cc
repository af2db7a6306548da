#include "core/inference/mode_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/density/likelihood.h"
#include "core/density/smoothed_log_density.h"
#include "core/exec/status_macros.h"
#include "core/inference/mirror_images.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

constexpr size_t kMostModes = 32;
// Logarithms of how much lighter than the heaviest mode another may be, to be
// kept at all and to hold a share of the mass that matters.
constexpr double kLogNegligible = 40;
constexpr double kLogSubstantial = 5;
// A search that is in doubt may have this many times its starts.
constexpr int kMostExtension = 3;
// The images of this many modes are tried. The first one's are nearly all.
constexpr size_t kMostMirroredModes = 4;
// Each makes a soft wall three times as steep.
constexpr int kMostSteepenings = 24;
// In the density's scales: how far a search goes where there is no maximum, and
// how narrow it becomes at a pole.
constexpr double kEndlessDistance = 1e40;
constexpr double kWidthOfPole = 1e-9;

struct FoundMode : Mode {
  int finds = 1;  // How many searches ended here.
};

class ModeFinder {
 public:
  ModeFinder(const LogDensity& density, const Points& scattered, Work& work)
      : density_(density),
        smoothed_(density.Smoothed(scattered)),
        scales_(AsVector(density.Scales())),
        work_(work) {}

  Values InnerPoint() const { return smoothed_->InnerPoint(); }
  bool IsEmpty() const { return found_.empty(); }

  // Adds the mode above `start`, or counts a known one again.
  absl::Status SearchFrom(Values start) {
    NewtonsMethod newton(*smoothed_, std::move(start), NewtonsMethod::kRough,
                         work_);
    const auto is_known = [&](const Mode& mode) {
      return Known(mode) != nullptr;
    };
    LOCALMASS_ASSIGN_OR_RETURN(double stiffness,
                               FirstStiffness(newton.mode().point));
    // Newton's method crawls along a curved boundary, unless a stiff barrier
    // leads it there by stages.
    while (stiffness > 4) {
      smoothed_->SetStiffness(stiffness);
      LOCALMASS_RETURN_IF_ERROR(newton.Run(is_known).status());
      stiffness /= 8;
    }
    smoothed_->SetStiffness(1);
    for (int stage = 0; stage < kMostSteepenings; ++stage) {
      LOCALMASS_ASSIGN_OR_RETURN(const bool has_mass, newton.Run(is_known));
      if (!has_mass) return absl::OkStatus();
      if (FoundMode* known = Known(newton.mode())) {
        ++known->finds;
        return absl::OkStatus();
      }
      if (!smoothed_->SteepenWalls(newton.mode().point)) break;
    }
    return Add(newton.mode());
  }

  // The modes that hold a share of the mass.
  std::vector<size_t> Substantial() const {
    const auto log_mass = [](const Mode& mode) {
      return mode.kind == Mode::kPole ? kLogZero : mode.LogMass();
    };
    double heaviest = kLogZero;
    for (const Mode& mode : found_)
      heaviest = std::max(heaviest, log_mass(mode));
    std::vector<size_t> substantial;
    for (size_t i = 0; i < found_.size(); ++i) {
      if (log_mass(found_[i]) > heaviest - kLogSubstantial)
        substantial.push_back(i);
    }
    return substantial;
  }

  // As in Good and Turing's rule, what was seen once speaks for the unseen.
  bool AnyWasFoundOnce() const {
    return std::ranges::any_of(Substantial(),
                               [&](size_t i) { return found_[i].finds == 1; });
  }

  // Searches from the images of one mode that are about as high as it is, and
  // lie well away from every known mode. Returns whether it tried them all.
  absl::StatusOr<bool> SearchFromImages(size_t source) {
    // A prior that is not symmetric makes an image lower than its source.
    constexpr double kLargestDrop = 12;
    // In standard deviations. A Gaussian has fallen by more than that drop.
    constexpr double kLeastDistance = 6;
    const Points images = MirrorImages(density_.traits(), found_[source].point);
    LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                               density_.LogDensities(images, work_));
    size_t searches = 0;
    for (size_t i = 1; i < images.count; ++i) {
      if (!(logs[i] > logs[0] - kLargestDrop)) continue;
      const Values image = images.Point(i);
      const size_t nearest =
          std::ranges::find_if(found_,
                               [&](const Mode& mode) {
                                 return mode.kind != Mode::kPole &&
                                        (mode.shape.inverse *
                                         (AsVector(image) - mode.shape.center))
                                                .norm() < kLeastDistance;
                               }) -
          found_.begin();
      if (nearest == found_.size()) {
        if (++searches > kMostModes) return false;
        LOCALMASS_RETURN_IF_ERROR(SearchFrom(image));
      }
      // An image is as easy to find as its source.
      if (nearest < found_.size()) {
        found_[nearest].finds =
            std::max(found_[nearest].finds, found_[source].finds);
      }
    }
    return true;
  }

  void Report(ModeSearch& search) const {
    for (const Mode& mode : found_) {
      if (mode.kind != Mode::kPole) search.modes.push_back(mode);
    }
    std::ranges::stable_sort(search.modes, std::greater(), &Mode::LogMass);
    const double least =
        search.modes.empty() ? 0 : search.modes[0].LogMass() - kLogNegligible;
    std::erase_if(search.modes,
                  [&](const Mode& mode) { return mode.LogMass() < least; });
    search.modes.resize(std::min(search.modes.size(), kMostModes));
    for (const Mode& mode : found_) {
      if (mode.kind == Mode::kPole &&
          search.modes.size() + search.poles.size() < kMostModes) {
        search.poles.push_back(mode.point);
      }
    }
  }

 private:
  // Enough to hold the mode well inside a round ball, against this gradient.
  absl::StatusOr<double> FirstStiffness(const Values& start) const {
    const CenteredBall& ball = density_.traits().ball;
    if (!ball.IsBounded() || ball.norm != Norm::kEuclidean) return 1;
    LOCALMASS_ASSIGN_OR_RETURN(
        const Derivatives slopes,
        smoothed_->Differentiate(start, DerivativeOrder::kFirst, work_));
    return std::min(AsVector(slopes.gradient).norm() * ball.radius /
                        static_cast<double>(20 * start.size()),
                    1e15);
  }

  // One that is within a standard deviation, by both shapes.
  FoundMode* Known(const Mode& mode) {
    for (FoundMode& other : found_) {
      const VectorXd gap = mode.shape.center - other.shape.center;
      const double apart = other.kind == Mode::kPole
                               ? 1e6 * gap.cwiseQuotient(scales_).norm()
                               : std::max((other.shape.inverse * gap).norm(),
                                          (mode.shape.inverse * gap).norm());
      if (apart < 1) return &other;
    }
    return nullptr;
  }

  absl::Status Add(Mode mode) {
    if (mode.shape.center.cwiseQuotient(scales_).cwiseAbs().maxCoeff() >
        kEndlessDistance) {
      return Improper("its density grows without bound far from the origin");
    }
    if (!density_.traits().has_known_form) {
      LOCALMASS_RETURN_IF_ERROR(FitWidths(mode));
      const double narrowest =
          (scales_.cwiseInverse().asDiagonal() * mode.shape.factor)
              .colwise()
              .norm()
              .minCoeff();
      if (mode.kind != Mode::kRegular && narrowest < kWidthOfPole)
        mode.kind = Mode::kPole;
    }
    found_.push_back({std::move(mode)});
    return absl::OkStatus();
  }

  // Curvature misleads at a kink or on a plateau. This scales each axis until
  // the density falls along it about as a Gaussian does, which is by 0.5.
  absl::Status FitWidths(Mode& mode) const {
    GaussianShape& shape = mode.shape;
    for (Index axis = 0; axis < shape.center.size(); ++axis) {
      double last = 1;
      for (int i = 0; i < 40; ++i) {
        double drop = kInfinity;
        for (const double sign : {1, -1}) {
          LOCALMASS_ASSIGN_OR_RETURN(
              const double there,
              smoothed_->ValueAt(
                  ToValues(shape.center + sign * shape.factor.col(axis)),
                  work_));
          drop = std::min(drop, mode.log_density - there);
        }
        const double change = drop > 1.5                ? 0.5
                              : drop < 0.1 && drop >= 0 ? 2
                                                        : 1;
        if (change == 1 || change * last == 1) break;
        last = change;
        shape.factor.col(axis) *= change;
        shape.inverse.row(axis) /= change;
        shape.log_determinant += std::log(change);
      }
    }
    return absl::OkStatus();
  }

  const LogDensity& density_;
  std::unique_ptr<SmoothedLogDensity> smoothed_;
  VectorXd scales_;
  Work& work_;
  std::vector<FoundMode> found_;
};

// The scattered points that have mass, in the order in which to start from
// them. Every fourth is one of the highest, and the rest are spread.
absl::StatusOr<std::vector<size_t>> OrderOfStarts(const LogDensity& density,
                                                  const Points& scattered,
                                                  Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const LogDensity::ValuesAndMargins densities,
                             density.WithMargins(scattered, work));
  std::vector<size_t> order(scattered.count);
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t i) { return densities.logs[i] == kLogZero; });
  std::vector<size_t> highest = order;
  std::ranges::stable_sort(highest, std::greater(), [&](size_t i) {
    return std::pair(densities.margins[i] >= 0, densities.logs[i]);
  });
  for (size_t i = 0; i < order.size(); i += 4) order[i] = highest[i / 4];
  return order;
}

}  // namespace

absl::StatusOr<ModeSearch> FindModes(const LogDensity& density,
                                     const Points& scattered, int starts,
                                     Work& work) {
  ModeFinder finder(density, scattered, work);
  const bool searches_widely = !density.traits().has_known_form && starts > 2;
  const Values inner = finder.InnerPoint();
  for (const ModeExtent& mode : density.KnownModes()) {
    const VectorXd toward = AsVector(mode.point) - AsVector(inner);
    const double room =
        0.9 * density.traits().ball.StepsToExit(inner, SpanOf(toward));
    LOCALMASS_RETURN_IF_ERROR(finder.SearchFrom(
        ToValues(AsVector(inner) + (room < 1 ? room : 1) * toward)));
  }
  if (starts > 0 || finder.IsEmpty())
    LOCALMASS_RETURN_IF_ERROR(finder.SearchFrom(inner));
  if (starts > 0 || finder.IsEmpty()) {
    LOCALMASS_ASSIGN_OR_RETURN(const std::vector<size_t> order,
                               OrderOfStarts(density, scattered, work));
    for (int i = 0; i < std::ssize(order); ++i) {
      const bool extends = searches_widely && i < kMostExtension * starts &&
                           finder.AnyWasFoundOnce();
      if (i >= std::max(starts, 1) && !extends) break;
      LOCALMASS_RETURN_IF_ERROR(finder.SearchFrom(scattered.Point(order[i])));
    }
  }
  ModeSearch search;
  for (size_t k = 0; searches_widely && k < kMostMirroredModes; ++k) {
    const std::vector<size_t> sources = finder.Substantial();
    if (k >= sources.size()) break;
    LOCALMASS_ASSIGN_OR_RETURN(const bool tried_all,
                               finder.SearchFromImages(sources[k]));
    search.may_have_missed |= !tried_all;
  }
  search.may_have_missed |= (searches_widely && finder.AnyWasFoundOnce()) ||
                            finder.Substantial().size() > kMostModes;
  finder.Report(search);
  return search;
}

}  // namespace localmass::core
