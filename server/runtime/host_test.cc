#include "server/runtime/host.h"

#include <map>
#include <string>

#include "gtest/gtest.h"

namespace localmass::server {
namespace {

CgroupLimits LimitsOf(std::map<std::string, std::string> files) {
  return ReadCgroupLimits([&](const std::string& path) { return files[path]; });
}

TEST(CgroupLimits, TakesTheTightestAncestorUnderVersion2) {
  const CgroupLimits limits =
      LimitsOf({{"/proc/self/cgroup", "0::/pod/app\n"},
                {"/sys/fs/cgroup/pod/cpu.max", "150000 100000\n"},
                {"/sys/fs/cgroup/pod/app/cpu.max", "max 100000\n"},
                {"/sys/fs/cgroup/pod/memory.max", "4096\n"},
                {"/sys/fs/cgroup/pod/app/memory.max", "2048\n"}});
  EXPECT_EQ(limits.cpus, 1.5);
  EXPECT_EQ(limits.memory_bytes, 2048);
}

TEST(CgroupLimits, FindsAContainersGroupAtTheRootUnderVersion1) {
  const CgroupLimits limits = LimitsOf(
      {{"/proc/self/cgroup", "4:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n"},
       {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
       {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
       {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "2147483648\n"}});
  EXPECT_EQ(limits.cpus, 0.5);
  EXPECT_EQ(limits.memory_bytes, 2147483648);
}

TEST(CgroupLimits, HasNoneWhereFilesAreMissingOrSaySo) {
  const CgroupLimits limits =
      LimitsOf({{"/proc/self/cgroup", "1:cpu:/\nnonsense\n0::/\n"},
                {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                {"/sys/fs/cgroup/memory.max", "max\n"}});
  EXPECT_FALSE(limits.cpus.has_value());
  EXPECT_FALSE(limits.memory_bytes.has_value());
}

}  // namespace
}  // namespace localmass::server
