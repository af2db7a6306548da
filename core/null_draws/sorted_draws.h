#ifndef CORE_NULL_DRAWS_SORTED_DRAWS_H_
#define CORE_NULL_DRAWS_SORTED_DRAWS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/draws/series.h"
#include "core/exec/work.h"

namespace localmass::core {

// The weighted distribution function of a series. Draws without weight are left
// out.
class SortedDraws {
 public:
  static absl::StatusOr<SortedDraws> Of(const Series& series, Work& work);

  SortedDraws Mirrored() const;  // Of -x.
  SortedDraws Folded() const;    // Of |x|.

  int64_t size() const { return std::ssize(values_); }
  double least() const { return values_.front(); }
  double greatest() const { return values_.back(); }

  double ShareBelow(double x) const;
  double ShareUpTo(double x) const;  // With the draws that equal x.
  // Without the draws at either end.
  double ShareBetween(double lower, double upper) const;
  // The least draw that is not below x, or else the greatest.
  double FirstFrom(double x) const;
  // The least draw at which ShareUpTo passes `share`, or else the greatest.
  double Quantile(double share) const;

 private:
  using Weighted = std::pair<double, double>;  // A value and its weight.

  explicit SortedDraws(const std::vector<Weighted>& rising);
  std::vector<Weighted> NegatedBelow(int64_t end) const;

  std::vector<double> values_;
  std::vector<double> shares_;  // Before each value, and after the last.
};

}  // namespace localmass::core

#endif  // CORE_NULL_DRAWS_SORTED_DRAWS_H_
