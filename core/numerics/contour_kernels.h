#ifndef CORE_NUMERICS_CONTOUR_KERNELS_H_
#define CORE_NUMERICS_CONTOUR_KERNELS_H_

#include <array>
#include <cstddef>

// The inner loops of a Gaussian's ball mass, in the widest vectors that the
// processor has. In units where the radius is 1, an axis of variance v and
// offset m gives the Laplace transform of the squared distance a factor
//
//   (1 + s / pole)^(-1/2) * exp(-energy * s / (s + pole)),
//
// with pole = 1 / (2 v) and energy = m^2 / (2 v).

namespace localmass::core {

// Lists of axes and nodes are padded to a multiple of this. An axis of scale 0
// and offset 0 is such padding.
inline constexpr size_t kKernelLanes = 8;

// Bounds on radius / scale, which keep every later product in range.
inline constexpr double kLeastRadiusInScales = 1e-100;
inline constexpr double kMostRadiusInScales = 1e50;

struct AxisSums {
  double mean = 0;      // Of the squared distance.
  double variance = 0;  // Likewise.
  double pull = 0;      // The sum of energy * pole.
  double least_pole = 0;
  double most_energy = 0;
};
AxisSums ScaleAxes(const double* scales, const double* offsets, size_t count,
                   double radius, double* poles, double* energies);

// Of minus the transform's logarithm, at s: the first derivative, and minus
// the second.
struct TransformSlopes {
  double first = 0;
  double second = 0;
};
TransformSlopes SumDerivatives(const double* poles, const double* energies,
                               size_t count, double s);

// Returns minus the transform's logarithm at s, and rewrites the lists about
// that point. At s + step, each axis then gives the further factor
//
//   (1 + step * rate)^(-1/2) * exp(-drift * step / (1 + step * rate)).
double TiltAxes(double s, size_t count, double* poles_to_rates,
                double* energies_to_drifts);

// Complex values at some of the contour's nodes, as factor * exp(exponent).
struct NodeValues {
  static constexpr size_t kCapacity = 32;
  using List = std::array<double, kCapacity>;

  List factor_real;
  List factor_imag;
  List exponent_real;
  List exponent_imag;
};

// Where the nodes lie, per unit of the contour's width.
struct NodeShape {
  const double* real;  // -(cosh u - 1) / 2
  const double* imag;  // sinh u, with u >= 0
  size_t count;        // At most NodeValues::kCapacity.
};

// The product of the axes' further factors at each node. Unlike the others,
// this one needs no padding of the axes.
void MultiplyAxes(const double* rates, const double* drifts, size_t count,
                  const NodeShape& shape, double width, NodeValues& values);

// values * exp(step) / (1 + step / saddle) * d step / du, at each node.
void FinishTerms(const NodeValues& values, const NodeShape& shape, double width,
                 double saddle, double* terms_real, double* terms_imag);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_CONTOUR_KERNELS_H_
