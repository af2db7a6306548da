#include "core/family/family.h"
#include "core/family/truncated_law.h"

namespace localmass::core {

extern const Family kCauchyFamily;

namespace {

void Add(const Family::Arguments& arguments, double log_weight,
         LineMeasure& line) {
  AddHalfOf(kCauchyFamily, {0, arguments[0]}, log_weight, line);
}

}  // namespace

extern const Family kHalfCauchyFamily = {
    "half_cauchy", kCostByClosedForm, {kScale}, Add};

}  // namespace localmass::core
