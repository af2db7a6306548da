#include "core/family/line_measure.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace localmass::core {

void LineMeasure::Add(double log_weight, const LineMeasure& other) {
  for (const PointMass& atom : other.atoms_) {
    AddAtom(log_weight + atom.log_mass, atom.location);
  }
  for (const Part& part : other.parts_) {
    AddPart({log_weight + part.log_weight, part.law});
  }
}

void LineMeasure::MergeAtoms() {
  // The heaviest comes first at each location.
  const auto is_before = [](const PointMass& a, const PointMass& b) {
    return std::tie(a.location, b.log_mass) < std::tie(b.location, a.log_mass);
  };
  if (!std::ranges::is_sorted(atoms_, is_before)) {
    std::ranges::sort(atoms_, is_before);
  }
  size_t kept = 0;
  for (size_t i = 0; i < atoms_.size();) {
    PointMass merged = atoms_[i];
    long double others = 0;
    for (++i; i < atoms_.size() && atoms_[i].location == merged.location; ++i) {
      others += std::exp(atoms_[i].log_mass - merged.log_mass);
    }
    if (others > 0) merged.log_mass += std::log1p(static_cast<double>(others));
    atoms_[kept++] = merged;
  }
  atoms_.resize(kept);
}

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

std::pair<double, double> LineMeasure::Hull() const {
  Landmarks landmarks;
  AddLandmarks(landmarks);
  const auto [first, last] =
      std::ranges::minmax(landmarks, {}, &Landmark::place);
  const auto end = [&](const Landmark& outermost, Side side) {
    const LinePoint beyond = LinePoint::Beside(outermost.place, side);
    return LogDensity(beyond) == kLogZero ? outermost.place.high
                                          : Sign(side) * kInfinity;
  };
  return {end(first, Side::kBelow), end(last, Side::kAbove)};
}

TailShape LineMeasure::Tails() const {
  if (parts_.size() == 1) return parts_[0].law->Tails();
  TailShape heaviest{TailShape::kLight};
  for (const Part& part : parts_) {
    const TailShape own = part.law->Tails();
    heaviest = {std::max(heaviest.kind, own.kind),
                std::min(heaviest.index, own.index)};
  }
  return heaviest;
}

double LineMeasure::RoundingGain() const {
  double gain = 1;
  for (const Part& part : parts_) {
    gain = std::max(gain, part.law->RoundingGain());
  }
  return gain;
}

double LineMeasure::Cost() const {
  double cost = 0;
  for (const Part& part : parts_) cost += part.law->Cost();
  return cost;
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
