#ifndef CORE_AUDIT_JUDGEMENT_H_
#define CORE_AUDIT_JUDGEMENT_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "core/audit/region.h"
#include "core/audit/ruling.h"
#include "core/naming/alignment.h"
#include "localmass/core/audit.h"

namespace localmass::core {

// The region that decides a coordinate's verdict.
struct Decision {
  Interval region;
  LineBall ball;  // The same, as nearly as a center and a radius can give it.
  Ruling ruling;
  std::optional<double> atom;  // Its place, if the region is an atom's.
  double evidence = 0;         // The strongest in any region that matters.
  std::optional<double> kept_down_to;
};

// What an audit keeps of every coordinate: enough to count it and to rank it.
struct Judgement {
  CoordinatePair at;
  Verdict verdict = Verdict::kInconclusive;
  bool differs = false;
  LineBall ball;
  double log_p = 0;
  double log_q = 0;
  // The evidence counts only among equal tiers.
  int tier = 0;
  double evidence = 0;
  std::optional<double> kept_down_to;
  std::optional<int64_t> draws_needed;
};

// A total order, so that no ranking depends on how the work was shared.
inline bool Outranks(const Judgement& a, const Judgement& b) {
  return std::tie(a.tier, a.evidence, b.at.target) >
         std::tie(b.tier, b.evidence, a.at.target);
}

}  // namespace localmass::core

#endif  // CORE_AUDIT_JUDGEMENT_H_
