#ifndef BENCH_COMP_QUAD_FORM_H_
#define BENCH_COMP_QUAD_FORM_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace localmass::bench {

inline constexpr int kMostTerms = 1000;

// P(sum of variance * chi-square(1, noncentrality) < bound)
struct QuadraticForm {
  std::vector<double> variances;  // At most kMostTerms.
  std::vector<double> noncentralities;
  double bound = 0;
};

struct PeerMethod {
  std::string name;
  // Given an absolute tolerance.
  std::function<double(const QuadraticForm&, double)> probability;
};

// The compiled routines of R's CompQuadForm (Duchesne and Lafaye de Micheaux),
// called straight from its shared library so that R adds nothing to their time.
absl::StatusOr<std::vector<PeerMethod>> LoadCompQuadForm(const char* library);

}  // namespace localmass::bench

#endif  // BENCH_COMP_QUAD_FORM_H_
