#include "client/io/table.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/numbers.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

struct RowCollector {
  static void OnCell(void* bytes, size_t size, void* self) {
    const absl::string_view cell(static_cast<const char*>(bytes), size);
    static_cast<RowCollector*>(self)->row.cells.emplace_back(
        absl::StripAsciiWhitespace(cell));
  }
  static void OnRowEnd(int /*terminator*/, void* self) {
    auto& [rows, row] = *static_cast<RowCollector*>(self);
    // Spreadsheets pad rows with empty cells, and keep empty rows.
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) rows.push_back(row);
    row.cells.clear();
  }

  std::vector<Table::Row> rows;
  Table::Row row;
};

absl::StatusOr<std::vector<Table::Row>> SplitRows(absl::string_view text,
                                                  char separator) {
  csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  RowCollector collector;
  // A line at a time, because libcsv does not count lines.
  while (!text.empty()) {
    size_t size = std::min(text.find_first_of("\r\n"), text.size() - 1) + 1;
    if (text.substr(size - 1, 2) == "\r\n") ++size;
    ++collector.row.line;
    csv_parse(&parser, text.data(), size, RowCollector::OnCell,
              RowCollector::OnRowEnd, &collector);
    text.remove_prefix(size);
  }
  // A quote left open would swallow the rows after it.
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  const bool complete = csv_error(&parser) == CSV_SUCCESS &&
                        csv_fini(&parser, RowCollector::OnCell,
                                 RowCollector::OnRowEnd, &collector) == 0;
  csv_free(&parser);
  if (!complete) return absl::InvalidArgumentError("a quote is never closed");
  return std::move(collector.rows);
}

Table::Cells AsNames(Table::Cells cells) {
  for (std::string& cell : cells) {
    absl::AsciiStrToLower(&cell);
    std::replace(cell.begin(), cell.end(), ' ', '_');
  }
  return cells;
}

// Whether the comma in a number such as "-1,234" could be grouping thousands.
bool CouldGroupThousands(absl::string_view number) {
  absl::ConsumePrefix(&number, "-");
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(number, absl::MaxSplits(',', 1));
  return !parts.first.empty() && parts.first.size() <= 3 &&
         parts.first[0] != '0' && parts.second.size() == 3 &&
         std::all_of(parts.second.begin(), parts.second.end(),
                     absl::ascii_isdigit);
}

}  // namespace

absl::StatusOr<Table> Table::Parse(
    absl::string_view text, absl::FunctionRef<bool(const Cells&)> is_header) {
  absl::Status failure;
  for (const char separator : {',', ';', '\t'}) {
    absl::StatusOr<std::vector<Row>> rows = SplitRows(text, separator);
    if (!rows.ok()) {
      failure = rows.status();
      continue;
    }
    const auto header = std::find_if(
        rows->begin(), rows->end(),
        [&](const Row& row) { return is_header(AsNames(row.cells)); });
    if (header == rows->end()) continue;

    Table table;
    table.names_ = AsNames(header->cells);
    rows->erase(rows->begin(), header + 1);
    table.rows_ = *std::move(rows);
    for (const Row& row : table.rows_) {
      if (row.cells.size() <= table.names_.size()) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", row.line, " has ", row.cells.size(),
          " values, and the header only ", table.names_.size(), " names"));
    }
    return table;
  }
  failure.Update(absl::NotFoundError("no row is a header"));
  return failure;
}

absl::StatusOr<std::vector<double>> Table::Numbers(
    absl::string_view name) const {
  const auto matches = std::count(names_.begin(), names_.end(), name);
  if (matches != 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        matches, " columns are named ", name, "; there must be one"));
  }
  const size_t column =
      std::find(names_.begin(), names_.end(), name) - names_.begin();
  const auto place = [&](const Row& row) {
    return absl::StrCat("line ", row.line, ", column ", name);
  };

  std::vector<double> values;
  const Row* with_comma = nullptr;
  bool has_point = false;
  bool comma_is_decimal = false;
  for (const Row& row : rows_) {
    if (column >= row.cells.size() || row.cells[column].empty()) {
      return absl::InvalidArgumentError(place(row) + ": the value is missing");
    }
    const std::string& cell = row.cells[column];
    has_point |= absl::StrContains(cell, '.');
    if (absl::StrContains(cell, ',')) {
      if (with_comma == nullptr) with_comma = &row;
      comma_is_decimal |= !CouldGroupThousands(cell);
    }
    const absl::StatusOr<double> value =
        ParseNumber(absl::StrReplaceAll(cell, {{",", "."}, {"\u2212", "-"}}));
    // Parsed again as written, so that the message quotes the file.
    if (!value.ok()) return At(place(row), ParseNumber(cell).status());
    values.push_back(*value);
  }
  if (with_comma != nullptr && (has_point || !comma_is_decimal)) {
    return absl::InvalidArgumentError(absl::StrCat(
        place(*with_comma), ": the comma in ",
        Quoted(with_comma->cells[column]),
        " could mark decimals or thousands; save the table with decimal points "
        "and no thousands marks"));
  }
  return values;
}

}  // namespace localmass::io
