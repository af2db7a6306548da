#include "bench/comp_quad_form.h"

#include <dlfcn.h>

#include <array>

namespace localmass::bench {
namespace {

// Bounds on the work, which stop a hopeless case within a second or so.
constexpr int kFarebrotherTerms = 20'000;
constexpr int kDaviesEvaluations = 20'000'000;
constexpr int kImhofIntervals = 10'000;

// R passes every argument by pointer.
template <typename... Arguments>
void Call(void* routine, Arguments*... arguments) {
  reinterpret_cast<void (*)(Arguments * ...)>(routine)(arguments...);
}

}  // namespace

absl::StatusOr<std::vector<PeerMethod>> LoadCompQuadForm(const char* library) {
  void* handle = dlopen(library, RTLD_NOW);
  if (handle == nullptr) return absl::NotFoundError(dlerror());
  const auto farebrother = [routine = dlsym(handle, "ruben"),
                            ones = std::vector<int>(kMostTerms, 1)](
                               const QuadraticForm& form, double tolerance) {
    const auto size = static_cast<int>(form.variances.size());
    const double mode = 1;
    double density = 0;
    double result = 0;
    int fault = 0;
    Call(routine, form.variances.data(), ones.data(),
         form.noncentralities.data(), &size, &form.bound, &mode,
         &kFarebrotherTerms, &tolerance, &density, &fault, &result);
    return result;
  };
  const auto davies = [routine = dlsym(handle, "qfc"),
                       ones = std::vector<int>(kMostTerms, 1)](
                          const QuadraticForm& form, double tolerance) {
    const auto size = static_cast<int>(form.variances.size());
    const int terms = kDaviesEvaluations / size;
    const double sigma = 0;
    std::array<double, 7> trace = {};
    double result = 0;
    int fault = 0;
    Call(routine, form.variances.data(), form.noncentralities.data(),
         ones.data(), &size, &sigma, &form.bound, &terms, &tolerance,
         trace.data(), &fault, &result);
    return result;
  };
  const auto imhof = [routine = dlsym(handle, "probQsupx"),
                      ones = std::vector<double>(kMostTerms, 1)](
                         const QuadraticForm& form, double tolerance) {
    const auto size = static_cast<int>(form.variances.size());
    double error = tolerance;
    double above = 0;
    Call(routine, &form.bound, form.variances.data(), &size, ones.data(),
         form.noncentralities.data(), &above, &error, &tolerance,
         &kImhofIntervals);
    return 1 - above;
  };
  return std::vector<PeerMethod>{
      {"Farebrother", farebrother}, {"Davies", davies}, {"Imhof", imhof}};
}

}  // namespace localmass::bench
