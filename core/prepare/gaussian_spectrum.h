#ifndef CORE_PREPARE_GAUSSIAN_SPECTRUM_H_
#define CORE_PREPARE_GAUSSIAN_SPECTRUM_H_

#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/measure/node.h"
#include "core/prepare/distance.h"

namespace localmass::core {

template <typename Node>
concept WithoutSpectrum =
    OneOf<Node, SpikeAndSlabNode, LowRankNode, RadialNode, MixtureNode,
          PooledNode, DrawsNode, PosteriorNode, ModelNode, DerivedNode,
          TabulatedNode, IndependentNode>;

// A point this near a singular Gaussian's support, relative to the size of
// the coordinates, is on it.
inline constexpr double kSupportTolerance = 1e-12;

// Whether a center at this distance from the support counts as on it.
bool IsOnSupport(const Distance& gap, Broadcast mean, Broadcast center,
                 int64_t dimension);

// A Gaussian as a ball's center sees it: independent normal coordinates along
// its principal axes, at some distance from its support.
struct GaussianSpectrum {
  using List = absl::InlinedVector<double, 16>;

  // Many axes of one scale, with no offset.
  struct Repeated {
    double scale = 0;
    double count = 0;
  };

  // What `relative_error` does to a ball's log mass. It acts through the
  // squared standard distance, which in the ball is about the rank plus twice
  // `fall`, the part of minus the log mass that is not volume.
  double ErrorOfLogMass(double rank, double fall) const {
    return 2 * relative_error * (1 + std::sqrt(rank) + 2 * fall);
  }

  List scales;   // Positive.
  List offsets;  // Of the mean from the center.
  std::vector<Repeated> repeated;
  double gap = 0;  // From the center to the support.
  double gap_error = 0;
  double relative_error = 0;  // Of the scales and offsets.
};

// Normal coordinates, Gaussians whose principal axes are known, atoms, and
// products of these. The axes of a LowRankNode are not known.
bool IsGaussian(const Measure& measure);

GaussianSpectrum SpectrumOf(const Measure& gaussian, Broadcast center);

// Adds the axes of an independent Gaussian.
void AddToSpectrum(const Measure& measure, Broadcast center,
                   GaussianSpectrum& spectrum);

}  // namespace localmass::core

#endif  // CORE_PREPARE_GAUSSIAN_SPECTRUM_H_
