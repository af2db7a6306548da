#ifndef CORE_FAMILY_NORMAL_BAND_H_
#define CORE_FAMILY_NORMAL_BAND_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "core/numerics/line_partition.h"
#include "core/numerics/normal_kernels.h"

namespace localmass::core {

struct NormalList {
  void Append(double loc, double inverse_scale, double weight) {
    locs.push_back(loc);
    inverse_scales.push_back(inverse_scale);
    weights.push_back(weight);
  }
  NormalSpan Span(size_t begin, size_t end) const {
    return {locs.data() + begin, inverse_scales.data() + begin,
            weights.data() + begin, end - begin};
  }

  std::vector<double> locs;
  std::vector<double> inverse_scales;
  std::vector<double> weights;
};

// A sum of normal laws whose scales lie between sqrt(2) and 2 sqrt(2) units.
//
// Where they crowd, they are replaced by laws of scale `unit` on a grid of half
// that spacing: the trapezoid rule for a convolution, whose relative error is
// below 2 exp(-4 pi^2) = 1.4e-17 at every point.
class NormalBand {
 public:
  // The quick sums leave out what is farther than this many scales,
  static constexpr double kReach = 13;
  // which is less than this share of the weight.
  static constexpr double kShareLeftOut = 2.1e-37;

  // `unit` is a power of 2.
  NormalBand(NormalList laws, double unit);

  double Density(const LinePoint& x) const;
  // Either place may be infinite.
  double Mass(const Place& from, const Place& to) const;
  // Bounds what Density leaves out.
  double DensityLeftOut() const { return kShareLeftOut * weight_ / unit_; }

  // These leave out only what is negligible beside `sum`, and add to it. They
  // serve at any distance, but may visit every law.
  void AddDensity(const LinePoint& x, Scaled& sum) const;
  void AddTail(const Place& x, Side side, Scaled& sum) const;

  void AddLandmarks(Landmarks& landmarks) const;

  double weight() const { return weight_; }
  // The relative error of the sums, in roundings.
  double roundings() const { return roundings_; }
  bool on_grid() const { return !grid_.locs.empty(); }

 private:
  // Sorted by location.
  const NormalList& terms() const { return on_grid() ? grid_ : laws_; }
  void Sort();
  void FillGrid(double origin, size_t nodes);
  // The terms within `distance` of x.
  std::pair<size_t, size_t> Near(double x, double distance) const;
  // Bounds the energy of every law at x from below.
  double LeastPossibleEnergy(double x) const;

  NormalList laws_;
  NormalList grid_;
  size_t count_;       // Of the laws, without the lists' padding.
  size_t term_count_;  // Likewise.
  // The weight of the terms before each one, and from each one on.
  std::vector<double> weight_before_;
  std::vector<double> weight_from_;
  double unit_;
  double window_;  // kReach of the widest term.
  double lowest_;
  double highest_;
  double weight_ = 0;
  // A law whose energy is this much above another's is negligible beside it.
  double negligible_energy_;
  double roundings_ = 200;
};

}  // namespace localmass::core

#endif  // CORE_FAMILY_NORMAL_BAND_H_
