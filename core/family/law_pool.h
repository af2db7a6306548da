#ifndef CORE_FAMILY_LAW_POOL_H_
#define CORE_FAMILY_LAW_POOL_H_

#include <vector>

#include "core/family/family.h"
#include "core/family/packed_laws.h"

namespace localmass::core {

// Gathers weighted laws of the families that have vector kernels into one law
// for each form. Their atoms go to the line.
class LawPool {
 public:
  explicit LawPool(LineMeasure& line) : line_(line) {}

  // False, and nothing is added, where the family has no kernel, or the numbers
  // lie outside its ranges.
  bool TryAdd(const Family& family, const Family::Arguments& arguments,
              double weight);

  void Finish() &&;

 private:
  bool TryAddLaplace(double loc, double scale, double weight);
  bool TryAddStudent(double dof, double loc, double scale, double weight);
  bool TryAddGate(const Family::Arguments& arguments, double weight);

  LineMeasure& line_;
  PackedLaws::Table laplaces_{LawForm::kLaplace};
  PackedLaws::Table students_{LawForm::kStudent};
  PackedLaws::Table gates_{LawForm::kGate};
  long double closed_gates_ = 0;  // Their atom's mass.
  // Most networks have one number of degrees of freedom, whose constant is
  // kept.
  double last_dof_ = 0;
  double last_constant_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_FAMILY_LAW_POOL_H_
