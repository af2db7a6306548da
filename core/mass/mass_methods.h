#ifndef CORE_MASS_MASS_METHODS_H_
#define CORE_MASS_MASS_METHODS_H_

#include <bitset>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/mass/log_mass.h"
#include "core/mass/product_mass.h"
#include "core/measure/node.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

// Picks and runs the method for each part of a measure, on checked balls.
class MassSolver {
 public:
  // `fine` is as for GaussianContour.
  MassSolver(absl::Span<const double> radii, Norm norm, Work& work,
             bool fine = false)
      : radii_(radii), norm_(norm), fine_(fine), work_(work) {}

  absl::StatusOr<LogMasses> Solve(const Measure& measure, Broadcast center);

  // The methods that Solve has used, in words.
  std::string Methods() const;

 private:
  enum Method {
    kMixture,
    kProduct,
    kLine,
    kSeries,
    kContour,
    kLowRank,
    kRadial,
    kLattice,
    kBox,
    kConjugate,
    kSampling,
    kMethodCount
  };

  absl::StatusOr<LogMasses> BySpectrum(const Measure& gaussian,
                                       Broadcast center);
  absl::StatusOr<LogMasses> ByLowRank(const Measure& gaussian,
                                      Broadcast center);
  absl::StatusOr<LogMasses> ByCoordinate(const Measure& measure,
                                         Broadcast center);
  absl::StatusOr<LogMasses> ByFactor(const ProductNode& product,
                                     Broadcast center);
  absl::StatusOr<LogMasses> ByComponent(const MixtureNode& mixture,
                                        Broadcast center);
  absl::StatusOr<LogMasses> BySphere(const RadialNode& radial,
                                     int64_t dimension, Broadcast center);

  absl::StatusOr<LogMasses> ByConvolution(const Measure& measure,
                                          Broadcast center);
  absl::Status ListFactors(const Measure& measure, Broadcast center,
                           std::vector<AlikeFactors>& factors) const;

  absl::Span<const double> radii_;
  Norm norm_;
  bool fine_;
  Work& work_;
  std::bitset<kMethodCount> used_;
};

// The relative error past which a quantity with this logarithm gets a warning.
double ToleranceFor(double log_value, const Work& work);

// Adds intervals and slopes, warns of errors past the tolerance, and refuses
// what a double cannot hold.
absl::StatusOr<std::vector<BallMass>> ReportMasses(
    absl::Span<const double> radii, const LogMasses& masses, Work& work);

}  // namespace localmass::core

#endif  // CORE_MASS_MASS_METHODS_H_
