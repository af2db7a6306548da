#ifndef CORE_NULL_DRAWS_LOCAL_LIKELIHOOD_H_
#define CORE_NULL_DRAWS_LOCAL_LIKELIHOOD_H_

#include <optional>
#include <vector>

#include "core/null_draws/sorted_draws.h"

namespace localmass::core {

// The offsets from the null that lie in (-below, above), counted in cells that
// narrow towards the null. Places are in units of `radius`.
struct NullWindow {
  struct Cell {
    double middle = 0;
    double width = 0;
    double share = 0;  // Of all the draws.
  };

  // The window ends at the outermost draws, since the support may end there.
  // Given those, the draws between them still follow the law.
  NullWindow(const SortedDraws& offsets, double reach, bool use_below,
             bool use_above);

  bool Holds(double offset) const {
    return offset != 0 && -below < offset && offset < above;
  }

  double radius = 0;
  double below = 0;
  double above = 0;
  double share = 0;
  std::vector<Cell> cells;
};

// A function of the place u in a window.
enum class LocalTerm { kOne, kLinear, kSquare, kCube, kAbsolute, kLogAbsolute };

// A log density that is a sum of terms within a window, fitted by Poisson
// regression on the cells. The first term is kOne.
class LocalLikelihood {
 public:
  // Absent where the likelihood has no maximum.
  static std::optional<LocalLikelihood> Fit(const NullWindow& window,
                                            std::vector<LocalTerm> terms);

  // Of the density of u at 0, if no term is kLogAbsolute.
  double log_level() const { return coefficients_.front(); }
  double last_coefficient() const { return coefficients_.back(); }
  // These two are for one independent draw of the whole law.
  double log_likelihood() const { return log_likelihood_; }
  double level_variance() const { return influence_.front() - 1; }

  double LogDensityAt(double u) const { return Sum(coefficients_, u); }
  // The fitted share of the draws between 0 and u.
  double ShareTo(double u) const;
  // The error of log_level is that of the mean of this over all the draws, with
  // 0 for those outside the window.
  double InfluenceAt(double u) const { return Sum(influence_, u); }

 private:
  LocalLikelihood() = default;
  double Sum(const std::vector<double>& factors, double u) const;

  std::vector<LocalTerm> terms_;
  std::vector<double> coefficients_;
  std::vector<double> influence_;
  double log_likelihood_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_NULL_DRAWS_LOCAL_LIKELIHOOD_H_
