#ifndef CORE_FAMILY_FAMILY_H_
#define CORE_FAMILY_FAMILY_H_

#include <array>
#include <optional>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/exec/input_checks.h"
#include "core/family/line_measure.h"

namespace localmass::core {

// What the mass of one interval takes, in evaluations.
inline constexpr double kCostByClosedForm = 10;
inline constexpr double kCostBySeries = 50;
inline constexpr double kCostByQuadrature = 300;

// A coordinatewise family: its parameters, and the law that they pick. The file
// laws/log_normal.cc defines kLogNormalFamily, and so on; the build lists them.
// Names are those of the schema.
struct Family {
  static constexpr int kMaxParameters = 5;
  // One coordinate's parameters.
  using Arguments = std::array<double, kMaxParameters>;

  struct Parameter {
    const char* name = nullptr;  // Null past the last one.
    Rule rule = Rule::kReal;
    std::optional<double> if_empty;
  };

  const char* name;
  double interval_cost;
  std::array<Parameter, kMaxParameters> parameters;
  // Adds one coordinate's law, times a weight.
  void (*add)(const Arguments& arguments, double log_weight, LineMeasure& line);
  // Optional: checks what ties a coordinate's parameters to one another.
  absl::Status (*check)(const Arguments& arguments, size_t coordinate);
};

inline constexpr Family::Parameter kLoc = {"loc", Rule::kReal, 0.0};
inline constexpr Family::Parameter kScale = {"scale", Rule::kScale, 1.0};

// Family::add for a law that is made from the first two parameters.
template <typename Law>
void AddTwoParameterLaw(const Family::Arguments& arguments, double log_weight,
                        LineMeasure& line) {
  line.AddLaw<Law>(log_weight, arguments[0], arguments[1]);
}

// Family::check for a law whose first two parameters are its lower and upper
// ends.
inline absl::Status CheckEnds(const Family::Arguments& arguments,
                              size_t coordinate) {
  if (arguments[1] - arguments[0] >= kSmallestScale) return absl::OkStatus();
  return BadValue(
      ElementName("upper", coordinate), arguments[1],
      absl::StrCat("exceed lower, which is ", ExactText(arguments[0])));
}

// The only families that other code refers to directly.
extern const Family kNormalFamily;
extern const Family kNormalOrAtomFamily;

absl::Span<const Family* const> AllFamilies();

// Null where there is none.
inline const Family* FindFamily(absl::string_view name) {
  for (const Family* family : AllFamilies()) {
    if (name == family->name) return family;
  }
  return nullptr;
}

}  // namespace localmass::core

#endif  // CORE_FAMILY_FAMILY_H_
