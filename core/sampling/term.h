#ifndef CORE_SAMPLING_TERM_H_
#define CORE_SAMPLING_TERM_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/exec/work.h"
#include "core/likelihood/likelihood.h"
#include "core/measure/node.h"

namespace localmass::core {

inline constexpr int64_t kMostSampledDimensions = 64;
inline constexpr size_t kMostTerms = 4096;

// A part of a measure in which some coordinates are fixed, at atoms, and the
// others have a density. A measure is the sum of its terms.
struct Term {
  struct Coordinate {
    bool IsFree() const { return !fixed.has_value(); }

    std::optional<double> fixed;
    // Its own density. Null where it is fixed, or in a block.
    std::shared_ptr<const LineMeasure> line;
  };
  // A Gaussian of full rank or a radial law, on consecutive coordinates.
  struct Block {
    size_t first;
    Measure measure;
  };
  struct Weighing {
    size_t first;
    std::shared_ptr<const Likelihood> likelihood;
  };

  // Whether no coordinate is fixed.
  bool HasDensity() const;
  bool HasFormula() const;
  // Terms with equal patterns live on the same subspace.
  std::vector<std::optional<double>> Pattern() const;

  double log_weight = 0;
  std::vector<Coordinate> coordinates;
  std::vector<Block> blocks;
  std::vector<Weighing> weighings;
  std::vector<Mode> modes;  // Empty where they have not been sought.
};

// UNIMPLEMENTED for a measure with a part that has neither density nor atoms.
absl::StatusOr<std::vector<Term>> TermsOf(const Measure& measure, Work& work);

// The error that sampled normalisers leave in the log of any of its masses.
double NormaliserError(const Measure& measure);
// Passes on the warnings of the posteriors within it.
void WarnOfPosteriors(const Measure& measure, Work& work);

}  // namespace localmass::core

#endif  // CORE_SAMPLING_TERM_H_
