#include "client/io/draws/bookkeeping.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/io/cell.h"
#include "client/io/table_column.h"

namespace localmass::io {
namespace {

// "chain" for ArviZ's chain, R's .chain and Chain, and CmdStanPy's chain__.
std::string Stem(absl::string_view name) {
  absl::ConsumePrefix(&name, ".");
  absl::ConsumeSuffix(&name, "__");
  return absl::AsciiStrToLower(name);
}

}  // namespace

absl::StatusOr<ColumnRoles> AssignRoles(const Table& table,
                                        absl::Span<const size_t> rows,
                                        bool leave_out_words,
                                        std::vector<std::string>& notes) {
  ColumnRoles roles;
  for (size_t i = 0; i < table.names().size(); ++i) {
    const std::string& name = table.names()[i];
    const std::string stem = Stem(name);
    const TableColumn column(table, rows, i);
    const bool named_as_label = stem == "chain" || stem == "draw" ||
                                stem == "iteration" || stem == "iter" ||
                                (table.has_header() && IsUnnamed(name));
    if (name == ".log_weight") {
      roles.log_weight = i;
      notes.emplace_back("The draws are weighted by the column .log_weight.");
      continue;
    }
    if (named_as_label && column.HoldsLabels()) {
      if (stem == "chain") roles.chain = i;
    } else if (i == 0 && table.names().size() > 1 && column.CountsRows()) {
      notes.emplace_back("Left out the first column, which counts the rows.");
    } else if (leave_out_words && column.HoldsWords()) {
      notes.push_back(absl::StrCat("Left out the column ",
                                   name.empty() ? absl::StrCat(i + 1) : name,
                                   ", which holds words."));
    } else {
      roles.draws.push_back(i);
      continue;
    }
    absl::Status status = column.CheckNumbering();
    if (!status.ok()) return status;
  }
  return roles;
}

absl::StatusOr<std::vector<int64_t>> SortIntoChains(const Table& table,
                                                    size_t chain_column,
                                                    std::vector<size_t>& rows) {
  std::map<absl::string_view, size_t> positions;
  std::vector<std::vector<size_t>> chains;
  for (const size_t row : rows) {
    const absl::string_view label = table.Cell(row, chain_column);
    if (IsMissing(label)) {
      return absl::InvalidArgumentError(table.Place(row, chain_column) +
                                        ": the chain is missing");
    }
    const auto [entry, is_new] = positions.emplace(label, chains.size());
    if (is_new) chains.emplace_back();
    chains[entry->second].push_back(row);
  }
  rows.clear();
  std::vector<int64_t> lengths;
  for (const std::vector<size_t>& chain : chains) {
    rows.insert(rows.end(), chain.begin(), chain.end());
    lengths.push_back(std::ssize(chain));
  }
  return lengths;
}

}  // namespace localmass::io
