#ifndef CORE_AUDIT_JUDGEMENT_H_
#define CORE_AUDIT_JUDGEMENT_H_

#include <cstdint>
#include <tuple>

#include "localmass/core/audit.h"

namespace localmass::core {

// One coordinate's place in each measure.
struct CoordinatePair {
  int64_t target = 0;
  int64_t approximation = 0;
};

// What an audit learns of every coordinate: enough to count it and to rank it.
struct Judgement {
  CoordinatePair at;
  Verdict verdict = Verdict::kInconclusive;
  // The ball that decides the verdict, and its masses.
  double center = 0;
  double radius = 0;
  double log_p = 0;
  double log_q = 0;
  // The evidence counts only among equal tiers.
  int tier = 0;
  double evidence = 0;
};

// A total order, so that no ranking depends on how the work was shared.
inline bool Outranks(const Judgement& a, const Judgement& b) {
  return std::tie(a.tier, a.evidence, b.at.target) >
         std::tie(b.tier, b.evidence, a.at.target);
}

}  // namespace localmass::core

#endif  // CORE_AUDIT_JUDGEMENT_H_
