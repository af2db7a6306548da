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
  if (arguments[1] == 0) return absl::OkStatus();
  return CheckValue(ElementName("scale", coordinate), arguments[1],
                    Rule::kScale);
}

}  // namespace

// The weights of a network in which some are fixed or pruned.
extern const Family kNormalOrAtomFamily = {"normal_or_atom",
                                           kCostByClosedForm,
                                           {kLoc, {"scale", Rule::kReal, 1.0}},
                                           AddNormalOrAtom,
                                           CheckScaleOrZero};

}  // namespace localmass::core
