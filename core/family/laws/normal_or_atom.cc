#include "core/family/family.h"

namespace localmass::core {
namespace {

void AddNormalOrAtom(const Family::Arguments& arguments, double log_weight,
                     LineMeasure& line) {
  if (arguments[1] == 0) {
    line.AddAtom(log_weight, arguments[0]);
  } else {
    kNormalFamily.add(arguments, log_weight, line);
  }
}

absl::Status CheckScaleOrZero(const Family::Arguments& arguments,
                              size_t coordinate) {
  const double scale = arguments[1];
  if (scale == 0 || scale >= kSmallestScale) return absl::OkStatus();
  return BadValue(
      ElementName("scale", coordinate), scale,
      scale < 0 ? "be 0 or positive" : "be 0, or at least 1e-300, the limit");
}

}  // namespace

// The weights of a network in which some are fixed or pruned.
extern const Family kNormalOrAtomFamily = {"normal_or_atom",
                                           kCostByClosedForm,
                                           {kLoc, {"scale", Rule::kReal, 1.0}},
                                           AddNormalOrAtom,
                                           CheckScaleOrZero};

}  // namespace localmass::core
