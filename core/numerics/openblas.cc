// OpenBLAS is loaded at its first use, not linked. A linked one starts a thread
// for each processor before main, and those would take the server's signals,
// slow every short command and burden every program that embeds the core.

#include "core/numerics/openblas.h"

#include <dlfcn.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace localmass::core {
namespace {

constexpr int64_t kLeastSide = 128;
// The size of its workspace must fit in an int.
constexpr int64_t kMostSide = 30'000;

struct Functions {
  void (*diagonalise)(const char* job, const char* triangle, const int* side,
                      double* matrix, const int* stride, double* values,
                      double* reals, const int* real_count, int* integers,
                      const int* integer_count, int* failure, size_t job_length,
                      size_t triangle_length);
  int (*parallelism)();
  int (*threads)();
  void (*set_threads)(int);
};

std::optional<Functions> Load() {
  void* library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return std::nullopt;
  const auto find = [&]<typename Function>(const char* name, Function& into) {
    into = reinterpret_cast<Function>(dlsym(library, name));
    return into != nullptr;
  };
  Functions functions = {};
  // Only the pthreads build is safe from several threads and can be held to
  // one for each.
  if (find("dsyevd_", functions.diagonalise) &&
      find("openblas_get_parallel", functions.parallelism) &&
      find("openblas_get_num_threads", functions.threads) &&
      find("openblas_set_num_threads", functions.set_threads) &&
      functions.parallelism() == 1) {
    return functions;
  }
  return std::nullopt;
}

const std::optional<Functions>& Loaded() {
  static const std::optional<Functions> kFunctions = Load();
  return kFunctions;
}

// More threads would give other bits. The host gets its own setting back.
class OneThread {
 public:
  explicit OneThread(const Functions& functions) : functions_(functions) {
    const std::lock_guard lock(mutex_);
    if (holders_++ > 0) return;
    hosts_threads_ = functions_.threads();
    functions_.set_threads(1);
  }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() {
    const std::lock_guard lock(mutex_);
    if (--holders_ == 0) functions_.set_threads(hosts_threads_);
  }

 private:
  static inline std::mutex mutex_;
  static inline int holders_ = 0;
  static inline int hosts_threads_ = 1;
  const Functions& functions_;
};

}  // namespace

bool SuitsOpenBlas(int64_t side) {
  return side >= kLeastSide && side <= kMostSide && Loaded().has_value();
}

bool DiagonaliseByOpenBlas(int64_t side, double* matrix, double* values) {
  const std::optional<Functions>& functions = Loaded();
  if (!functions) return false;
  const auto n = static_cast<int>(side);
  // What dsyevd demands, and room for its blocked steps.
  const int real_count = 2 * n * n + 70 * n + 4200;
  const int integer_count = 5 * n + 3;
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would touch every page.
  const auto reals = std::make_unique_for_overwrite<double[]>(real_count);
  std::vector<int> integers(integer_count);
  int failure = 0;
  const OneThread alone(*functions);
  functions->diagonalise("V", "L", &n, matrix, &n, values, reals.get(),
                         &real_count, integers.data(), &integer_count, &failure,
                         1, 1);
  return failure == 0;
}

}  // namespace localmass::core
