#include "core/algebra/rational.h"

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace localmass::core::algebra {
namespace {

// With more digits than these, a reading would often fit by chance.
constexpr int kMostDigitsRead = 13;

int LengthOf(const Integer& x) {
  return x.is_zero() ? 0 : static_cast<int>(msb(abs(x))) + 1;
}

Rational PowerOf(int base, int exponent) {
  const Rational power(pow(Integer(base), std::abs(exponent)));
  return exponent < 0 ? 1 / power : power;
}

// The first convergent of x > 0 within the tolerance, if its numerator times
// its denominator is below `size`.
std::optional<Rational> ShortFraction(const Rational& x,
                                      const Rational& tolerance,
                                      const Integer& size) {
  Integer above = numerator(x), below = denominator(x);
  Integer p = 1, q = 0, last_p = 0, last_q = 1;
  while (!below.is_zero()) {
    const Integer whole = above / below;
    above = std::exchange(below, above % below);
    last_p = std::exchange(p, whole * p + last_p);
    last_q = std::exchange(q, whole * q + last_q);
    if (p * q >= size) break;
    Rational fraction = Rational(p) / Rational(q);
    if (abs(fraction - x) <= tolerance) return fraction;
  }
  return std::nullopt;
}

}  // namespace

int BitsOf(const Rational& x) {
  return LengthOf(numerator(x)) + LengthOf(denominator(x));
}

int BinaryOrderOf(const Rational& x) {
  return LengthOf(numerator(x)) - LengthOf(denominator(x));
}

double ToDouble(const Rational& x) { return x.convert_to<double>(); }

Rational NumberReader::Read(double x) {
  if (x < 0) return -Read(-x);
  if (x < 0x1p53 && x == std::floor(x)) return {static_cast<int64_t>(x)};
  if (changed_.contains(x)) return changed_[x];
  int exponent = 0;
  const auto units = static_cast<int64_t>(0x1p53 * std::frexp(x, &exponent));
  const Rational unit = PowerOf(2, exponent - 53);
  const Rational exact = units * unit;
  const Rational tolerance = 4 * unit;

  const int order = static_cast<int>(std::floor(std::log10(x)));
  const Rational step = PowerOf(10, order + 1 - kMostDigitsRead);
  const Rational steps = exact / step + Rational(1) / 2;
  Integer digits = numerator(steps) / denominator(steps);
  std::optional<Rational> reading = Rational(digits) * step;
  if (abs(*reading - exact) > tolerance) reading.reset();
  while (reading && digits % 10 == 0) digits /= 10;
  // The shorter of the two is the likelier to be meant.
  if (const auto fraction = ShortFraction(
          exact, tolerance,
          reading ? digits : pow(Integer(10), kMostDigitsRead - 1))) {
    reading = fraction;
  }
  if (!reading) met_rounded_number_ = true;
  if (reading && *reading != exact) changed_[x] = *reading;
  return reading.value_or(exact);
}

std::string NumberReader::Describe() const {
  if (changed_.empty()) return "";
  std::vector<std::string> examples;
  for (const auto& [x, reading] : changed_) {
    if (examples.size() == 3 || BitsOf(reading) > 64) continue;
    examples.push_back(absl::StrFormat("%.15g as %s", x, reading.str()));
  }
  return absl::StrCat(
      "Numbers that equal a simple fraction to within rounding are read as "
      "that fraction",
      examples.empty() ? "" : ": ", absl::StrJoin(examples, ", "), ".");
}

}  // namespace localmass::core::algebra
