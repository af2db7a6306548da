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
                                       const DrawsOptions& options,
                                       TableWork work) {
  if (!StanRun(table, part).method().empty()) {
    return ReadWideTable(table, part, options, work);
  }
  std::vector<std::string> notes;
  LOCALMASS_ASSIGN_OR_RETURN(const std::optional<PivotedTable> pivoted,
                             PivotIfLong(table, part, notes));
  if (!pivoted) return ReadWideTable(table, part, options, work);
  LOCALMASS_ASSIGN_OR_RETURN(SelectedDraws sample,
                             ReadWideTable(*pivoted, options, work));
  sample.notes.insert(sample.notes.begin(), notes.begin(), notes.end());
  return sample;
}

absl::StatusOr<SelectedDraws> ReadParts(const Table& table,
                                        absl::Span<const TablePart> parts,
                                        const DrawsOptions& options) {
  if (parts.size() == 1)
    return ReadPart(table, parts[0], options, TableWork::kRead);
  SelectedDraws all;
  std::vector<NotesOfPart> notes;
  for (const TablePart& part : parts) {
    const std::string name = absl::StrCat("joined file ", notes.size() + 1);
    absl::StatusOr<SelectedDraws> sample = ReadPart(
        table, part,
        OptionsForPart(options, notes.size(), parts.size(), all.Numbers()),
        TableWork::kRead);
    if (!sample.ok()) return At(name, sample.status());
    notes.push_back({name, std::move(sample->notes)});
    if (notes.size() == 1) {
      all = *std::move(sample);
    } else {
      LOCALMASS_RETURN_IF_ERROR(
          At(name + " cannot be a chain of the same run as the first file",
             AppendChains(*std::move(sample), all)));
    }
  }
  all.notes = MergeNotes(notes, "each joined file");
  all.notes.insert(
      all.notes.begin(),
      absl::StrCat("The file consists of ", parts.size(),
                   " files joined together, which are read as chains."));
  return all;
}

// How many numbers the start of a table gives. Faults are left to the reading
// of the whole.
int64_t CountSelected(const FileBytes& start, DrawsOptions options,
                      absl::Span<const std::string> getdist_columns) {
  NameHistory history = options.history ? *options.history : NameHistory();
  options.history = &history;
  options.max_numbers.reset();
  absl::StatusOr<Table> table = Table::ParseInPlace(start, nullptr);
  if (!table.ok() || !UseGetDistColumns(getdist_columns, *table).ok()) return 0;
  int64_t numbers = 0;
  for (const TablePart& part : SplitJoinedFiles(*table)) {
    const auto sizes = ReadPart(*table, part, options, TableWork::kCount);
    if (sizes.ok()) numbers += sizes->Numbers();
  }
  return numbers;
}

// Refuses a table whose first rows pass the limit. Their size says how many
// rows that would take, but only a count is proof.
absl::Status CheckLimitEarly(const FileBytes& file, const DrawsOptions& options,
                             absl::Span<const std::string> getdist_columns) {
  constexpr double kFirstBytes = 1 << 20;
  constexpr double kGrowthWithoutDraws = 8;
  constexpr double kMargin = 1.25;
  // A number takes at least a digit and a separator.
  if (!options.max_numbers || std::ssize(file) / 2 <= *options.max_numbers)
    return absl::OkStatus();
  const auto limit = static_cast<double>(*options.max_numbers);
  for (double bytes = kFirstBytes;
       bytes * kMargin < static_cast<double>(file.size());) {
    const size_t end =
        file.view().find_last_of("\r\n", static_cast<size_t>(bytes)) + 1;
    const int64_t numbers =
        CountSelected(file.Part(0, end), options, getdist_columns);
    LOCALMASS_RETURN_IF_ERROR(CheckLimit(numbers, options.max_numbers));
    bytes *= numbers == 0 ? kGrowthWithoutDraws
                          : kMargin * limit / static_cast<double>(numbers);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SelectedDraws> ParseCsvDraws(
    const FileBytes& file, const DrawsOptions& options,
    absl::Span<const std::string> getdist_columns) {
  // Of the time, to find the rows and cells.
  constexpr double kShareOfSplitting = 0.125;
  LOCALMASS_RETURN_IF_ERROR(CheckLimitEarly(file, options, getdist_columns));
  LOCALMASS_ASSIGN_OR_RETURN(
      Table table, Table::ParseInPlace(
                       file, StageOf(options.progress, 0, kShareOfSplitting)));
  const absl::string_view text = file.view();
  DrawsOptions for_values = options;
  for_values.progress = StageOf(options.progress, kShareOfSplitting, 1);
  LOCALMASS_RETURN_IF_ERROR(UseGetDistColumns(getdist_columns, table));
  std::vector<TablePart> parts = SplitJoinedFiles(table);
  parts.back().ends_within_a_line =
      !absl::EndsWith(text, "\n") && !absl::EndsWith(text, "\r");
  LOCALMASS_ASSIGN_OR_RETURN(SelectedDraws sample,
                             ReadParts(table, parts, for_values));
  std::vector<std::string> notes = table.Notes();
  if (options.weights.kind == WeightsOption::Kind::kAutomatic &&
      MayLackParamnames(table)) {
    notes.emplace_back(
        "Read the first column as a parameter. If this is a GetDist chain, "
        "put "
        "its .paramnames file beside it, or add #weights=[0] to its name.");
  }
  sample.notes.insert(sample.notes.begin(), notes.begin(), notes.end());
  return sample;
}

}  // namespace localmass::io
