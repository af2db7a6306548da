#include "server/admission/scheduler.h"

#include <unistd.h>

#include <future>
#include <tuple>

#include "server/admission/limits.h"

namespace localmass::server {
namespace {

// On Linux a thread has its own niceness, and passes it to those that it
// starts.
std::unique_ptr<core::ThreadPool> StartPool(int threads, int niceness) {
  const auto start = [&] {
    std::ignore = nice(niceness);
    return std::make_unique<core::ThreadPool>(threads, /*spare_threads=*/1);
  };
  return std::async(std::launch::async, start).get();
}

}  // namespace

Scheduler::Scheduler(int threads, int64_t max_queued_per_lane, int niceness)
    : threads_(threads),
      max_queued_per_lane_(max_queued_per_lane),
      pool_(StartPool(threads, niceness)) {}

absl::Status Scheduler::Submit(Task& task, Lane lane) {
  {
    const std::lock_guard lock(mutex_);
    if (task.withdrawn_) return absl::CancelledError("the call was cancelled");
    std::list<Task*>& queue = lane == Lane::kSmall ? small_ : large_;
    if (std::ssize(queue) >= max_queued_per_lane_) {
      return Refusal(
          absl::UnavailableError("the server is busy: its queue is "
                                 "full (max-queued-calls); try again"),
          "max-queued-calls");
    }
    task.queue_ = &queue;
    task.place_ = queue.insert(queue.end(), &task);
    task.turn_ = next_turn_++;
    if (workers_ > threads_ || NextQueue() == nullptr) return absl::OkStatus();
    ++workers_;
  }
  pool_->Schedule([this] { Work(); });
  return absl::OkStatus();
}

bool Scheduler::Withdraw(Task& task) {
  const std::lock_guard lock(mutex_);
  task.withdrawn_ = true;
  if (task.queue_ == nullptr) return false;
  task.queue_->erase(task.place_);
  task.queue_ = nullptr;
  return true;
}

int64_t Scheduler::queued() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(small_) + std::ssize(large_);
}

// The queue whose first task should start now, if any.
std::list<Scheduler::Task*>* Scheduler::NextQueue() {
  const bool large_may_start = !large_.empty() && running_large_ < threads_;
  if (small_.empty()) return large_may_start ? &large_ : nullptr;
  return large_may_start && large_.front()->turn_ < small_.front()->turn_
             ? &large_
             : &small_;
}

void Scheduler::Work() {
  std::unique_lock lock(mutex_);
  while (std::list<Task*>* queue = NextQueue()) {
    Task& task = *queue->front();
    queue->pop_front();
    task.queue_ = nullptr;
    const bool large = queue == &large_;
    if (large) ++running_large_;
    lock.unlock();
    task.Run(large ? Lane::kLarge : Lane::kSmall);
    lock.lock();
    if (large) --running_large_;
  }
  --workers_;
}

}  // namespace localmass::server
