#ifndef CORE_SAMPLING_PIECE_H_
#define CORE_SAMPLING_PIECE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sampling/proposal.h"
#include "core/sampling/section.h"

namespace localmass::core {

// A section, with a way of sampling it.
struct Piece {
  Section section;
  Blend blend;                 // Empty where no coordinate is free.
  double log_mass = kLogZero;  // A first estimate.
  std::vector<Mode> modes;
  // What makes its answers doubtful, if it has a share of the mass.
  std::vector<Warning> warnings;
};

// The first estimate of their mass.
double LogTotal(const std::vector<Piece>& pieces);

// A piece for each term that the ball may hold some of, in their order.
absl::StatusOr<std::vector<Piece>> FitPieces(const std::vector<Term>& terms,
                                             Broadcast center, double radius,
                                             Norm norm, uint64_t seed,
                                             Work& work);

}  // namespace localmass::core

#endif  // CORE_SAMPLING_PIECE_H_
