// A table is long if its draws' numbers repeat, and some columns tell the rows
// of a draw apart. Such an index column is known by holding the same values in
// every draw, which no sampled quantity does. Each combination of index values
// is a slot, and each other column gives a variable over the indices that it
// depends on: xarray repeats a scalar in every row of its draw.

#include "client/io/draws/long_table.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/io/cell.h"
#include "client/io/draws/bookkeeping.h"
#include "client/io/table_column.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

constexpr size_t kNoRow = SIZE_MAX;
// A grid that is emptier than this is no table of draws.
constexpr size_t kMostSlotsPerRow = 4;

// Items sorted into groups, which are numbered as they first occur.
struct Grouping {
  explicit Grouping(size_t items) : group_of(items), first_items(1) {}

  // Splits each group by `key(item)`.
  template <typename Key>
  Grouping SplitBy(const Key& key) const {
    Grouping split(group_of.size());
    split.first_items.clear();
    absl::flat_hash_map<std::pair<size_t, decltype(key(0))>, size_t> groups;
    for (size_t item = 0; item < group_of.size(); ++item) {
      const auto [entry, is_new] =
          groups.try_emplace({group_of[item], key(item)}, groups.size());
      if (is_new) split.first_items.push_back(item);
      split.group_of[item] = entry->second;
    }
    return split;
  }

  size_t size() const { return first_items.size(); }

  std::vector<size_t> group_of;
  std::vector<size_t> first_items;
};

bool IsNamed(absl::string_view column,
             std::initializer_list<absl::string_view> names) {
  return absl::c_linear_search(
      names, absl::AsciiStrToLower(absl::StripPrefix(column, ".")));
}

class Pivot {
 public:
  Pivot(const Table& table, const TablePart& part)
      : table_(table),
        names_(table.names()),
        roles_(RolesByName(names_, NameSource::kAnyones)),
        rows_(part.rows),
        draws_(part.rows),
        slots_(part.rows) {
    std::iota(rows_.begin(), rows_.end(), part.first_row);
  }

  absl::StatusOr<std::optional<PivotedTable>> Run(
      std::vector<std::string>& notes) {
    FindNamesAndValues();
    if (!FindDraws()) return std::nullopt;
    FindIndices();
    if (counts_occurrences_ && others_.size() > id_columns_ + 1) {
      // Without the draws' numbers, an index cannot be told from a variable.
      if (slots_.size() == 1) return std::nullopt;
      return absl::InvalidArgumentError(
          "it looks like a long table, but no column numbers its draws; rename "
          "the column of draw numbers to draw");
    }
    if (indices_.empty() || OnlyChainsDiffer()) return std::nullopt;
    LOCALMASS_RETURN_IF_ERROR(FillGrid());
    std::vector<std::string> indices;
    indices.reserve(indices_.size());
    for (const size_t column : indices_) indices.push_back(names_[column]);
    notes.push_back(absl::StrCat(
        "Read as a long table of ", draws_.size(),
        " draws. The rows of one draw are indexed by ", Listed(indices),
        name_column_
            ? "."
            : ". If such a column identifies the chain, rename it to chain."));
    if (!descriptions_.empty()) {
      notes.push_back(
          absl::StrCat("Left out the columns that are the same in every draw: ",
                       Listed(descriptions_), "."));
    }
    return MakeTable(notes);
  }

 private:
  // A column of the wide table, and the slot and column that it is taken from.
  struct WideColumn {
    std::string name;
    std::optional<size_t> slot;  // Any row of the draw serves, if absent.
    size_t column = 0;
  };

  auto Cells(size_t column) const {
    return [this, column](size_t item) {
      return table_.Cell(rows_[item], column);
    };
  }

  void FindNamesAndValues() {
    for (size_t i = 0; i < names_.size(); ++i) {
      if (IsNamed(names_[i], {"value"})) value_column_ = i;
      if (!name_column_ && !ParseCell(Cells(i)(0)).ok() &&
          IsNamed(names_[i],
                  {"variable", "parameter", "param", "name", "term", "key"})) {
        name_column_ = i;
      }
    }
    if (!name_column_ || !value_column_) name_column_ = value_column_ = {};
  }

  // Returns whether a draw may have several rows.
  bool FindDraws() {
    const bool are_numbered =
        absl::c_linear_search(roles_, ColumnRole::kDrawNumber);
    if (!are_numbered && !name_column_) return false;
    if (!name_column_ && DrawNumbersRise()) return false;
    Grouping chains = draws_;
    for (size_t i = 0; i < names_.size(); ++i) {
      if (roles_[i] == ColumnRole::kChain) chains = chains.SplitBy(Cells(i));
    }
    draws_ = chains;
    for (size_t i = 0; i < names_.size(); ++i) {
      if (roles_[i] == ColumnRole::kDrawNumber)
        draws_ = draws_.SplitBy(Cells(i));
    }
    if (!name_column_) return draws_.size() < rows_.size();
    if (are_numbered && draws_.size() < rows_.size()) return true;
    // Otherwise a variable's rows are its draws, one after another.
    counts_occurrences_ = !are_numbered;
    const Grouping series = chains.SplitBy(Cells(*name_column_));
    std::vector<size_t> seen(series.size());
    draws_ = chains.SplitBy(
        [&](size_t item) { return seen[series.group_of[item]]++; });
    return true;
  }

  // A quick proof that a table is wide.
  bool DrawNumbersRise() const {
    for (size_t i = 0; i < names_.size(); ++i) {
      if (roles_[i] == ColumnRole::kDrawNumber &&
          TableColumn(table_, rows_, i).RisesThroughout()) {
        return true;
      }
    }
    return false;
  }

  // Whether it has several values in a draw, and the same ones in nearly all.
  bool IsLikeAnIndex(size_t column) const {
    std::vector<size_t> sums(draws_.size());
    for (size_t item = 0; item < rows_.size(); ++item) {
      sums[draws_.group_of[item]] +=
          absl::Hash<absl::string_view>()(Cells(column)(item));
    }
    const size_t draws = draws_.size();
    const size_t enough = std::max<size_t>(draws - (draws + 9) / 10, 2);
    absl::flat_hash_map<size_t, size_t> counts;
    return absl::c_any_of(
               sums, [&](size_t sum) { return ++counts[sum] >= enough; }) &&
           2 * draws_.SplitBy(Cells(column)).size() > 3 * draws;
  }

  bool SlotsTellRowsApart() const {
    return draws_.SplitBy([&](size_t item) { return slots_.group_of[item]; })
               .size() == rows_.size();
  }

  void FindIndices() {
    if (name_column_) {
      indices_.push_back(*name_column_);
      slots_ = slots_.SplitBy(Cells(*name_column_));
    }
    bool has_all_indices = SlotsTellRowsApart();
    for (size_t i = 0; i < names_.size(); ++i) {
      if (i == name_column_ || IsUnnamed(names_[i]) ||
          roles_[i] == ColumnRole::kRowName) {
        continue;
      }
      if (roles_[i] == ColumnRole::kChain ||
          roles_[i] == ColumnRole::kDrawNumber) {
        others_.push_back(i);
        ++id_columns_;
        continue;
      }
      if (i == 0 && TableColumn(table_, rows_, 0).RisesThroughout()) continue;
      if (i == value_column_ || !IsLikeAnIndex(i)) {
        others_.push_back(i);
        continue;
      }
      Grouping split = slots_.SplitBy(Cells(i));
      const bool tells_more = split.size() > slots_.size();
      if (tells_more && !has_all_indices) {
        indices_.push_back(i);
        slots_ = std::move(split);
        has_all_indices = SlotsTellRowsApart();
      } else if (tells_more) {
        others_.push_back(i);
      } else {
        descriptions_.push_back(names_[i]);
      }
    }
  }

  // Runs that were stacked are not the elements of an array.
  bool OnlyChainsDiffer() const {
    const std::string name = absl::AsciiStrToLower(names_[indices_[0]]);
    return !name_column_ && indices_.size() == 1 &&
           (absl::StrContains(name, "chain") ||
            IsNamed(name, {"run", "seed", "rep", "replicate", "replica", "file",
                           "source"}));
  }

  absl::Status FillGrid() {
    if (slots_.size() > kMostSlotsPerRow * rows_.size() / draws_.size()) {
      return absl::InvalidArgumentError(
          "it looks like a long table, but most draws lack most elements");
    }
    grid_.assign(draws_.size() * slots_.size(), kNoRow);
    for (size_t item = 0; item < rows_.size(); ++item) {
      const size_t row = rows_[item];
      if (table_.IsShort(row)) {
        return absl::InvalidArgumentError(
            table_.Place(row, table_.CellCount(row)) +
            ": the row is cut short");
      }
      size_t& entry =
          grid_[draws_.group_of[item] * slots_.size() + slots_.group_of[item]];
      if (entry != kNoRow) {
        return absl::InvalidArgumentError(absl::StrCat(
            table_.Place(row, indices_.back()),
            ": an earlier row has the same draw and the same element; a long "
            "table needs a column for the chain, and one for each index"));
      }
      entry = row;
    }
    return absl::OkStatus();
  }

  size_t RowAt(size_t draw, size_t slot) const {
    return grid_[draw * slots_.size() + slot];
  }

  Grouping SlotsBy(absl::Span<const size_t> indices) const {
    Grouping elements(slots_.size());
    for (const size_t index : indices) {
      elements = elements.SplitBy(
          [&](size_t slot) { return Cells(index)(slots_.first_items[slot]); });
    }
    return elements;
  }

  bool IsConstantWithin(const Grouping& elements, size_t column) const {
    for (size_t draw = 0; draw < draws_.size(); ++draw) {
      for (size_t slot = 0; slot < slots_.size(); ++slot) {
        const size_t row = RowAt(draw, slot);
        const size_t first =
            RowAt(draw, elements.first_items[elements.group_of[slot]]);
        if (row != kNoRow && first != kNoRow &&
            table_.Cell(row, column) != table_.Cell(first, column)) {
          return false;
        }
      }
    }
    return true;
  }

  std::vector<size_t> IndicesOf(size_t column) const {
    if (column == value_column_) return indices_;
    if (roles_[column] == ColumnRole::kChain ||
        roles_[column] == ColumnRole::kDrawNumber) {
      return {};
    }
    std::vector<size_t> needed = indices_;
    for (auto index = indices_.rbegin(); index != indices_.rend(); ++index) {
      std::vector<size_t> fewer = needed;
      std::erase(fewer, *index);
      if (IsConstantWithin(SlotsBy(fewer), column)) needed = std::move(fewer);
    }
    return needed;
  }

  // pandas writes whole numbers as 1.0 in a column that has gaps.
  std::string Key(size_t index, size_t slot) const {
    const absl::string_view cell = Cells(index)(slots_.first_items[slot]);
    const absl::string_view whole = absl::StripSuffix(cell, ".0");
    return std::string(IsCount(whole) ? whole : cell);
  }

  PivotedTable MakeTable(std::vector<std::string>& notes) const {
    PivotedTable wide;
    // tidybayes' users call their indices what they like; xarray's are the
    // array's own dimensions.
    const bool has_dimensions = absl::c_linear_search(names_, "draw");
    std::vector<WideColumn> columns;
    std::set<std::string> orders;
    // An index that a variable lacks is NA throughout. Once, NA is a label.
    std::set<std::pair<std::string, size_t>> used;
    for (size_t slot = 0; name_column_ && slot < slots_.size(); ++slot) {
      for (const size_t index : indices_) {
        if (!IsMissing(Key(index, slot)))
          used.emplace(Key(*name_column_, slot), index);
      }
    }
    for (const size_t column : others_) {
      const std::vector<size_t> indices = IndicesOf(column);
      if (indices.empty()) {
        columns.push_back({names_[column], std::nullopt, column});
        continue;
      }
      for (const size_t slot : SlotsBy(indices).first_items) {
        std::string name = names_[column];
        std::vector<std::string> keys;
        std::vector<std::string> dimensions;
        for (const size_t index : indices) {
          std::string key = Key(index, slot);
          if (column == value_column_ && index == name_column_) {
            name = std::move(key);
          } else if (!name_column_ ||
                     used.contains({Key(*name_column_, slot), index})) {
            keys.push_back(std::move(key));
            dimensions.push_back(names_[index]);
          }
        }
        if (keys.size() > 1) {
          orders.insert(core::FormatIndexedName(name, dimensions));
        }
        if (!keys.empty()) {
          name = core::FormatIndexedName(name, keys);
          if (has_dimensions && !core::ParseIndexedName(names_[column])) {
            wide.dimensions[columns.size()] = std::move(dimensions);
          }
        }
        columns.push_back({std::move(name), slot, column});
      }
    }
    // tidybayes and xarray put j first for "theta[j], B[i, j]", and B's own
    // order is lost.
    if (!orders.empty()) {
      notes.push_back(absl::StrCat(
          "Took indices in the order of their columns: ",
          Listed(std::vector(orders.begin(), orders.end())),
          ". If the model has another order, reorder the columns."));
    }
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const WideColumn& column : columns) names.push_back(column.name);
    wide.table = table_.Rearranged(
        std::move(names), draws_.size(), [&](size_t draw, size_t i) {
          const size_t any_row = rows_[draws_.first_items[draw]];
          const size_t row =
              columns[i].slot ? RowAt(draw, *columns[i].slot) : any_row;
          return row == kNoRow ? Table::Source{any_row}
                               : Table::Source{row, columns[i].column};
        });
    return wide;
  }

  const Table& table_;
  const std::vector<std::string>& names_;
  const std::vector<ColumnRole> roles_;
  std::vector<size_t> rows_;  // The groupings' items are places in this.
  Grouping draws_;
  Grouping slots_;
  std::optional<size_t> name_column_;  // Such as .variable, with .value.
  std::optional<size_t> value_column_;
  bool counts_occurrences_ = false;  // In place of the draws' numbers.
  size_t id_columns_ = 0;            // Those of the chain and the draw.
  std::vector<size_t> indices_;
  std::vector<size_t> others_;             // The columns that are kept.
  std::vector<std::string> descriptions_;  // They follow from the indices.
  std::vector<size_t> grid_;               // The row of each draw and slot.
};

}  // namespace

absl::StatusOr<std::optional<PivotedTable>> PivotIfLong(
    const Table& table, const TablePart& part,
    std::vector<std::string>& notes) {
  if (part.rows == 0) return std::nullopt;
  return Pivot(table, part).Run(notes);
}

}  // namespace localmass::io
