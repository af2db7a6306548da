#include "server/admission/memory_budget.h"

#include "server/admission/limits.h"
#include "server/testing/matchers.h"

namespace localmass::server {
namespace {

TEST(MemoryBudget, TellsNeverFromNotNow) {
  MemoryBudget budget(160 * kMiB);
  MemoryReservation second(budget);
  {
    MemoryReservation first(budget);
    EXPECT_THAT(first.Resize(1e300),
                IsRefused("limit is 150 MiB (max-memory)"));
    EXPECT_THAT(first.Resize(100 * kMiB), IsOk());
    const absl::Status status = second.Resize(100 * kMiB);
    EXPECT_THAT(status, IsUnavailable("busy"));
    EXPECT_EQ(RefusalReason(status), "max-memory");
    EXPECT_EQ(budget.reserved_bytes(), 100 * kMiB);
  }
  EXPECT_THAT(second.Resize(100 * kMiB), IsOk());
  second.ShrinkTo(5);
  EXPECT_EQ(budget.reserved_bytes(), 5);
}

TEST(MemoryBudget, KeepsRoomForSmallCalls) {
  MemoryBudget budget(160 * kMiB);
  MemoryReservation large(budget);
  MemoryReservation other(budget);
  ASSERT_THAT(large.Resize(150 * kMiB), IsOk());
  EXPECT_THAT(other.Resize(2 * kMiB), IsUnavailable("busy"));
  EXPECT_THAT(other.Resize(100 * kKiB), IsOk());
}

}  // namespace
}  // namespace localmass::server
