#include "core/exec/input_checks.h"

#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"

namespace localmass::core {
namespace {

// The requirement that `value` breaks, or null.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* Broken(double value,
                                                       Rule rule) {
  switch (rule) {
    case Rule::kReal:
      if (!std::isfinite(value)) return "be finite";
      return std::abs(value) <= kLargestInput ? nullptr
                                              : "lie within +-1e300, the limit";
    case Rule::kScale:
      if (!(value > 0)) return "be positive";
      return value >= kSmallestScale && value <= kLargestInput
                 ? nullptr
                 : "lie between 1e-300 and 1e300, the limits";
    case Rule::kShape:
      if (!(value > 0)) return "be positive";
      return value >= 1e-15 && value <= 1e15
                 ? nullptr
                 : "lie between 1e-15 and 1e15, the limits";
    case Rule::kProbability:
      return value >= 0 && value <= 1 ? nullptr : "lie between 0 and 1";
    case Rule::kRadius:
      if (!(value > 0)) return "be positive";
      return value <= kLargestInput || std::isinf(value)
                 ? nullptr
                 : "be at most 1e300, the limit, or Infinity";
  }
  return nullptr;
}

}  // namespace

std::string ExactText(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  std::array<char, 32> text;
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

absl::Status BadValue(absl::string_view name, double value,
                      absl::string_view requirement) {
  return FieldError(name, " is ", ExactText(value), "; it must ", requirement);
}

std::string ElementName(absl::string_view name, size_t index) {
  return absl::StrCat(name, "[", index, "]");
}

absl::Status CheckValue(absl::string_view name, double value, Rule rule) {
  const char* broken = Broken(value, rule);
  return broken ? BadValue(name, value, broken) : absl::OkStatus();
}

absl::Status CheckValues(absl::string_view name,
                         absl::Span<const double> values, Rule rule) {
  // A sum has no branches, and clears most arrays.
  if (rule == Rule::kReal &&
      std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                            [](double x) { return std::abs(x); }) <=
          kLargestInput) {
    return absl::OkStatus();
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (const char* broken = Broken(values[i], rule)) {
      return BadValue(ElementName(name, i), values[i], broken);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckPoint(absl::string_view name, absl::Span<const double> point,
                        int64_t dimension) {
  if (point.size() > 1 && std::cmp_not_equal(point.size(), dimension)) {
    return FieldError(name, " has ", point.size(),
                      " values; it must have none, one, or as many as the "
                      "measure's dimension, which is ",
                      dimension);
  }
  return CheckValues(name, point, Rule::kReal);
}

absl::Status CheckAlpha(double alpha) {
  if (!(alpha > 0 && alpha <= 1)) {
    return BadValue("alpha", alpha, "be above 0 and at most 1");
  }
  if (alpha < 1e-100) {
    return BadValue("alpha", alpha, "be at least 1e-100, the limit");
  }
  return absl::OkStatus();
}

absl::Status CheckContext(const Context& context) {
  if (const auto& tolerance = context.relative_tolerance;
      tolerance && !(*tolerance > 0 && *tolerance < 1)) {
    return BadValue("accuracy.relative_tolerance", *tolerance,
                    "lie strictly between 0 and 1");
  }
  if (context.max_evaluations <= 0) {
    return BadValue("accuracy.max_evaluations",
                    static_cast<double>(context.max_evaluations),
                    "be positive");
  }
  return absl::OkStatus();
}

}  // namespace localmass::core
