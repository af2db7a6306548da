#ifndef CORE_FAMILY_LINE_MEASURE_H_
#define CORE_FAMILY_LINE_MEASURE_H_

#include <memory>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/family/scalar_law.h"

namespace localmass::core {

// Any measure on the line: atoms, and weighted laws with densities.
class LineMeasure {
 public:
  struct PointMass {
    double location = 0;
    double log_mass = 0;
  };
  struct Part {
    double log_weight = 0;
    std::shared_ptr<const ScalarLaw> law;
  };

  // How mass vanishes at a point, in the three cells that make up a small ball.
  struct LocalScales {
    LocalScale Total() const {
      return AddScales(atom, AddScales(below, above));
    }

    LocalScale below;
    LocalScale atom;
    LocalScale above;
  };

  void AddAtom(double log_mass, double location) {
    if (log_mass > kLogZero) atoms_.push_back({location, log_mass});
  }

  template <typename Law, typename... Arguments>
  void AddLaw(double log_weight, const Arguments&... arguments) {
    if (log_weight == kLogZero) return;
    parts_.push_back({log_weight, std::make_shared<Law>(arguments...)});
  }

  void AddPart(Part part) { parts_.push_back(std::move(part)); }

  // Adds all of another measure, times a weight, and shares its laws.
  void Add(double log_weight, const LineMeasure& other);

  // Leaves one atom at each location, in rising order.
  void MergeAtoms();

  const auto& atoms() const { return atoms_; }
  const auto& parts() const { return parts_; }

  // These describe the part that has a density.
  double LogDensity(const LinePoint& x) const;
  void AddLandmarks(Landmarks& landmarks) const;
  // The ends of the least interval that holds it.
  std::pair<double, double> Hull() const;
  TailShape Tails() const;
  double RoundingGain() const;
  double Cost() const;

  LocalScales ScalesAt(double x) const;

 private:
  absl::InlinedVector<PointMass, 2> atoms_;
  absl::InlinedVector<Part, 1> parts_;
};

}  // namespace localmass::core

#endif  // CORE_FAMILY_LINE_MEASURE_H_
