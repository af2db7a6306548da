#ifndef CORE_FAMILY_FAMILY_H_
#define CORE_FAMILY_FAMILY_H_

#include <array>
#include <optional>

#include "absl/status/status.h"
#include "core/exec/input_checks.h"
#include "core/family/line_measure.h"

namespace localmass::core {

// A coordinatewise family: its parameters, and the law that they pick. Each is
// defined in a file of its own, and no operation names any but the normal.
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

extern const Family kBetaFamily;
extern const Family kCauchyFamily;
extern const Family kGammaFamily;
extern const Family kHardConcreteFamily;
extern const Family kHorseshoeFamily;
extern const Family kLaplaceFamily;
extern const Family kLogNormalFamily;
extern const Family kNormalFamily;
extern const Family kStudentTFamily;
extern const Family kUniformFamily;

}  // namespace localmass::core

#endif  // CORE_FAMILY_FAMILY_H_
