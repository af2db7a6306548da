#ifndef CORE_FAMILY_LOCAL_SCALE_H_
#define CORE_FAMILY_LOCAL_SCALE_H_

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "core/numerics/log_math.h"

namespace localmass::core {

// How mass vanishes at a point: as C r^a (log 1/r)^b, or faster than that. An
// atom has a = b = 0, and its mass for C.
struct LocalScale {
  enum Kind { kHole, kSuperPolynomial, kPowerLog };  // Thinnest first.

  static LocalScale Power(double exponent, double log_constant,
                          double log_exponent = 0) {
    return {.kind = kPowerLog,
            .exponent = exponent,
            .log_exponent = log_exponent,
            .log_constant = log_constant};
  }

  // Where no theorem gives the scale.
  static LocalScale Undecided() { return {.undecided = true}; }

  bool IsHole() const { return kind == kHole && !undecided; }
  bool IsAtom() const {
    return !undecided && kind == kPowerLog && exponent == 0 &&
           log_exponent == 0;
  }

  LocalScale Weighted(double log_weight) const {
    LocalScale weighted = *this;
    weighted.log_constant += log_weight;
    return weighted;
  }

  // Once the density is multiplied by t^power (log 1/t)^log_power. Absent where
  // that cannot be integrated. Not for an atom.
  std::optional<LocalScale> TimesPowerLog(double power,
                                          double log_power) const {
    if (kind != kPowerLog || (power == 0 && log_power == 0)) return *this;
    // With no power of r, the density has one logarithm fewer than the mass.
    const double a = exponent + power;
    const double b = log_exponent + log_power - (exponent == 0 ? 1 : 0);
    const double level =
        log_constant + std::log(exponent == 0 ? -log_exponent : exponent);
    if (a < 0 || (a == 0 && b >= -1)) return std::nullopt;
    LocalScale product = a > 0 ? Power(a, level - std::log(a), b)
                               : Power(0, level - std::log(-1 - b), b + 1);
    product.undecided = undecided;
    return product;
  }

  Kind kind = kHole;
  double exponent = 0;      // a
  double log_exponent = 0;  // b
  double log_constant = kLogZero;
  bool undecided = false;  // If so, the rest means nothing.
};

// Such as "mass like r^2 (log 1/r)^1", or "an atom of mass 0.25".
std::string DescribeScale(const LocalScale& scale);

// Positive where `a` is thicker than `b`, negative where thinner, else 0.
inline int CompareScales(const LocalScale& a, const LocalScale& b) {
  // Exponents are sums, whose rounding depends on the order of the terms.
  const auto differ = [](double x, double y) {
    return std::abs(x - y) > 4 * kEpsilon * std::max(std::abs(x), std::abs(y));
  };
  if (a.kind != b.kind) return a.kind > b.kind ? 1 : -1;
  if (a.kind != LocalScale::kPowerLog) return 0;
  if (differ(a.exponent, b.exponent)) return a.exponent < b.exponent ? 1 : -1;
  if (differ(a.log_exponent, b.log_exponent)) {
    return a.log_exponent > b.log_exponent ? 1 : -1;
  }
  return 0;
}

// The scale of a sum of measures: that of its thickest terms.
inline LocalScale AddScales(const LocalScale& a, const LocalScale& b) {
  if (a.undecided || b.undecided) {
    // What is undecided has a density, and so is thinner than an atom.
    return a.IsAtom() ? a : b.IsAtom() ? b : LocalScale::Undecided();
  }
  if (const int order = CompareScales(a, b)) return order > 0 ? a : b;
  LocalScale sum = a;
  sum.log_constant = LogAddExp(a.log_constant, b.log_constant);
  return sum;
}

// Multiplies scales, as independent coordinates do. In the Euclidean norm the
// exponents are the same, and the constant holds only for an atom.
class ScaleProduct {
 public:
  void Multiply(const LocalScale& factor, double times = 1) {
    undecided_ |= factor.undecided;
    if (factor.undecided) return;
    kind_ = std::min(kind_, factor.kind);
    if (kind_ != LocalScale::kPowerLog) return;
    exponent_ += times * factor.exponent;
    log_exponent_ += times * factor.log_exponent;
    log_constant_ += times * factor.log_constant;
  }

  LocalScale scale() const {
    if (undecided_ && kind_ != LocalScale::kHole)
      return LocalScale::Undecided();
    if (kind_ != LocalScale::kPowerLog) return {.kind = kind_};
    return LocalScale::Power(static_cast<double>(exponent_),
                             static_cast<double>(log_constant_),
                             static_cast<double>(log_exponent_));
  }

 private:
  LocalScale::Kind kind_ = LocalScale::kPowerLog;
  bool undecided_ = false;
  // Wide, for sums of millions of terms.
  long double exponent_ = 0;
  long double log_exponent_ = 0;
  long double log_constant_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_FAMILY_LOCAL_SCALE_H_
