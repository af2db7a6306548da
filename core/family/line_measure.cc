#include "core/family/line_measure.h"

#include <algorithm>

namespace localmass::core {

double LineMeasure::LogDensity(const LinePoint& x) const {
  if (parts_.size() == 1) {
    return parts_[0].log_weight + parts_[0].law->LogDensity(x);
  }
  Scaled sum;
  for (const Part& part : parts_) {
    sum += Scaled::FromLog(part.log_weight + part.law->LogDensity(x));
  }
  return sum.Log();
}

void LineMeasure::AddLandmarks(Landmarks& landmarks) const {
  for (const Part& part : parts_) part.law->AddLandmarks(landmarks);
}

double LineMeasure::RoundingGain() const {
  double gain = 1;
  for (const Part& part : parts_) {
    gain = std::max(gain, part.law->RoundingGain());
  }
  return gain;
}

LineMeasure::LocalScales LineMeasure::ScalesAt(double x) const {
  LocalScales scales;
  for (const PointMass& atom : atoms_) {
    if (atom.location != x) continue;
    scales.atom = AddScales(scales.atom, LocalScale::Power(0, atom.log_mass));
  }
  for (const Part& part : parts_) {
    const auto add = [&](LocalScale& sum, Side side) {
      sum =
          AddScales(sum, part.law->ScaleAt(x, side).Weighted(part.log_weight));
    };
    add(scales.below, Side::kBelow);
    add(scales.above, Side::kAbove);
  }
  return scales;
}

}  // namespace localmass::core
