#include "core/family/law_pool.h"

#include <cmath>
#include <memory>
#include <numbers>
#include <utility>

#include "core/family/gate.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {

extern const Family kCauchyFamily;
extern const Family kHardConcreteFamily;
extern const Family kLaplaceFamily;
extern const Family kStudentTFamily;

namespace {

// The kernels' ranges, as law_kernels.h states them.
constexpr double kLargestPacked = 1e30;

bool IsInRange(double value, double least, double most) {
  return value >= least && value <= most;
}

bool CanPack(double loc, double scale) {
  return std::abs(loc) <= kLargestPacked &&
         IsInRange(scale, 1 / kLargestPacked, kLargestPacked);
}

}  // namespace

bool LawPool::TryAdd(const Family& family, const Family::Arguments& arguments,
                     double weight) {
  if (weight < 1 / kLargestPacked) return false;
  if (&family == &kLaplaceFamily) {
    return TryAddLaplace(arguments[0], arguments[1], weight);
  }
  if (&family == &kStudentTFamily) {
    return TryAddStudent(arguments[0], arguments[1], arguments[2], weight);
  }
  if (&family == &kCauchyFamily) {
    return TryAddStudent(1, arguments[0], arguments[1], weight);
  }
  return &family == &kHardConcreteFamily && TryAddGate(arguments, weight);
}

bool LawPool::TryAddLaplace(double loc, double scale, double weight) {
  if (!CanPack(loc, scale)) return false;
  laplaces_.Append({weight, loc, 1 / scale});
  return true;
}

bool LawPool::TryAddStudent(double dof, double loc, double scale,
                            double weight) {
  if (!CanPack(loc, scale) || !IsInRange(dof, 0.5, 1e9)) return false;
  if (dof != last_dof_) {
    last_dof_ = dof;
    last_constant_ =
        std::exp(LogGammaHalfStep(dof / 2)) * std::numbers::inv_sqrtpi;
  }
  students_.Append(
      {weight, loc, 1 / (scale * std::sqrt(dof)), dof, last_constant_});
  return true;
}

bool LawPool::TryAddGate(const Family::Arguments& arguments, double weight) {
  const Gate gate{arguments[0], arguments[1], arguments[2], arguments[3],
                  arguments[4]};
  if (gate.scale == 0) {
    closed_gates_ += weight;
    return true;
  }
  if (!CanPack(0, std::abs(gate.scale)) || std::abs(gate.logit) > 100 ||
      !IsInRange(gate.temperature, 1e-3, 10) ||
      !IsInRange(-gate.lower, 1e-6, 10) ||
      !IsInRange(gate.upper - 1, 1e-6, 10)) {
    return false;
  }
  closed_gates_ += weight / (1 + std::exp(-gate.NoiseAtZero()));
  line_.AddAtom(std::log(weight / (1 + std::exp(gate.NoiseAtOne()))),
                gate.scale);
  gates_.Append({weight, gate.scale, gate.temperature, gate.logit, -gate.lower,
                 gate.upper - 1});
  return true;
}

void LawPool::Finish() && {
  line_.AddAtom(static_cast<double>(std::log(closed_gates_)), 0);
  for (PackedLaws::Table* table : {&laplaces_, &students_, &gates_}) {
    if (table->empty()) continue;
    auto law = std::make_shared<PackedLaws>(std::move(*table));
    const double log_weight = law->log_weight();
    line_.AddPart({log_weight, std::move(law)});
  }
}

}  // namespace localmass::core
