#include "localmass/core/thread_pool.h"

#include <atomic>
#include <latch>
#include <mutex>
#include <new>
#include <set>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

TEST(ThreadPool, RunsQueuedTasksBeforeItEnds) {
  std::atomic<int> ran = 0;
  {
    ThreadPool pool(2);
    for (int i = 0; i < 1000; ++i) pool.Schedule([&] { ++ran; });
  }
  EXPECT_EQ(ran, 1000);
}

TEST(ThreadPool, VisitsEveryIndexOnce) {
  ThreadPool pool(3);
  for (const int count : {0, 1, 2, 1000}) {
    std::vector<int> visits(count);
    pool.ParallelFor(count, [&](int64_t i) { ++visits[i]; });
    EXPECT_THAT(visits, testing::Each(1));
  }
}

TEST(ThreadPool, NestsLoops) {
  ThreadPool pool(2);
  std::atomic<int> visits = 0;
  pool.ParallelFor(
      30, [&](int64_t) { pool.ParallelFor(30, [&](int64_t) { ++visits; }); });
  EXPECT_EQ(visits, 900);
}

TEST(ThreadPool, SharesALoopWithIdleThreads) {
  ThreadPool pool(2);
  std::latch all_inside(3);
  std::vector<std::thread::id> ids(3);
  pool.ParallelFor(3, [&](int64_t i) {
    ids[i] = std::this_thread::get_id();
    all_inside.arrive_and_wait();
  });
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 3);
}

TEST(ThreadPool, FinishesALoopWhileEveryThreadIsBusy) {
  std::latch release(1);
  ThreadPool pool(1);
  pool.Schedule([&] { release.wait(); });
  int visits = 0;
  pool.ParallelFor(100, [&](int64_t) { ++visits; });
  release.count_down();
  EXPECT_EQ(visits, 100);
}

TEST(ThreadPool, ASpareThreadStartsTasksButDoesNotWidenALoop) {
  std::mutex mutex;
  std::set<std::thread::id> ids;
  std::latch looped(1);
  std::latch both_running(2);
  {
    ThreadPool pool(1, /*spare_threads=*/1);
    EXPECT_EQ(pool.size(), 1);
    pool.Schedule([&] {
      pool.ParallelFor(1000, [&](int64_t) {
        std::this_thread::yield();
        const std::lock_guard lock(mutex);
        ids.insert(std::this_thread::get_id());
      });
      looped.count_down();
      both_running.arrive_and_wait();
    });
    looped.wait();
    pool.Schedule([&] { both_running.arrive_and_wait(); });
  }
  EXPECT_EQ(ids.size(), 1);
}

TEST(ThreadPool, HandsAnotherThreadsExceptionToTheCaller) {
  ThreadPool pool(1);
  const std::thread::id caller = std::this_thread::get_id();
  std::latch both_inside(2);
  const auto body = [&](int64_t) {
    both_inside.arrive_and_wait();
    if (std::this_thread::get_id() != caller) throw std::bad_alloc();
  };
  EXPECT_THROW(pool.ParallelFor(2, body), std::bad_alloc);
}

}  // namespace
}  // namespace localmass::core
