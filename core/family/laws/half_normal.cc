#include "core/family/family.h"
#include "core/family/truncated_law.h"

namespace localmass::core {
namespace {

void Add(const Family::Arguments& arguments, double log_weight,
         LineMeasure& line) {
  AddHalfOf(kNormalFamily, {0, arguments[0]}, log_weight, line);
}

}  // namespace

extern const Family kHalfNormalFamily = {
    "half_normal", kCostByClosedForm, {kScale}, Add};

}  // namespace localmass::core
