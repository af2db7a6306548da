#include "core/family/family.h"

namespace localmass::core {

extern const Family kGammaFamily;

namespace {

void Add(const Family::Arguments& arguments, double log_weight,
         LineMeasure& line) {
  kGammaFamily.add({1, arguments[0]}, log_weight, line);
}

}  // namespace

extern const Family kExponentialFamily = {
    "exponential", kCostBySeries, {{{"rate", Rule::kScale, 1.0}}}, Add};

}  // namespace localmass::core
