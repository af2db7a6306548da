#ifndef LOCALMASS_SERVER_ADMISSION_SCHEDULER_H_
#define LOCALMASS_SERVER_ADMISSION_SCHEDULER_H_

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

#include "absl/status/status.h"
#include "localmass/core/thread_pool.h"

namespace localmass::server {

enum class Lane { kSmall, kLarge };

// Decides which call runs next on the pool: the oldest, except that large calls
// never take the last thread. Each lane has its own bounded queue, so neither
// can crowd out the other.
class Scheduler {
 public:
  // Must outlive its time in the queue. The scheduler does not touch it once
  // Run has begun, so Run may submit it again or end its life.
  class Task {
   public:
    virtual void Run(Lane lane) = 0;

   protected:
    ~Task() = default;

   private:
    friend class Scheduler;
    std::list<Task*>* queue_ = nullptr;
    std::list<Task*>::iterator place_;
    uint64_t turn_ = 0;
    bool withdrawn_ = false;
  };

  // Up to `threads` large calls run at once, and one more thread is kept for
  // small ones. All of them are `niceness` lower in priority than the caller.
  Scheduler(int threads, int64_t max_queued_per_lane, int niceness = 0);

  // UNAVAILABLE if the lane's queue is full; CANCELLED once withdrawn.
  absl::Status Submit(Task& task, Lane lane);

  // Bars the task from the queues for good. True if it was waiting in one.
  bool Withdraw(Task& task);

  int64_t queued() const;
  core::ThreadPool& pool() { return *pool_; }

 private:
  void Work();
  std::list<Task*>* NextQueue();

  const int threads_;
  const int64_t max_queued_per_lane_;
  mutable std::mutex mutex_;
  std::list<Task*> small_;
  std::list<Task*> large_;
  uint64_t next_turn_ = 0;
  int workers_ = 0;
  int running_large_ = 0;
  // Last, so that its threads end first.
  std::unique_ptr<core::ThreadPool> pool_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_ADMISSION_SCHEDULER_H_
