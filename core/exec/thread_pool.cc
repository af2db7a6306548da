#include "localmass/core/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace localmass::core {

class ThreadPool::Impl {
 public:
  Impl(int threads, int spare_threads) : size_(threads) {
    for (int i = 0; i < threads + spare_threads; ++i) {
      threads_.emplace_back([this] { Serve(); });
    }
  }

  ~Impl() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    work_arrived_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  int size() const { return size_; }

  void Schedule(std::function<void()> task) {
    {
      const std::lock_guard lock(mutex_);
      tasks_.push_back(std::move(task));
      waiting_tasks_ = tasks_.size();
    }
    work_arrived_.notify_one();
  }

  void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> body) {
    Loop loop{.count = count, .body = body};
    {
      const std::lock_guard lock(mutex_);
      loops_.push_back(&loop);
    }
    work_arrived_.notify_all();
    while (loop.RunOne()) {
    }
    std::unique_lock lock(mutex_);
    std::erase(loops_, &loop);
    helper_left_.wait(lock, [&] { return loop.helpers == 0; });
    if (loop.exception) std::rethrow_exception(loop.exception);
  }

 private:
  struct Loop {
    bool RunOne() {
      const int64_t index = next.fetch_add(1);
      if (index >= count) return false;
      try {
        body(index);
      } catch (...) {
        next = count;
        if (!failed.exchange(true)) exception = std::current_exception();
      }
      return true;
    }

    const int64_t count;
    const absl::FunctionRef<void(int64_t)> body;
    std::atomic<int64_t> next = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr exception;  // Written by the thread that set `failed`.
    int helpers = 0;               // Guarded by mutex_.
  };

  bool LoopWantsHelp() const { return !loops_.empty() && busy_ < size_; }

  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      work_arrived_.wait(lock, [this] {
        return stopping_ || !tasks_.empty() || LoopWantsHelp();
      });
      if (!tasks_.empty()) {
        RunTask(lock);
      } else if (LoopWantsHelp()) {
        Help(*loops_.front(), lock);
      } else {
        return;
      }
    }
  }

  void RunTask(std::unique_lock<std::mutex>& lock) {
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    waiting_tasks_ = tasks_.size();
    ++busy_;
    lock.unlock();
    task();
    task = nullptr;  // Its captures may take locks as they go.
    lock.lock();
    --busy_;
  }

  // Leaves as soon as a task needs the thread or its CPU: the loop's owner can
  // finish it alone.
  void Help(Loop& loop, std::unique_lock<std::mutex>& lock) {
    ++loop.helpers;
    ++busy_;
    lock.unlock();
    while (waiting_tasks_ == 0 && busy_ <= size_ && loop.RunOne()) {
    }
    lock.lock();
    --busy_;
    if (loop.next >= loop.count) std::erase(loops_, &loop);
    if (--loop.helpers == 0) helper_left_.notify_all();
  }

  const int size_;
  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable helper_left_;
  std::deque<std::function<void()>> tasks_;
  std::atomic<size_t> waiting_tasks_ = 0;  // tasks_.size(), without the lock.
  std::atomic<int> busy_ = 0;  // Threads in a task or helping a loop.
  std::vector<Loop*> loops_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

ThreadPool::ThreadPool(int threads, int spare_threads)
    : impl_(std::make_unique<Impl>(std::max(threads, 1),
                                   std::max(spare_threads, 0))) {}

ThreadPool::~ThreadPool() = default;

int ThreadPool::size() const { return impl_->size(); }

void ThreadPool::Schedule(std::function<void()> task) {
  impl_->Schedule(std::move(task));
}

void ThreadPool::ParallelFor(int64_t count,
                             absl::FunctionRef<void(int64_t)> body) {
  if (count == 1) body(0);
  if (count > 1) impl_->ParallelFor(count, body);
}

}  // namespace localmass::core
