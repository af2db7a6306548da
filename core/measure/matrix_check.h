#ifndef CORE_MEASURE_MATRIX_CHECK_H_
#define CORE_MEASURE_MATRIX_CHECK_H_

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// A matrix has rows x columns finite values, and at least one.
inline absl::Status CheckMatrix(absl::string_view name, const Matrix& matrix) {
  const auto count = static_cast<int64_t>(matrix.values.size());
  if (matrix.rows < 1 || matrix.columns < 1 || count % matrix.rows != 0 ||
      count / matrix.rows != matrix.columns) {
    return FieldError(
        name, " has ", matrix.rows, " rows, ", matrix.columns, " columns and ",
        count, " values; it must have rows x columns values, and at least one");
  }
  return CheckValues(absl::StrCat(name, ".values"), matrix.values, Rule::kReal);
}

}  // namespace localmass::core

#endif  // CORE_MEASURE_MATRIX_CHECK_H_
