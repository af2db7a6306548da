#include "core/sampling/peaks.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/sampling/landscape.h"
#include "core/sampling/mirror_images.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

constexpr size_t kMostPeaks = 32;
// Logarithms of how much lighter than the heaviest peak another may be, to be
// kept at all and to hold a share of the mass that matters.
constexpr double kLogNegligible = 40;
constexpr double kLogSubstantial = 5;
// A search that is in doubt may have this many times its starts.
constexpr int kMostExtension = 3;
// The images of this many peaks are tried. The first one's are nearly all.
constexpr size_t kMostMirroredPeaks = 4;

std::vector<size_t> SubstantialPeaks(const std::vector<Peak>& peaks) {
  double heaviest = kLogZero;
  for (const Peak& peak : peaks) {
    if (!peak.pole) heaviest = std::max(heaviest, peak.log_mass);
  }
  std::vector<size_t> substantial;
  for (size_t i = 0; i < peaks.size(); ++i) {
    if (!peaks[i].pole && peaks[i].log_mass > heaviest - kLogSubstantial) {
      substantial.push_back(i);
    }
  }
  return substantial;
}

// As in Good and Turing's rule, what was seen once speaks for the unseen.
bool AnyWasFoundOnce(const std::vector<Peak>& peaks) {
  return std::ranges::any_of(SubstantialPeaks(peaks),
                             [&](size_t i) { return peaks[i].finds == 1; });
}

// Climbs from the images of one peak that are about as high as it is, and that
// lie well away from every known peak. Returns whether it tried them all.
absl::StatusOr<bool> ExploreImages(const Section& section, size_t source,
                                   Climber& climber, Work& work) {
  // A prior that is not symmetric makes an image lower than its source.
  constexpr double kLargestDrop = 12;
  // In standard deviations. A Gaussian peak has fallen by more than that drop.
  constexpr double kLeastDistance = 6;
  std::vector<Peak>& peaks = climber.peaks();
  const Points images =
      MirrorImages(section, SpanOf(peaks[source].shape.anchor));
  LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                             section.LogDensities(images, work));
  size_t climbs = 0;
  for (size_t i = 1; i < images.count; ++i) {
    if (!(logs[i] > logs[0] - kLargestDrop)) continue;
    const VectorXd image =
        AsMatrix(images).row(static_cast<Index>(i)).transpose();
    const auto nearest = std::ranges::find_if(peaks, [&](const Peak& peak) {
      return !peak.pole &&
             (peak.shape.inverse * (image - peak.shape.anchor)).norm() <
                 kLeastDistance;
    });
    size_t found = nearest - peaks.begin();
    if (nearest == peaks.end()) {
      if (++climbs > kMostPeaks) return false;
      LOCALMASS_RETURN_IF_ERROR(climber.Explore(image, /*probe=*/true));
    }
    // An image is as easy to find as its source.
    if (found < peaks.size()) {
      peaks[found].finds = std::max(peaks[found].finds, peaks[source].finds);
    }
  }
  return true;
}

// The scattered points that have mass, in the order in which to start from
// them. Every fourth is one of the highest, and the rest are spread.
absl::StatusOr<std::vector<Index>> OrderOfStarts(const Section& section,
                                                 const Points& scattered,
                                                 Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const Section::Densities densities,
                             section.Evaluate(scattered, work));
  std::vector<Index> order(scattered.count);
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](Index i) { return densities.logs[i] == kLogZero; });
  std::vector<Index> highest = order;
  std::ranges::stable_sort(highest, std::greater(), [&](Index i) {
    return std::pair(densities.margins[i] >= 0, densities.logs[i]);
  });
  for (size_t i = 0; i < order.size(); i += 4) order[i] = highest[i / 4];
  return order;
}

}  // namespace

VectorXd ScalesOf(const Section& section) {
  return VectorOf(Landscape(section).scales());
}

absl::StatusOr<PeakSearch> FindPeaks(const Section& section,
                                     const Points& scattered, int starts,
                                     Work& work) {
  Landscape landscape(section);
  landscape.SoftenWalls(scattered);
  const bool probe = section.term().HasFormula();
  const bool searches_widely = probe && starts > 2;
  Climber climber(landscape, section.region(), work);
  std::vector<Peak>& peaks = climber.peaks();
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
    LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Index> order,
                               OrderOfStarts(section, scattered, work));
    for (int i = 0; i < std::ssize(order); ++i) {
      const bool extends = searches_widely && i < kMostExtension * starts &&
                           AnyWasFoundOnce(peaks);
      if (i >= std::max(starts, 1) && !extends) break;
      LOCALMASS_RETURN_IF_ERROR(climber.Explore(
          AsMatrix(scattered).row(order[i]).transpose(), probe));
    }
  }
  PeakSearch search;
  for (size_t k = 0; searches_widely && k < kMostMirroredPeaks; ++k) {
    const std::vector<size_t> sources = SubstantialPeaks(peaks);
    if (k >= sources.size()) break;
    LOCALMASS_ASSIGN_OR_RETURN(
        const bool tried_all,
        ExploreImages(section, sources[k], climber, work));
    search.may_have_missed |= !tried_all;
  }
  search.may_have_missed |= (searches_widely && AnyWasFoundOnce(peaks)) ||
                            SubstantialPeaks(peaks).size() > kMostPeaks;
  std::ranges::stable_sort(peaks, std::greater(), [](const Peak& peak) {
    return std::pair(!peak.pole, peak.log_mass);
  });
  const double least = peaks.empty() ? 0 : peaks[0].log_mass - kLogNegligible;
  std::erase_if(peaks, [&](const Peak& peak) {
    return !peak.pole && peak.log_mass < least;
  });
  if (peaks.size() > kMostPeaks) peaks.resize(kMostPeaks);
  search.peaks = std::move(peaks);
  return search;
}

}  // namespace localmass::core
