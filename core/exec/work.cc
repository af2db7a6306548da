#include "core/exec/work.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr int64_t kCostBetweenPolls = 1 << 14;
// Enough work to be worth waking another thread for.
constexpr double kCostOfBatch = 4000;

}  // namespace

absl::Status Work::Foresee(double cost) const {
  const double needed = static_cast<double>(spent_.load()) + cost;
  if (needed <= std::min(static_cast<double>(context_.max_evaluations), 1e18)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the request needs more work than the limit of max_evaluations = ",
      context_.max_evaluations, "; ask for fewer radii or a smaller measure"));
}

absl::Status Work::Spend(double cost) {
  LOCALMASS_RETURN_IF_ERROR(Foresee(cost));
  const auto units = static_cast<int64_t>(cost);
  const int64_t before = spent_.fetch_add(units, std::memory_order_relaxed);
  const bool due = before == 0 || before / kCostBetweenPolls !=
                                      (before + units) / kCostBetweenPolls;
  return due && context_.interrupt ? context_.interrupt() : absl::OkStatus();
}

absl::Status Work::ForEach(int64_t count, double cost_each,
                           absl::FunctionRef<absl::Status(int64_t)> body) {
  if (count == 1) {
    LOCALMASS_RETURN_IF_ERROR(Spend(cost_each));
    return body(0);
  }
  LOCALMASS_RETURN_IF_ERROR(Foresee(static_cast<double>(count) * cost_each));
  const auto batch_size =
      static_cast<int64_t>(std::ceil(kCostOfBatch / std::max(cost_each, 1.0)));
  const int64_t batches = (count + batch_size - 1) / batch_size;
  const auto run_batch = [&](int64_t batch) {
    const int64_t begin = batch * batch_size;
    const int64_t end = std::min(count, begin + batch_size);
    absl::Status result = Spend(static_cast<double>(end - begin) * cost_each);
    for (int64_t i = begin; i < end && result.ok(); ++i) result = body(i);
    return result;
  };
  if (context_.pool == nullptr || batches < 2) {
    for (int64_t batch = 0; batch < batches; ++batch) {
      LOCALMASS_RETURN_IF_ERROR(run_batch(batch));
    }
    return absl::OkStatus();
  }

  std::atomic<int64_t> first_failed = batches;
  absl::Status failure;
  context_.pool->ParallelFor(batches, [&](int64_t batch) {
    if (batch > first_failed) return;
    absl::Status result = run_batch(batch);
    if (result.ok()) return;
    const std::lock_guard lock(mutex_);
    if (batch < first_failed) {
      first_failed = batch;
      failure = std::move(result);
    }
  });
  return failure;
}

void Work::Warn(const std::string& code, const std::string& message) {
  const std::lock_guard lock(mutex_);
  std::string& kept = warnings_.try_emplace(code, message).first->second;
  if (message < kept) kept = message;
}

bool Work::HasWarned(const std::string& code) {
  const std::lock_guard lock(mutex_);
  return warnings_.contains(code);
}

std::vector<Warning> Work::TakeWarnings() {
  std::vector<Warning> warnings;
  warnings.reserve(warnings_.size());
  for (auto& [code, message] : warnings_) {
    warnings.push_back({code, std::move(message)});
  }
  warnings_.clear();
  return warnings;
}

}  // namespace localmass::core
