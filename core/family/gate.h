#ifndef CORE_FAMILY_GATE_H_
#define CORE_FAMILY_GATE_H_

#include <cmath>

#include "core/numerics/line_partition.h"

namespace localmass::core {

// A hard-concrete gate in [0, 1], times a scale. Before it is clamped, the gate
// is a rising function of logistic noise.
struct Gate {
  // The noise that puts the gate at these distances from lower and upper.
  double Noise(double log_above_lower, double log_below_upper) const {
    return temperature * (log_above_lower - log_below_upper) - logit;
  }
  double NoiseAtZero() const {
    return Noise(std::log(-lower), std::log(upper));
  }
  double NoiseAtOne() const {
    return Noise(std::log1p(-lower), std::log(upper - 1));
  }

  // The log probability that the gate is strictly between 0 and 1.
  double LogOpenMass() const {
    const double span =
        temperature * (std::log1p(-1 / lower) + std::log1p(1 / (upper - 1)));
    return -Softplus(NoiseAtZero()) - Softplus(-NoiseAtOne()) +
           (lower == 0 ? 0 : LogOneMinusExp(-span));
  }

  // Those of the density between the two atoms.
  void AddLandmarks(Landmarks& landmarks) const {
    const double size = std::abs(scale);
    const auto add_edge = [&](double edge, double margin) {
      landmarks.push_back(
          margin == 0 ? Landmark{{edge}, size, Landmark::kPole}
                      : Landmark{{edge}, size * margin, Landmark::kCorner});
    };
    add_edge(0, -lower);
    add_edge(scale, upper - 1);
    // The median, measured from the nearer end.
    const double odds = logit / temperature;
    const double inset = (upper - lower) * std::exp(-Softplus(std::abs(odds)));
    const double gap = inset - (odds < 0 ? -lower : upper - 1);
    if (gap > 1e-290 && gap < 1) {
      landmarks.push_back(
          {odds < 0 ? Place{scale * gap} : Place::Sum(scale, -scale * gap),
           size * inset / (1 + temperature)});
    }
  }

  double logit;
  double scale;
  double temperature;
  double lower;
  double upper;
};

}  // namespace localmass::core

#endif  // CORE_FAMILY_GATE_H_
