#include "server/admission/scheduler.h"

#include <sys/resource.h>

#include <algorithm>
#include <future>
#include <latch>

#include "server/testing/matchers.h"

namespace localmass::server {
namespace {

// Holds its thread from the moment it starts until it is released.
struct Gate final : Scheduler::Task {
  void Run(Lane) override {
    started.count_down();
    released.wait();
  }

  std::latch started{1};
  std::latch released{1};
};

class SchedulerTest : public testing::Test {
 protected:
  // Fills both threads.
  void SetUp() override {
    ASSERT_THAT(scheduler_.Submit(large_, Lane::kLarge), IsOk());
    large_.started.wait();
    ASSERT_THAT(scheduler_.Submit(small_, Lane::kSmall), IsOk());
    small_.started.wait();
  }

  void TearDown() override {
    for (Gate* gate : {&large_, &small_, &first_, &second_, &third_}) {
      if (!gate->released.try_wait()) gate->released.count_down();
    }
  }

  Gate large_, small_, first_, second_, third_;
  Scheduler scheduler_{/*threads=*/1, /*max_queued_per_lane=*/1};
};

TEST(SchedulerPriorityTest, LowersThatOfItsOwnThreadsAlone) {
  const int before = getpriority(PRIO_PROCESS, 0);
  std::promise<int> inside;
  Scheduler scheduler(/*threads=*/1, /*max_queued_per_lane=*/1, /*niceness=*/3);
  scheduler.pool().Schedule(
      [&] { inside.set_value(getpriority(PRIO_PROCESS, 0)); });
  EXPECT_EQ(inside.get_future().get(), std::min(before + 3, 19));
  EXPECT_EQ(getpriority(PRIO_PROCESS, 0), before);
}

TEST_F(SchedulerTest, KeepsTheLastThreadForSmallCalls) {
  ASSERT_THAT(scheduler_.Submit(first_, Lane::kLarge), IsOk());
  ASSERT_THAT(scheduler_.Submit(second_, Lane::kSmall), IsOk());
  small_.released.count_down();
  second_.started.wait();
  EXPECT_FALSE(first_.started.try_wait());
  large_.released.count_down();
  first_.started.wait();
}

TEST_F(SchedulerTest, DoesNotLetSmallCallsOvertakeForEver) {
  ASSERT_THAT(scheduler_.Submit(first_, Lane::kLarge), IsOk());
  ASSERT_THAT(scheduler_.Submit(second_, Lane::kSmall), IsOk());
  large_.released.count_down();
  first_.started.wait();
  EXPECT_FALSE(second_.started.try_wait());
}

TEST_F(SchedulerTest, BoundsEachQueueSeparately) {
  ASSERT_THAT(scheduler_.Submit(first_, Lane::kLarge), IsOk());
  EXPECT_THAT(scheduler_.Submit(second_, Lane::kLarge), IsUnavailable("queue"));
  EXPECT_THAT(scheduler_.Submit(second_, Lane::kSmall), IsOk());
  EXPECT_THAT(scheduler_.Submit(third_, Lane::kSmall), IsUnavailable("queue"));
  EXPECT_EQ(scheduler_.queued(), 2);
}

TEST_F(SchedulerTest, AWithdrawnTaskGivesUpItsPlace) {
  ASSERT_THAT(scheduler_.Submit(first_, Lane::kLarge), IsOk());
  EXPECT_TRUE(scheduler_.Withdraw(first_));
  ASSERT_THAT(scheduler_.Submit(second_, Lane::kLarge), IsOk());
  large_.released.count_down();
  second_.started.wait();
  EXPECT_FALSE(first_.started.try_wait());
}

TEST_F(SchedulerTest, ATaskWithdrawnWhileRunningCannotQueueAgain) {
  EXPECT_FALSE(scheduler_.Withdraw(small_));
  EXPECT_TRUE(absl::IsCancelled(scheduler_.Submit(small_, Lane::kLarge)));
}

}  // namespace
}  // namespace localmass::server
