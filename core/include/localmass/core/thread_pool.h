#ifndef LOCALMASS_CORE_THREAD_POOL_H_
#define LOCALMASS_CORE_THREAD_POOL_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "absl/functional/function_ref.h"

namespace localmass::core {

// A fixed set of threads that serves whole calls and the loops inside them.
class ThreadPool {
 public:
  // Spare threads let more tasks start while `threads` are busy. They do not
  // widen a loop, and size() leaves them out.
  explicit ThreadPool(int threads, int spare_threads = 0);
  // Runs what is still queued, then joins the threads.
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int size() const;

  // Runs `task` on one of the threads.
  void Schedule(std::function<void()> task);

  // Calls body(0) ... body(count - 1), each once, and returns when all have
  // ended. The caller takes part and never waits for queued work, so loops may
  // nest and a busy pool cannot deadlock. If a call throws, as on running out
  // of memory, those not yet begun are skipped and the caller gets the
  // exception.
  void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> body);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_THREAD_POOL_H_
