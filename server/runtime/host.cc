#include "server/runtime/host.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>
#include <thread>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace localmass::server {
namespace {

// "max" and -1, which mean no limit, give nothing.
std::optional<int64_t> Positive(absl::string_view text) {
  int64_t value = 0;
  if (!absl::SimpleAtoi(text, &value) || value <= 0) return std::nullopt;
  return value;
}

std::optional<double> Cpus(absl::string_view quota_text,
                           absl::string_view period_text) {
  const std::optional<int64_t> quota = Positive(quota_text);
  const std::optional<int64_t> period = Positive(period_text);
  if (!quota || !period) return std::nullopt;
  return static_cast<double>(*quota) / static_cast<double>(*period);
}

template <typename T>
void Tighten(std::optional<T>& limit, std::optional<T> other) {
  if (other && (!limit || *other < *limit)) limit = other;
}

// A container often sees its own group at the root, under a longer name.
std::vector<std::string> GroupAndAncestors(absl::string_view mount,
                                           absl::string_view group) {
  std::vector<std::string> directories = {absl::StrCat(mount, "/")};
  for (const absl::string_view name :
       absl::StrSplit(group, '/', absl::SkipEmpty())) {
    directories.push_back(absl::StrCat(directories.back(), name, "/"));
  }
  return directories;
}

std::string ReadFile(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

}  // namespace

CgroupLimits ReadCgroupLimits(
    absl::FunctionRef<std::string(const std::string& path)> read_file) {
  CgroupLimits limits;
  const std::string memberships = read_file("/proc/self/cgroup");
  for (const absl::string_view line : absl::StrSplit(memberships, '\n')) {
    // id:controllers:group, with no controllers for version 2.
    const std::vector<absl::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    const std::vector<absl::string_view> controllers =
        absl::StrSplit(parts[1], ',', absl::SkipEmpty());
    if (controllers.empty()) {
      for (const auto& dir : GroupAndAncestors("/sys/fs/cgroup", parts[2])) {
        const std::pair<std::string, std::string> cpu =
            absl::StrSplit(read_file(dir + "cpu.max"), ' ');
        Tighten(limits.cpus, Cpus(cpu.first, cpu.second));
        Tighten(limits.memory_bytes, Positive(read_file(dir + "memory.max")));
      }
    }
    if (absl::c_linear_search(controllers, "cpu")) {
      for (const auto& dir :
           GroupAndAncestors("/sys/fs/cgroup/cpu", parts[2])) {
        Tighten(limits.cpus, Cpus(read_file(dir + "cpu.cfs_quota_us"),
                                  read_file(dir + "cpu.cfs_period_us")));
      }
    }
    if (absl::c_linear_search(controllers, "memory")) {
      for (const auto& dir :
           GroupAndAncestors("/sys/fs/cgroup/memory", parts[2])) {
        Tighten(limits.memory_bytes,
                Positive(read_file(dir + "memory.limit_in_bytes")));
      }
    }
  }
  return limits;
}

int UsableCpus() {
  cpu_set_t allowed;
  double cpus = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : static_cast<int>(std::thread::hardware_concurrency());
  cpus = std::min(cpus, ReadCgroupLimits(ReadFile).cpus.value_or(cpus));
  return std::max(1, static_cast<int>(std::ceil(cpus)));
}

int64_t UsableMemoryBytes() {
  int64_t bytes = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit;
    if (getrlimit(resource, &limit) == 0 &&
        limit.rlim_cur < static_cast<rlim_t>(bytes)) {
      bytes = static_cast<int64_t>(limit.rlim_cur);
    }
  }
  return std::min(bytes,
                  ReadCgroupLimits(ReadFile).memory_bytes.value_or(bytes));
}

int64_t RaiseDescriptorLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised = {limit.rlim_max, limit.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return static_cast<int64_t>(limit.rlim_cur);
}

}  // namespace localmass::server
