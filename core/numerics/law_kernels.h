#ifndef CORE_NUMERICS_LAW_KERNELS_H_
#define CORE_NUMERICS_LAW_KERNELS_H_

#include <cstddef>

#include "core/numerics/line_point.h"

// The vectorised densities and masses of many weighted laws of one form.

namespace localmass::core {

// What each form's columns hold, and the ranges in which the kernels keep their
// digits. Weights lie in [1e-30, 1], scales in [1e-30, 1e30], and locations
// within 1e30 of 0.
enum class LawForm { kLaplace, kStudent, kGate };

struct LaplaceColumns {
  enum { kWeight, kLoc, kInverseScale, kCount };
};

// With 1/2 to 1e9 degrees of freedom. The density is
// constant / width * (1 + ((x - loc) / width)^2)^(-(dof + 1) / 2).
struct StudentColumns {
  enum { kWeight, kLoc, kInverseWidth, kDof, kConstant, kCount };
};

// A hard-concrete gate without its atoms. The scale may have either sign. The
// margins, -lower and upper - 1, lie in [1e-6, 10], the temperature in
// [1e-3, 10], and the logit within 100 of 0.
struct GateColumns {
  enum {
    kWeight,
    kScale,
    kTemperature,
    kLogit,
    kLowerMargin,
    kUpperMargin,
    kCount
  };
};

// Up to kRows laws, in groups of kLanes that each hold one column after
// another. Weightless copies of a law must fill up the last group.
struct LawBlock {
  static constexpr size_t kRows = 64;
  static constexpr size_t kLanes = 8;
  static constexpr size_t kMostColumns = GateColumns::kCount;

  // Where a law's first column is. The others follow, kLanes apart.
  static constexpr size_t PlaceOf(size_t law, size_t columns) {
    return law / kLanes * kLanes * columns + law % kLanes;
  }

  LawForm form;
  const double* values;
  size_t count;
};

// These leave the error at 0. A value is 0 only where the sum truly is.
Scaled SumOfDensities(const LawBlock& laws, const LinePoint& x);
// One place may be infinite. Between finite ones there is at most 1e100.
Scaled SumOfMasses(const LawBlock& laws, const Place& from, const Place& to);

// Writes the log of each weighted density, up to a multiple of kLanes.
void WriteLogDensities(const LawBlock& laws, const LinePoint& x, double* logs);

}  // namespace localmass::core

#endif  // CORE_NUMERICS_LAW_KERNELS_H_
