#include "client/report/draws_csv.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "client/report/layout.h"
#include "client/report/number_text.h"

namespace localmass::report {

absl::StatusOr<std::string> DrawsCsv(const v1::Measure& measure,
                                     const v1::Draws& draws) {
  Row header;
  for (const v1::Variable& variable : measure.variables()) {
    if (variable.labels().empty()) header.push_back(CsvText(variable.name()));
    for (const std::string& label : variable.labels())
      header.push_back(CsvText(label));
  }
  std::vector<int> chains;
  const v1::Matrix& matrix = draws.values();
  for (int i = 0; i < draws.chain_lengths_size(); ++i)
    chains.insert(chains.end(), draws.chain_lengths(i), i + 1);
  const bool weighted = !draws.log_weights().empty();
  if (matrix.columns() != std::ssize(header) ||
      matrix.values_size() != matrix.rows() * matrix.columns() ||
      (weighted && draws.log_weights_size() != matrix.rows()) ||
      (!chains.empty() && std::ssize(chains) != matrix.rows())) {
    return absl::InternalError("the draws do not fit the measure's names");
  }
  if (!chains.empty()) header.emplace_back(".chain");
  if (weighted) header.emplace_back(".log_weight");

  std::string text = CommaSeparated({header});
  auto value = matrix.values().begin();
  for (int i = 0; i < matrix.rows(); ++i) {
    Row row;
    while (std::ssize(row) < matrix.columns()) row.push_back(Exact(*value++));
    if (!chains.empty()) row.push_back(absl::StrCat(chains[i]));
    if (weighted) row.push_back(Exact(draws.log_weights(i)));
    text += CommaSeparated({row});
  }
  return text;
}

}  // namespace localmass::report
