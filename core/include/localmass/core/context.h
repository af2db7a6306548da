#ifndef LOCALMASS_CORE_CONTEXT_H_
#define LOCALMASS_CORE_CONTEXT_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/status/status.h"
#include "localmass/core/thread_pool.h"

namespace localmass::core {

// How an operation may run. The defaults suit a direct call on one thread.
struct Context {
  // Shares the loops of a large operation. It never changes an answer.
  ThreadPool* pool = nullptr;

  // Polled every millisecond or so, from any thread that works on the
  // operation. A status that is not OK stops the operation and is its result.
  std::function<absl::Status()> interrupt;

  // The work budget. An evaluation is one density at one point, or work that
  // takes as long: some tens of nanoseconds. An operation that needs more is
  // refused with INVALID_ARGUMENT, before it starts where that can be foreseen.
  int64_t max_evaluations = 10'000'000'000;

  // An answer with a larger relative error carries TOLERANCE_NOT_MET.
  // Methods that sample work until they meet it, or the budget is short.
  std::optional<double> relative_tolerance;

  // Picks the points of methods that sample.
  uint64_t seed = 0;
};

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_CONTEXT_H_
