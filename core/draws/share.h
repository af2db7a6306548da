#ifndef CORE_DRAWS_SHARE_H_
#define CORE_DRAWS_SHARE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/draws/series.h"
#include "localmass/core/ball_mass.h"

namespace localmass::core {

// What draws say of the probability of a set.
struct Share {
  Share Complement() const;
  // A set that the chain seldom visits says little about how long visits last.
  // The tail's effective size stands in, with the weight of so many visits.
  void BorrowSizeFrom(const Share& tail, double prior_visits);
  // With an interval that misses with probability `risk`.
  Estimate LogMass(double risk = 0.05) const;
  BallMass InBall(double radius) const;

  double inside = 0;
  double outside = 1;
  int64_t draws_inside = 0;
  int64_t draws = 0;
  double effective_draws = 0;
  double freedom = 1;  // Of the estimate of that number.
  // The lesser effective size of the series' two 5% tails.
  double tail_effective_draws = 0;
};

// The share of the series that lies below each bound, in the bounds' order.
absl::StatusOr<std::vector<Share>> SharesBelow(const LazySeries& series,
                                               absl::Span<const double> bounds,
                                               Work& work);

// log(q / p) from two independent estimates; absent for 0 / 0.
std::optional<Estimate> LogRatioOfEstimates(const Estimate& log_p,
                                            const Estimate& log_q);

}  // namespace localmass::core

#endif  // CORE_DRAWS_SHARE_H_
