#ifndef CORE_AUDIT_EXACT_SEARCH_H_
#define CORE_AUDIT_EXACT_SEARCH_H_

#include <optional>
#include <vector>

#include "core/audit/crossings.h"
#include "core/audit/deficit.h"
#include "core/audit/judgement.h"
#include "core/audit/known_side.h"

namespace localmass::core {

// The mass at each end of a known side that a search may leave unresolved.
double NegligibleMass(const AuditOptions& options);

// Searches every atom and every interval of two known sides.
class ExactSearch {
 public:
  // Refers to all three.
  ExactSearch(KnownSide& p, KnownSide& q, const AuditOptions& options);

  // At the sides' present coordinate.
  Decision Decide();

 private:
  Decision OnBall(const LineBall& ball);
  Decision OnInterval(Interval interval, Verdict expected);
  void MergeAtoms();
  // `sign` is 1 for a loss, and -1 for a gain.
  std::optional<Decision> WorstAtom(double sign);
  std::optional<Decision> WorstRegion(double sign);
  Decision MostDifferent();

  KnownSide& p_;
  KnownSide& q_;
  const AuditOptions& options_;
  std::vector<SharedAtom> atoms_;
  DensityRatio ratio_;
  bool is_tabulated_ = false;
  DeficitSearch deficit_;
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_EXACT_SEARCH_H_
