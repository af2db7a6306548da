#include "localmass/core/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace localmass::core {

class ThreadPool::Impl {
 public:
  explicit Impl(int threads) {
    threads_.reserve(threads);
    for (int i = 0; i < threads; ++i)
      threads_.emplace_back([this] { Serve(); });
  }

  ~Impl() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    work_arrived_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  int size() const { return static_cast<int>(threads_.size()); }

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
  }

 private:
  struct Loop {
    bool RunOne() {
      const int64_t index = next.fetch_add(1);
      if (index >= count) return false;
      body(index);
      return true;
    }

    const int64_t count;
    const absl::FunctionRef<void(int64_t)> body;
    std::atomic<int64_t> next = 0;
    int helpers = 0;  // Guarded by mutex_.
  };

  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      work_arrived_.wait(lock, [this] {
        return stopping_ || !tasks_.empty() || !loops_.empty();
      });
      if (!tasks_.empty()) {
        RunTask(lock);
      } else if (!loops_.empty()) {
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
    lock.unlock();
    task();
    task = nullptr;  // Its captures may take locks as they go.
    lock.lock();
  }

  // Leaves as soon as a task waits: the loop's owner can finish it alone.
  void Help(Loop& loop, std::unique_lock<std::mutex>& lock) {
    ++loop.helpers;
    lock.unlock();
    while (waiting_tasks_ == 0 && loop.RunOne()) {
    }
    lock.lock();
    if (loop.next >= loop.count) std::erase(loops_, &loop);
    if (--loop.helpers == 0) helper_left_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable helper_left_;
  std::deque<std::function<void()>> tasks_;
  std::atomic<size_t> waiting_tasks_ = 0;  // tasks_.size(), without the lock.
  std::vector<Loop*> loops_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

ThreadPool::ThreadPool(int threads)
    : impl_(std::make_unique<Impl>(std::max(threads, 1))) {}

ThreadPool::~ThreadPool() = default;

int ThreadPool::size() const { return impl_->size(); }

void ThreadPool::Schedule(std::function<void()> task) {
  impl_->Schedule(std::move(task));
}

void ThreadPool::ParallelFor(int64_t count,
                             absl::FunctionRef<void(int64_t)> body) {
  impl_->ParallelFor(count, body);
}

}  // namespace localmass::core
