#include "core/family/family.h"
#include "core/family/truncated_law.h"

namespace localmass::core {

extern const Family kStudentTFamily;

namespace {

void Add(const Family::Arguments& arguments, double log_weight,
         LineMeasure& line) {
  AddHalfOf(kStudentTFamily, {arguments[0], 0, arguments[1]}, log_weight, line);
}

}  // namespace

extern const Family kHalfStudentTFamily = {
    "half_student_t", kCostBySeries, {{{"dof", Rule::kShape}, kScale}}, Add};

}  // namespace localmass::core
