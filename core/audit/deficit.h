#ifndef CORE_AUDIT_DEFICIT_H_
#define CORE_AUDIT_DEFICIT_H_

#include <optional>
#include <vector>

#include "core/audit/crossings.h"
#include "core/audit/known_side.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// An atom of either side, with what each side has there.
struct SharedAtom {
  double location = 0;
  double log_p = kLogZero;
  double log_q = kLogZero;
};

// Finds an interval that counts, in which one known side has more than k times
// the other's mass.
//
// The excess p - k q is monotone between the places where the density ratio
// passes k, so its greatest value over all intervals is between two of those.
// If that is positive but under the resolution, an interval may still count by
// its pooled mass. Branch and bound settles that: it splits the cells at the
// ends of the best candidate until the candidate counts or is ruled out.
class DeficitSearch {
 public:
  struct Result {
    Interval interval;    // Its ends may be infinite.
    bool settled = true;  // If not, it may or may not count.
  };

  // Refers to all of these.
  DeficitSearch(KnownSide& p, KnownSide& q, DensityRatio& ratio,
                const std::vector<SharedAtom>& atoms,
                const AuditOptions& options)
      : p_(p), q_(q), ratio_(ratio), atoms_(atoms), options_(options) {}

  // `sign` is 1 for a loss, and -1 for a gain.
  std::optional<Result> Find(double sign);

 private:
  // A cell ends at each knot. An atom is a cell between two knots at one place.
  struct Knot {
    double x = 0;
    Tails p;
    Tails q;
    const SharedAtom* atom = nullptr;  // That the cell holds.
    bool can_split = true;
    // Summed over the cells so far.
    double excess = 0;
    double pooled = 0;
  };
  struct Span {
    size_t first = 0;
    size_t last = 0;
    double excess = 0;
  };

  Knot KnotAt(double x);
  void PlaceKnots();
  void Accumulate();
  // The knots that an interval may reach without gaining any positive cell.
  size_t ReachDown(size_t knot) const;
  size_t ReachUp(size_t knot) const;
  // The span of the greatest excess among those with so much pooled mass, if
  // `with_reach` once widened to their reach.
  Span BestSpan(double pooled, bool with_reach) const;
  void SplitBeside(const Span& span);
  Interval IntervalOf(size_t first, size_t last) const;

  KnownSide& p_;
  KnownSide& q_;
  DensityRatio& ratio_;
  const std::vector<SharedAtom>& atoms_;
  const AuditOptions& options_;
  double sign_ = 1;
  double factor_ = 0;
  std::vector<double> crossings_;
  std::vector<Knot> knots_;
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_DEFICIT_H_
