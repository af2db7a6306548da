#ifndef CORE_SAMPLER_PROFILE_H_
#define CORE_SAMPLER_PROFILE_H_

#include <Eigen/Core>
#include <array>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/sampler/level_curve.h"

namespace localmass::core {

// A logarithm that slices give, and half the width of its 95% interval.
struct ProfileReading {
  double value = 0;
  double error = 0;
  // If not, the value is a guess and the error means nothing.
  bool is_determined = true;
};

// The marginal density along an axis, from the slices that can be trusted.
class SliceProfile {
 public:
  // `levels` has a row for each place. Its last column is from all chains, and
  // each of the others leaves one out. `log_untrusted` is the mass that other
  // slices showed below and above these, on the scale of the last column.
  // `rounding` is the error of the model's own values.
  SliceProfile(const std::vector<double>& places, const Eigen::MatrixXd& levels,
               std::array<double, 2> log_untrusted, double rounding);

  ProfileReading LogMass(double lower, double upper) const;
  ProfileReading LogMassOutside(double lower, double upper) const;
  ProfileReading LogDensity(double place) const;
  // The mean slope of the log density between two of the trusted places.
  ProfileReading Slope(double lower, double upper) const;

  // A bound on the log mass between two places, for where it is undetermined.
  double LogMassAtMost(double lower, double upper) const;
  // The log share of all mass that is past the last slices.
  double LogShareBeyond() const {
    return LogAddExp(log_beyond_[0], log_beyond_[1]);
  }

  // From all chains, and normalised.
  const LevelCurve& curve() const { return curves_.back(); }

 private:
  ProfileReading Read(
      absl::FunctionRef<double(const LevelCurve&)> quantity) const;
  ProfileReading WithShareBeyond(ProfileReading reading,
                                 double log_beyond) const;
  double LogMassBeyond(double lower, double upper) const;

  std::vector<LevelCurve> curves_;  // One for each column.
  LevelCurve coarse_;               // Through fewer nodes, to show that error.
  double rounding_;
  std::array<double, 2> log_beyond_;
};

}  // namespace localmass::core

#endif  // CORE_SAMPLER_PROFILE_H_
