#include "client/io/model/data_table.h"

#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/io/cell.h"
#include "client/io/table_column.h"
#include "client/io/text.h"

namespace localmass::io {

absl::StatusOr<DataTable> DataTable::Parse(absl::string_view text) {
  absl::StatusOr<Table> table = Table::Parse(text);
  if (!table.ok()) return table.status();
  if (table->rows() == 0)
    return absl::InvalidArgumentError("it holds no rows of data");
  if (!table->has_names()) {
    return absl::InvalidArgumentError(
        "it needs a header that names the columns, and in which no name is a "
        "number");
  }
  DataTable data;
  data.table_ = *std::move(table);
  data.notes_ = data.table_.Notes();
  // A row whose first cell starts with "# " reads as a comment.
  const auto comments = absl::c_count_if(
      data.table_.Comments(),
      [](const CsvRows::Comment& comment) { return comment.rows_before > 0; });
  if (comments > 0) {
    data.notes_.push_back(absl::StrCat(
        "Lines that start with # passed over among the rows: ", comments, "."));
  }
  data.rows_.resize(data.table_.rows());
  std::iota(data.rows_.begin(), data.rows_.end(), 0);
  const TableColumn labels(data.table_, data.rows_, 0);
  absl::Status status;
  if (IsUnnamed(data.names()[0])) status = labels.CheckNumbering();
  status.Update(labels.CheckLastLabel());
  if (!status.ok()) return status;
  return data;
}

std::vector<std::string> DataTable::Split(
    absl::Span<const std::string> lists) const {
  std::vector<std::string> split;
  for (const std::string& list : lists) {
    if (absl::c_linear_search(names(), list)) {
      split.push_back(list);
      continue;
    }
    for (const absl::string_view name : absl::StrSplit(list, ','))
      split.emplace_back(absl::StripAsciiWhitespace(name));
  }
  return split;
}

absl::StatusOr<std::vector<std::string>> DataTable::Predictors(
    const std::string& response) {
  const absl::StatusOr<size_t> response_column = Find(response);
  if (!response_column.ok()) return response_column.status();
  std::vector<std::string> predictors;
  for (size_t i = 0; i < names().size(); ++i) {
    if (i == *response_column) continue;
    if (IsUnnamed(names()[i])) {
      notes_.push_back(
          absl::StrCat("Left out column ", i + 1, ", which has no name."));
      continue;
    }
    const bool counts = NumbersTheRows(i);
    if (counts || NamesEachRow(i)) {
      notes_.push_back(
          absl::StrCat("Left out the column ", names()[i], ", which ",
                       counts ? "counts the rows; --predictors can bring it in."
                              : "holds another text in every row."));
    } else {
      predictors.push_back(names()[i]);
    }
  }
  return predictors;
}

absl::StatusOr<std::vector<Coding>> DataTable::Code(
    absl::Span<const std::string> columns,
    absl::Span<const std::string> categorical) {
  std::vector<Coding> codings;
  for (const std::string& name : columns) {
    const absl::StatusOr<size_t> column = Find(name);
    if (!column.ok()) return column.status();
    const absl::StatusOr<bool> is_category =
        absl::c_linear_search(categorical, name) ? true
                                                 : HoldsCategories(*column);
    if (!is_category.ok()) return is_category.status();
    codings.push_back({name, *is_category});
  }
  for (const std::string& name : categorical) {
    if (absl::c_linear_search(columns, name)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("--categorical ", Quoted(name),
                     " is not among the model's columns: ", Listed(columns)));
  }

  const absl::StatusOr<std::vector<Field>> fields = Find(codings);
  if (!fields.ok()) return fields.status();
  std::vector<size_t> complete = rows_;
  std::erase_if(complete, [&](size_t row) {
    return FirstMissing(row, *fields) != nullptr;
  });
  if (complete.empty()) return NoCompleteRow(*fields);
  for (size_t i = 0; i < codings.size(); ++i) {
    if (!codings[i].is_category) continue;
    LevelCounts cells;
    for (const size_t row : complete)
      ++cells[table_.Cell(row, (*fields)[i].column)];
    auto levels = OrderLevels(
        cells, /*as_written=*/absl::c_linear_search(categorical, columns[i]));
    if (!levels.ok()) return At("column " + columns[i], levels.status());
    codings[i].levels = *std::move(levels);
    if (const auto lone = LoneLevels(cells); !lone.empty()) {
      notes_.push_back(absl::StrCat(
          "Levels of ", columns[i],
          " in just one row, perhaps misspelt: ", Listed(lone), "."));
    }
  }
  return codings;
}

absl::StatusOr<NumericColumns> DataTable::Read(absl::Span<const Coding> codings,
                                               bool drop_missing) {
  const absl::StatusOr<std::vector<Field>> fields = Find(codings);
  if (!fields.ok()) return fields.status();
  absl::StatusOr<std::vector<size_t>> rows =
      CompleteRows(*fields, drop_missing);
  if (!rows.ok()) return rows.status();
  const absl::StatusOr<std::vector<double>> numbers = Numbers(*rows, *fields);
  if (!numbers.ok()) return numbers.status();

  NumericColumns read = {.rows = *std::move(rows), .columns = codings.size()};
  auto number = numbers->begin();
  for (const size_t row : read.rows) {
    for (const auto& [coding, column] : *fields) {
      if (!coding->is_category) {
        read.values.push_back(*number++);
        if (std::isfinite(read.values.back())) continue;
        return absl::InvalidArgumentError(CellText(row, coding->column) +
                                          " is not finite");
      }
      const auto level = absl::c_find(coding->levels, table_.Cell(row, column));
      if (level == coding->levels.end()) {
        return absl::InvalidArgumentError(
            absl::StrCat(CellText(row, coding->column),
                         " is not among the levels that were fitted: ",
                         Listed(coding->levels)));
      }
      read.values.push_back(
          static_cast<double>(level - coding->levels.begin()));
    }
  }
  return read;
}

std::string DataTable::CellText(size_t row, const std::string& column) const {
  const size_t position = absl::c_find(names(), column) - names().begin();
  return absl::StrCat(table_.Place(row, position), ": ",
                      Quoted(table_.Cell(row, position)));
}

absl::StatusOr<size_t> DataTable::Find(const std::string& name) const {
  const auto count = absl::c_count(names(), name);
  if (count == 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "there is no column ", Quoted(name), " among ", Listed(names())));
  }
  if (count > 1) {
    return absl::InvalidArgumentError("more than one column is named " +
                                      Quoted(name));
  }
  absl::Status status = CheckUtf8(name);
  if (!status.ok()) return status;
  return absl::c_find(names(), name) - names().begin();
}

absl::StatusOr<std::vector<DataTable::Field>> DataTable::Find(
    absl::Span<const Coding> codings) const {
  std::vector<Field> fields;
  for (const Coding& coding : codings) {
    const absl::StatusOr<size_t> column = Find(coding.column);
    if (!column.ok()) return column.status();
    fields.push_back({&coding, *column});
  }
  return fields;
}

bool DataTable::NumbersTheRows(size_t column) const {
  const TableColumn cells(table_, rows_, column);
  const std::string& name = names()[column];
  if (NamesRows(name)) return cells.DistinctCells() == rows_.size();
  // In a table of x and y alone, x may well run from 1.
  if (column > 0 || names().size() <= 2) return false;
  // A predictor may be called X too, and is then seldom in order.
  return cells.CountsRows() || (MayNameRows(name) && cells.NumbersEachRow() &&
                                (name != "X" || cells.RisesThroughout()));
}

// One stray word or unit must not turn a column of numbers into categories.
absl::StatusOr<bool> DataTable::HoldsCategories(size_t column) const {
  std::optional<size_t> first_word;
  LevelCounts cells;
  for (const size_t row : rows_) {
    const absl::string_view cell = table_.Cell(row, column);
    if (table_.IsShort(row) || IsMissing(cell)) continue;
    if (ParseCell(cell).ok()) {
      if (!first_word) return false;
      return NotANumber(*first_word, column);
    }
    first_word = first_word.value_or(row);
    ++cells[cell];
  }
  if (first_word && AreMeasurements(cells))
    return NotANumber(*first_word, column);
  return first_word.has_value();
}

bool DataTable::NamesEachRow(size_t column) const {
  if (rows_.size() < 3 || !HoldsCategories(column).value_or(false))
    return false;
  std::set<absl::string_view> seen;
  return absl::c_all_of(rows_, [&](size_t row) {
    return seen.insert(table_.Cell(row, column)).second;
  });
}

const DataTable::Field* DataTable::FirstMissing(
    size_t row, absl::Span<const Field> fields) const {
  for (const Field& field : fields) {
    const absl::string_view cell = table_.Cell(row, field.column);
    // The cells of a short row may have shifted.
    if (table_.IsShort(row) ||
        (field.coding->is_category ? IsMissingLevel(cell) : IsMissing(cell))) {
      return &field;
    }
  }
  return nullptr;
}

std::string DataTable::MissingPlace(size_t row,
                                    absl::Span<const Field> fields) const {
  return table_.Place(row, table_.IsShort(row)
                               ? table_.CellCount(row)
                               : FirstMissing(row, fields)->column);
}

absl::Status DataTable::NoCompleteRow(absl::Span<const Field> fields) const {
  return absl::InvalidArgumentError(
      "every row has a missing value, the first at " + MissingPlace(0, fields));
}

absl::StatusOr<std::vector<size_t>> DataTable::CompleteRows(
    absl::Span<const Field> fields, bool drop_missing) {
  std::vector<size_t> complete;
  std::string first_place;
  for (const size_t row : rows_) {
    if (FirstMissing(row, fields) == nullptr) {
      complete.push_back(row);
    } else if (first_place.empty()) {
      first_place = MissingPlace(row, fields);
    }
  }
  if (first_place.empty()) return complete;
  if (complete.empty()) return NoCompleteRow(fields);
  if (!drop_missing) {
    return absl::InvalidArgumentError(
        first_place +
        ": the value is missing; --drop-missing leaves such rows out");
  }
  notes_.push_back(absl::StrCat(
      "Left out ", rows_.size() - complete.size(), " of ", rows_.size(),
      " rows for a missing value, the first at ", first_place, "."));
  return complete;
}

absl::Status DataTable::NotANumber(size_t row, size_t column) const {
  return absl::InvalidArgumentError(absl::StrCat(
      table_.Place(row, column), ": ",
      ParseCell(table_.Cell(row, column)).status().message(),
      "; correct it, or list the column in --categorical if it holds "
      "categories"));
}

// All at once, since one column may settle what the others' commas mean.
absl::StatusOr<std::vector<double>> DataTable::Numbers(
    absl::Span<const size_t> rows, absl::Span<const Field> fields) const {
  std::vector<size_t> columns;
  for (const auto& [coding, column] : fields) {
    if (!coding->is_category) columns.push_back(column);
  }
  auto numbers = table_.Numbers(rows, columns, Table::Missing::kRefuse);
  if (numbers.ok()) return numbers;
  for (const size_t row : rows) {
    for (const size_t column : columns) {
      if (!ParseCell(table_.Cell(row, column)).ok())
        return NotANumber(row, column);
    }
  }
  return numbers;
}

}  // namespace localmass::io
