#include "client/io/table_layout.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/io/cell.h"
#include "client/io/csv_rows.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

constexpr size_t kRowsToInspect = 30;

bool IsNumber(absl::string_view cell) { return ParseCell(cell).ok(); }
bool IsWord(absl::string_view cell) {
  return !IsMissing(cell) && !IsNumber(cell);
}

bool Holds(const CsvRows& rows, size_t row, bool (*test)(absl::string_view)) {
  for (size_t column = 0; column < rows.CellCount(row); ++column) {
    if (test(rows.Cell(row, column))) return true;
  }
  return false;
}

bool IsAllWords(const CsvRows& rows, size_t row) {
  return !Holds(rows, row, IsNumber) && Holds(rows, row, IsWord);
}

// How many rows a separator splits: with a number among the cells, and in all.
std::pair<int, int> SplitRows(const CsvRows& rows) {
  std::pair<int, int> count;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows.CellCount(row) < 2) continue;
    count.first += Holds(rows, row, IsNumber);
    ++count.second;
  }
  return count;
}

// Whether the row above could as well be the header.
bool HasRivalAbove(const CsvRows& rows, size_t row) {
  return row > 0 && rows.Line(row - 1) + 1 == rows.Line(row) &&
         IsAllWords(rows, row - 1) && rows.Width(row - 1) >= rows.Width(row);
}

// Among categories, a row whose numbers are all missing is all words too.
size_t AboveIncompleteRows(const CsvRows& rows, size_t header) {
  const size_t values = header + 1;
  const auto lacks_numbers = [&](size_t row) {
    for (size_t column = 0; column < rows.Width(values); ++column) {
      if (IsNumber(rows.Cell(values, column)) && IsWord(rows.Cell(row, column)))
        return false;
    }
    return true;
  };
  while (HasRivalAbove(rows, header) && lacks_numbers(header)) --header;
  return header;
}

// The widest row of words that stands directly above values.
std::optional<size_t> FindHeader(const CsvRows& rows) {
  std::optional<size_t> above_values;
  std::optional<size_t> widest;
  bool any_values = false;
  const auto offer = [&](std::optional<size_t>& best, size_t row) {
    if (!best || rows.Width(row) > rows.Width(*best)) best = row;
  };
  for (size_t row = 0; row < rows.size(); ++row) {
    if (IsAllWords(rows, row)) {
      offer(widest, row);
      continue;
    }
    any_values = true;
    if (row > 0 && IsAllWords(rows, row - 1)) offer(above_values, row - 1);
    if (!Holds(rows, row, IsWord)) break;  // No title goes on past this.
  }
  if (above_values) return AboveIncompleteRows(rows, *above_values);
  return any_values ? std::nullopt : widest;
}

// Whether the first row counts from 0, as pandas heads unnamed columns.
bool NumbersTheColumns(const CsvRows& rows) {
  const size_t skipped = rows.Cell(0, 0).empty() ? 1 : 0;
  for (size_t column = skipped; column < rows.Width(0); ++column) {
    if (rows.Cell(0, column) != absl::StrCat(column - skipped)) return false;
  }
  return true;
}

// Whether every row below `header` is one number if commas mark decimals.
bool IsOneColumn(absl::string_view text, std::optional<size_t> header) {
  const auto rows = CsvRows::Split(text, ';', kRowsToInspect);
  if (!rows.ok()) return false;
  for (size_t row = header ? *header + 1 : 0; row < rows->size(); ++row) {
    if (rows->Width(row) > 1 || Holds(*rows, row, IsWord)) return false;
  }
  return true;
}

size_t NumbersIn(const CsvRows& rows, size_t row) {
  size_t numbers = 0;
  for (size_t column = 0; column < rows.CellCount(row); ++column) {
    numbers += IsNumber(rows.Cell(row, column)) ? 1 : 0;
  }
  return numbers;
}

// The last row with the most numbers: not a title, nor a line that was cut
// short.
size_t TypicalRow(const CsvRows& rows) {
  constexpr size_t kRowsToCompare = 3;
  size_t best = rows.size() - std::min(rows.size(), kRowsToCompare);
  for (size_t row = best + 1; row < rows.size(); ++row) {
    if (NumbersIn(rows, row) >= NumbersIn(rows, best)) best = row;
  }
  return best;
}

size_t NumbersInTypicalRow(const CsvRows& rows) {
  return rows.size() == 0 ? 0 : NumbersIn(rows, TypicalRow(rows));
}

// Whether the separator gives several columns, and a header to suit them.
bool MakesColumns(const CsvRows& rows) {
  if (rows.size() == 0) return false;
  const size_t row = TypicalRow(rows);
  if (rows.CellCount(row) < 2) return false;
  const std::optional<size_t> header = FindHeader(rows);
  if (!header) return !Holds(rows, row, IsWord);
  return rows.Width(*header) > 1 && rows.Width(*header) + 1 >= rows.Width(row);
}

// Whether spaces separate values, and do not merely follow commas.
bool SpacesSeparate(const CsvRows& rows) {
  return NumbersInTypicalRow(rows) > 0 && rows.Width(TypicalRow(rows)) > 1 &&
         !Holds(rows, TypicalRow(rows), [](absl::string_view cell) {
           return !cell.empty() && (absl::StrContains(",;", cell.front()) ||
                                    absl::StrContains(",;", cell.back()));
         });
}

bool CouldBeAName(absl::string_view word, char separator) {
  const absl::string_view start = word.substr(0, word.find('['));
  return IsWord(word) && word.back() != ':' && !absl::StrContains(start, '=') &&
         (separator == '\t' || !absl::StrContains(start, ' '));
}

// As in "made by emcee" or "MCMC samples".
bool IsWordOfASentence(absl::string_view word) {
  constexpr absl::string_view kWords[] = {
      "and", "by", "for",  "from",  "in",      "is",    "of",    "on",
      "the", "to", "with", "using", "samples", "draws", "output"};
  return absl::c_linear_search(kWords, absl::AsciiStrToLower(word));
}

std::vector<std::string> NamesIn(absl::string_view comment, size_t columns,
                                 char table_separator) {
  if (absl::StartsWithIgnoreCase(comment, "columns:")) {
    comment.remove_prefix(comment.find(':') + 1);
  }
  // Above commas, words with spaces between them are seldom a header.
  const bool may_have_spaces = absl::ascii_isspace(table_separator) ||
                               absl::StrContains(comment, "weight") ||
                               absl::StrContains(comment, "logwt");
  for (const char separator : {',', ';', '\t', CsvRows::kSpaces}) {
    const absl::StatusOr<CsvRows> row = CsvRows::Split(comment, separator);
    if (!row.ok() || row->size() != 1 || row->Width(0) != columns) continue;
    std::vector<std::string> names;
    for (size_t i = 0; i < columns; ++i) {
      if (CouldBeAName(row->Cell(0, i), columns > 1 ? separator : ',')) {
        names.emplace_back(row->Cell(0, i));
      }
    }
    if (names.size() == columns &&
        (separator != CsvRows::kSpaces ||
         (may_have_spaces && absl::c_none_of(names, IsWordOfASentence)))) {
      return names;
    }
  }
  return {};
}

}  // namespace

std::vector<std::string> FindHeaderInComments(
    const std::vector<CsvRows::Comment>& comments, size_t columns,
    char separator) {
  std::vector<absl::string_view> above;
  for (const CsvRows::Comment& comment : comments) {
    if (comment.rows_before > 0) break;
    if (!comment.text.empty()) above.push_back(comment.text);
  }
  if (above.empty()) return {};
  std::vector<std::string> names = NamesIn(above.back(), columns, separator);
  // Some programs put their settings below the header. One word there is
  // likelier a title.
  for (size_t i = 0; i < above.size() && names.empty() && columns > 1; ++i) {
    names = NamesIn(above[i], columns, separator);
  }
  return names;
}

absl::StatusOr<TableLayout> FindLayout(absl::string_view text) {
  TableLayout layout;
  absl::StatusOr<CsvRows> rows = CsvRows::Split(text, ',', kRowsToInspect);
  // These win a tie, in which the commas are decimal ones.
  for (const char separator : {';', '\t'}) {
    auto other = CsvRows::Split(text, separator, kRowsToInspect);
    if (!other.ok()) continue;
    const std::pair<int, int> split = SplitRows(*other);
    if (split.second > 0 && (!rows.ok() || split >= SplitRows(*rows))) {
      rows = std::move(other);
      layout.separator = separator;
    }
  }
  if (!rows.ok() || !MakesColumns(*rows)) {
    auto spaced = CsvRows::Split(text, CsvRows::kSpaces, kRowsToInspect);
    if (spaced.ok() && SpacesSeparate(*spaced) &&
        (!rows.ok() ||
         NumbersInTypicalRow(*spaced) >= NumbersInTypicalRow(*rows))) {
      rows = std::move(spaced);
      layout.separator = CsvRows::kSpaces;
    }
  }
  if (!rows.ok()) return rows.status();
  if (rows->size() == 0) return layout;

  layout.header = FindHeader(*rows);
  if (!layout.header && NumbersTheColumns(*rows)) {
    if (!rows->Cell(0, 0).empty() &&
        (rows->size() == 1 || Holds(*rows, 1, IsCount))) {
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", rows->Line(0),
          " could be column numbers or values; put a header of names first"));
    }
    layout.header = 0;
  }

  if (layout.separator == ',') {
    const size_t width = rows->Width(layout.header.value_or(0));
    if (layout.header && width == 1 && IsOneColumn(text, layout.header)) {
      layout.separator = ';';
    } else if (!layout.header && width == 2 && IsOneColumn(text, {})) {
      return absl::InvalidArgumentError(
          "its commas could mark decimals or separate two columns; put a "
          "header of names first");
    }
  }

  if (const size_t header = layout.header.value_or(0);
      HasRivalAbove(*rows, header)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "lines ", rows->Line(header - 1), " and ", rows->Line(header),
        " could both be the header, since ", Quoted(rows->Cell(header, 0)),
        " is not a number; remove one, or leave an empty line below a title"));
  }
  return layout;
}

}  // namespace localmass::io
