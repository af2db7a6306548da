#ifndef CORE_AUDIT_RULING_H_
#define CORE_AUDIT_RULING_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "core/audit/region.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// With draws, "kept" must be shown for the regions of this much pooled mass.
// Cuts fall between draws, so those that are meant to hold 10% may fall short.
inline constexpr double kPooledMassToShow = 0.095;

// What a region's masses are held against.
struct Standard {
  double factor = 2;
  // Of a false claim of lost, gained or differs in this region.
  double risk = 0.05;
  // Of the interval that must lie within the factor. Only one of its ends can
  // make "kept" false, and "kept" needs every region to pass, so this is a risk
  // of 5% however many there are.
  double kept_risk = 0.1;
  // Whether the region is large enough to be lost, gained or to differ.
  bool counts = true;
};

// The verdict on one region, for any two kinds of side.
struct Ruling {
  // Lost and gained have 3, differs 2, inconclusive 1 and kept 0.
  int Tier() const;
  // Whether an inconclusive estimate is worth a look, though it proves nothing.
  bool IsSuggestive() const;
  // The greater belongs to the region that decides a verdict.
  auto Severity() const {
    return std::tuple(verdict == Verdict::kLost, Tier(), excess);
  }

  SideMass p;
  SideMass q;
  Standard standard;
  Verdict verdict = Verdict::kInconclusive;
  bool differs = false;
  // With draws, in standard errors: how far the ratio is from 1, and how far it
  // is past the factor. Otherwise the same in logarithms.
  double evidence = 0;
  double excess = 0;
};

Ruling RuleOn(const SideMass& p, const SideMass& q, const Standard& standard);

// Whether a region with these masses is large enough to matter.
bool Counts(double p, double q, const AuditOptions& options);

// The interval that decided. Absent without draws, and where both have no mass.
std::optional<RatioTest> DecidingTest(const Ruling& ruling);

// About how many rows each side would need to settle an inconclusive ruling. A
// known side has 0 rows.
std::optional<int64_t> DrawsNeeded(const Ruling& ruling, int64_t p_rows,
                                   int64_t q_rows);

}  // namespace localmass::core

#endif  // CORE_AUDIT_RULING_H_
