#ifndef LOCALMASS_CLIENT_IO_MODEL_LIKELIHOOD_H_
#define LOCALMASS_CLIENT_IO_MODEL_LIKELIHOOD_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/model/data_table.h"
#include "client/io/model/options.h"
#include "localmass/v1/measure.pb.h"

namespace localmass::io {

// A likelihood that one table has given its shape, and that can take the rows
// of any table with the same columns.
struct TableLikelihood {
  std::vector<std::string> parameters;
  // For the user: what it is, and a sentence for each column of categories.
  std::string description;
  std::vector<std::string> codings;
  std::function<absl::StatusOr<v1::Factor>(DataTable&)> on_rows_of;
};

// The Gaussian family's noise scale is left unset.
absl::StatusOr<TableLikelihood> RegressionLikelihood(
    DataTable& table, const TableModelOptions& options);
absl::StatusOr<TableLikelihood> FormulaLikelihood(
    DataTable& table, const TableModelOptions& options);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MODEL_LIKELIHOOD_H_
