// The input's first part is /proc/self/cgroup; after each NUL comes another
// file, in the order in which they are read.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "server/runtime/host.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::vector<std::string> files =
      absl::StrSplit(std::string(data, data + size), '\0');
  size_t next = 0;
  const localmass::server::CgroupLimits limits =
      localmass::server::ReadCgroupLimits(
          [&](const std::string&) { return files[next++ % files.size()]; });
  if (!(limits.cpus.value_or(1) > 0) || limits.memory_bytes.value_or(1) <= 0) {
    std::abort();
  }
  return 0;
}
