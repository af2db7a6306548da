#ifndef CORE_DENSITY_COMPONENT_H_
#define CORE_DENSITY_COMPONENT_H_

#include <memory>
#include <optional>
#include <vector>

#include "core/density/likelihood.h"
#include "core/density/log_density.h"
#include "core/measure/node.h"

namespace localmass::core {

// A Gaussian of full rank or a radial law, on the coordinates from `first` on.
struct PriorBlock {
  size_t first;
  Measure measure;
};

// A likelihood of the coordinates from `first` on.
struct LikelihoodBlock {
  size_t first;
  std::shared_ptr<const Likelihood> likelihood;
};

// A part of a measure in which some coordinates are fixed, at atoms, and the
// others have a density. A measure is the sum of its components.
struct Component {
  struct Coordinate {
    bool IsFree() const { return !fixed.has_value(); }

    std::optional<double> fixed;
    // Its own density. Null where it is fixed, or in a block.
    std::shared_ptr<const LineMeasure> line;
  };

  // Whether no coordinate is fixed.
  bool HasDensity() const;
  // Components with equal patterns live on the same subspace.
  std::vector<std::optional<double>> Pattern() const;
  // Sets the traits that follow from the priors and the likelihoods.
  void Declare(DensityTraits& traits) const;

  // These two add `barrier` times the log of each hard wall's margin. The value
  // is kLogZero behind such a wall, and where a formula has none.
  double LogDensityAt(const Values& point, double barrier) const;
  // Beside a corner they are those of that side.
  Derivatives Differentiate(const Values& point, double barrier,
                            DerivativeOrder order) const;

  double log_weight = 0;
  std::vector<Coordinate> coordinates;
  std::vector<PriorBlock> blocks;
  std::vector<LikelihoodBlock> likelihoods;
  std::vector<ModeExtent> modes;  // Empty where they have not been sought.
};

// Adds a prior block's log density at each point.
void AddBlockDensities(const Measure& block, const PointBlock& points,
                       double* logs);

// Adds the derivatives of a Gaussian block, at its own coordinates `place`.
void AddGaussianDerivatives(const GaussianNode& node,
                            absl::Span<const double> place, size_t first,
                            Derivatives& sum);

}  // namespace localmass::core

#endif  // CORE_DENSITY_COMPONENT_H_
