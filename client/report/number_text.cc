#include "client/report/number_text.h"

#include <array>
#include <charconv>
#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"

namespace localmass::report {

std::string Exact(double value) {
  std::array<char, 32> text;
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string ExactIf(bool present, double value) {
  return present ? Exact(value) : "";
}

std::string Count(int64_t count) {
  return count < 1000
             ? absl::StrFormat("%d", count)
             : absl::StrFormat("%s,%03d", Count(count / 1000), count % 1000);
}

std::string Rounded(double value, int digits) {
  return absl::StrFormat("%.*g", digits, value == 0 ? 0.0 : value);  // Not -0.
}

std::string FromLog(double log_value, int digits) {
  const double size = std::abs(log_value);
  if (size < 700 || !std::isfinite(size))
    return Rounded(std::exp(log_value), digits);
  // From here on, the logarithm's rounding would reach the digits shown.
  if (size > 1e9) return absl::StrFormat("exp(%.5g)", log_value);

  const double decimal = log_value / std::numbers::ln10;
  double exponent = std::floor(decimal);
  std::string mantissa = Rounded(std::pow(10, decimal - exponent), digits);
  if (mantissa == "10") {
    mantissa = "1";
    exponent += 1;
  }
  return absl::StrFormat("%se%+.0f", mantissa, exponent);
}

std::string MassText(double log_mass) {
  if (-1e-4 < log_mass && log_mass < 0)
    return "1 - " + Rounded(-std::expm1(log_mass));
  return FromLog(log_mass);
}

}  // namespace localmass::report
