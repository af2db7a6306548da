#include "client/io/draws/csv.h"

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/io/cell.h"
#include "client/io/draws/long_table.h"
#include "client/io/draws/stan.h"
#include "client/io/draws/table_parts.h"
#include "client/io/draws/wide_table.h"
#include "client/io/table.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

absl::Status UseGetDistColumns(absl::Span<const std::string> columns,
                               Table& table) {
  if (columns.empty() || table.has_header() || table.rows() == 0) {
    return absl::OkStatus();
  }
  if (columns.size() == table.names().size()) {
    table.SetNames({columns.begin(), columns.end()});
  } else if (!table.has_names()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it has ", table.names().size(),
        " columns, but its .paramnames file calls for ", columns.size(),
        ": the weight, the log-likelihood and the parameters"));
  }
  return absl::OkStatus();
}

// Whether the first column holds small counts that repeat, and the second none.
bool MayLackParamnames(const Table& table) {
  constexpr size_t kRowsToInspect = 100;
  if (table.has_names() || table.names().size() < 3 ||
      table.rows() < kRowsToInspect) {
    return false;
  }
  size_t ones = 0;
  bool any_fraction = false;
  for (size_t row = 0; row < kRowsToInspect; ++row) {
    const double first = ParseCell(table.Cell(row, 0)).value_or(0);
    const double second = ParseCell(table.Cell(row, 1)).value_or(0);
    if (first < 1 || first != std::floor(first)) return false;
    ones += first == 1 ? 1 : 0;
    any_fraction = any_fraction || second != std::floor(second);
  }
  return any_fraction && ones > 1;
}

absl::StatusOr<SelectedDraws> ReadPart(const Table& table,
                                       const TablePart& part,
                                       const DrawsOptions& options) {
  if (!StanRun(table, part).method().empty()) {
    return ReadWideTable(table, part, options);
  }
  std::vector<std::string> notes;
  LOCALMASS_ASSIGN_OR_RETURN(const std::optional<PivotedTable> pivoted,
                             PivotIfLong(table, part, notes));
  if (!pivoted) return ReadWideTable(table, part, options);
  LOCALMASS_ASSIGN_OR_RETURN(SelectedDraws sample,
                             ReadWideTable(*pivoted, options));
  sample.notes.insert(sample.notes.begin(), notes.begin(), notes.end());
  return sample;
}

absl::StatusOr<SelectedDraws> ReadParts(const Table& table,
                                        absl::Span<const TablePart> parts,
                                        const DrawsOptions& options) {
  if (parts.size() == 1) return ReadPart(table, parts[0], options);
  SelectedDraws all;
  std::vector<NotesOfPart> notes;
  for (const TablePart& part : parts) {
    const std::string name = absl::StrCat("joined file ", notes.size() + 1);
    absl::StatusOr<SelectedDraws> sample = ReadPart(table, part, options);
    if (!sample.ok()) return At(name, sample.status());
    notes.push_back({name, std::move(sample->notes)});
    if (notes.size() == 1) {
      all = *std::move(sample);
    } else {
      LOCALMASS_RETURN_IF_ERROR(At(name + " is no chain of the first one's run",
                                   AppendChains(*sample, all)));
    }
  }
  all.notes = MergeNotes(notes, "each joined file");
  all.notes.insert(
      all.notes.begin(),
      absl::StrCat("It is ", parts.size(),
                   " files joined together, which are read as chains."));
  return all;
}

}  // namespace

absl::StatusOr<SelectedDraws> ParseCsvDraws(
    absl::string_view text, const DrawsOptions& options,
    absl::Span<const std::string> getdist_columns) {
  LOCALMASS_ASSIGN_OR_RETURN(Table table, Table::Parse(text));
  LOCALMASS_RETURN_IF_ERROR(UseGetDistColumns(getdist_columns, table));
  std::vector<TablePart> parts = SplitJoinedFiles(table);
  parts.back().ends_within_a_line =
      !absl::EndsWith(text, "\n") && !absl::EndsWith(text, "\r");
  LOCALMASS_ASSIGN_OR_RETURN(SelectedDraws sample,
                             ReadParts(table, parts, options));
  std::vector<std::string> notes = table.Notes();
  if (options.weights.kind == WeightsOption::Kind::kAutomatic &&
      MayLackParamnames(table)) {
    notes.emplace_back(
        "Took the first column for a parameter. If this is a GetDist chain, "
        "put "
        "its .paramnames file beside it, or add #weights=[0] to its name.");
  }
  sample.notes.insert(sample.notes.begin(), notes.begin(), notes.end());
  return sample;
}

}  // namespace localmass::io
