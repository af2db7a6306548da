#include "server/admission/permits.h"

#include <thread>
#include <vector>

#include "server/testing/calls.h"
#include "server/testing/matchers.h"

namespace localmass::server {
namespace {

absl::Status KeepWaiting() { return absl::OkStatus(); }

TEST(Permits, GoToThreadsInTheOrderInWhichTheyAsk) {
  Permits permits(1);
  ASSERT_THAT(permits.Acquire(KeepWaiting), IsOk());
  std::vector<int> order;
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 3; ++i) {
      threads.emplace_back([&, i] {
        ASSERT_THAT(permits.Acquire(KeepWaiting), IsOk());
        order.push_back(i);
        permits.Release();
      });
      EXPECT_TRUE(Eventually([&] { return permits.waiting() == i + 1; }));
    }
    permits.Release();
  }
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2));
}

TEST(Permits, AreNotLostToAThreadThatGivesUp) {
  Permits permits(1);
  const auto give_up = [] { return absl::UnavailableError("gave up"); };
  ASSERT_THAT(permits.Acquire(give_up), IsOk());
  EXPECT_THAT(permits.Acquire(give_up), IsUnavailable("gave up"));
  permits.Release();
  EXPECT_THAT(permits.Acquire(give_up), IsOk());
}

}  // namespace
}  // namespace localmass::server
