#ifndef CORE_BAYES_NULL_READER_H_
#define CORE_BAYES_NULL_READER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/bayes/reading.h"
#include "core/bayes/sampled_reading.h"
#include "core/user_model/stand_in.h"

namespace localmass::core {

// Reads null hypotheses from a prior or a posterior, by the method that suits
// its kind.
class NullReader {
 public:
  // Normalises the measure. `field` names it in refusals, `seed` picks its
  // points, and about `tests` readings will share the budget.
  static absl::StatusOr<NullReader> Of(const Measure& measure,
                                       const std::string& field, uint64_t seed,
                                       int64_t tests, Work& work);

  // A measure on the line stands for every coordinate. A posterior takes the
  // prior's reading; otherwise `prior` is null.
  absl::StatusOr<NullReading> Read(int64_t coordinate,
                                   const NullHypothesis& null,
                                   const NullReading* prior, Work& work);

  // If not, several threads may call Read at once.
  bool MustTakeTurns() const { return kind_ == kSampled || kind_ == kModel; }
  const Measure& measure() const { return measure_; }
  // For people, once the readings are done.
  std::string Method() const;

 private:
  enum Kind { kLaw, kDraws, kSampled, kModel };

  NullReader(Measure measure, uint64_t seed)
      : measure_(std::move(measure)), seed_(seed) {}

  absl::StatusOr<NullReading> ReadByIntegrals(int64_t coordinate,
                                              const NullHypothesis& null,
                                              Work& work) const;
  absl::StatusOr<NullReading> ReadModel(int64_t coordinate,
                                        const NullHypothesis& null,
                                        const NullReading* prior, Work& work);

  Measure measure_;
  uint64_t seed_;
  Kind kind_ = kLaw;
  SampledMeasure sampled_;
  // One run of a model serves all the coordinates that slices cannot follow.
  std::optional<StandIn> shared_run_;
  bool has_used_slices_ = false;
  bool has_used_draws_ = false;
};

}  // namespace localmass::core

#endif  // CORE_BAYES_NULL_READER_H_
