// What the machine, or the container, lets this process use.
#ifndef LOCALMASS_SERVER_RUNTIME_HOST_H_
#define LOCALMASS_SERVER_RUNTIME_HOST_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"

namespace localmass::server {

// The lesser of the CPU affinity and the control group's quota, rounded up.
int UsableCpus();

// The least of physical memory, the control group's limit and the rlimits.
int64_t UsableMemoryBytes();

// Raises the soft limit on file descriptors to the hard one, and returns it.
int64_t RaiseDescriptorLimit();

struct CgroupLimits {
  std::optional<double> cpus;
  std::optional<int64_t> memory_bytes;
};

// The tightest limits on the process's group and its ancestors, under cgroup v1
// or v2. `read_file` gives a file's contents, or nothing if it is missing.
CgroupLimits ReadCgroupLimits(
    absl::FunctionRef<std::string(const std::string& path)> read_file);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_RUNTIME_HOST_H_
