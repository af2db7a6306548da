#include "client/io/draws/wide_table.h"

#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/io/cell.h"
#include "client/io/draws/bookkeeping.h"
#include "client/io/draws/columns.h"
#include "client/io/draws/select.h"
#include "client/io/draws/stan.h"
#include "client/io/table_column.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

using Dimensions = std::map<size_t, std::vector<std::string>>;

class WideTableReader {
 public:
  WideTableReader(const Table& table, const TablePart& part,
                  const DrawsOptions& options)
      : table_(table), run_(table, part), options_(options) {}

  absl::StatusOr<SelectedDraws> Read(NameSource names,
                                     const Dimensions& dimensions,
                                     TableWork work) && {
    sample_.stan_method = run_.method();
    sample_.kind = run_.Kind();
    sample_.significant_digits = run_.SignificantDigits();
    if (!run_.method().empty()) names = NameSource::kAModels;
    LOCALMASS_ASSIGN_OR_RETURN(rows_, run_.DrawRows(sample_.notes));
    LOCALMASS_ASSIGN_OR_RETURN(roles_, AssignRoles(table_, rows_, names));
    LOCALMASS_ASSIGN_OR_RETURN(sample_.chain_lengths,
                               SortIntoChains(table_, roles_, rows_));
    NoteTuringsDivergences();
    LOCALMASS_RETURN_IF_ERROR(MakeOffer(dimensions));
    // Others may add counters to Stan's columns, but seldom weights.
    if (absl::c_linear_search(table_.names(), "lp__"))
      names = NameSource::kAModels;
    LOCALMASS_ASSIGN_OR_RETURN(
        const std::optional<Weights> weights,
        FindWeights(names, options_, offer_, sample_.notes));
    LOCALMASS_RETURN_IF_ERROR(SelectColumns());
    if (work == TableWork::kCount) return std::move(sample_);
    const auto place = [&](int64_t draw, int64_t coordinate) {
      const size_t row = rows_[draw];
      if (table_.IsShort(row)) return table_.Place(row, table_.CellCount(row));
      return table_.Place(row, coordinate < sample_.values.columns()
                                   ? selected_columns_[coordinate]
                                   : weight_columns_.front());
    };
    DrawCollector collector(options_.drop_missing, place, sample_);
    LOCALMASS_RETURN_IF_ERROR(ReadValues(collector));
    if (weights) {
      weight_columns_ = columns_[weights->source];
      LOCALMASS_ASSIGN_OR_RETURN(std::vector<double> values,
                                 Numbers(weight_columns_));
      LOCALMASS_RETURN_IF_ERROR(
          SetWeights(*weights, std::move(values), place, sample_));
    } else if (options_.reweight) {
      LOCALMASS_RETURN_IF_ERROR(WeighByDensities());
    }
    LOCALMASS_RETURN_IF_ERROR(collector.Finish());
    return std::move(sample_);
  }

 private:
  absl::StatusOr<std::vector<double>> Numbers(
      absl::Span<const size_t> columns) const {
    return table_.Numbers(rows_, columns, Table::Missing::kNan);
  }

  std::vector<size_t> ParameterColumns() const {
    std::vector<size_t> columns;
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i] == ColumnRole::kParameter) columns.push_back(i);
    }
    return columns;
  }

  // pandas numbers the columns that have no names.
  bool NamesItsColumns() const {
    size_t number = 0;
    for (const std::string& name : table_.names()) {
      if (!IsUnnamed(name) && name != absl::StrCat(number++)) return true;
    }
    return false;
  }

  absl::Status MakeOffer(const Dimensions& dimensions) {
    std::vector<std::string> names = table_.names();
    if (!NamesItsColumns() && !NameByPosition(names)) {
      columns_ = {ParameterColumns()};
      offer_.variables = {{"", {std::ssize(columns_[0])}}};
      AddNotesOnRoles(std::vector<std::string>(names.size()));
      return absl::OkStatus();
    }
    if (!names.empty() && names[0].size() > 1) {
      names[0] = std::string(absl::StripPrefix(names[0], "#"));
    }
    LOCALMASS_ASSIGN_OR_RETURN(ColumnVariables grouped,
                               GroupColumns(names, ParameterColumns()));
    offer_.variables = std::move(grouped.variables);
    columns_ = std::move(grouped.columns);
    std::set<std::string> taken = {""};
    for (size_t i = 0; i < columns_.size(); ++i) {
      taken.insert(offer_.variables[i].name);
      const auto found = dimensions.find(columns_[i][0]);
      if (found != dimensions.end())
        offer_.variables[i].dimensions = found->second;
    }
    for (size_t i = 0; i < names.size(); ++i) {
      if (roles_[i] == ColumnRole::kParameter ||
          !taken.insert(names[i]).second) {
        continue;
      }
      offer_.bookkeeping.insert(offer_.variables.size());
      offer_.variables.push_back({names[i]});
      columns_.push_back({i});
    }
    AddNotesOnRoles(names);
    return absl::OkStatus();
  }

  // Columns without names are selected as [0], [1] and so on, which count all
  // but row names and words. If another one is left out, the rest keep their
  // numbers by taking them for names. Returns whether they did.
  bool NameByPosition(std::vector<std::string>& names) {
    if (table_.has_header()) {
      sample_.notes.emplace_back(
          "Read the first row as a header that numbers the columns.");
    }
    const bool counts_in_steps =
        !roles_.empty() && roles_[0] == ColumnRole::kRowName &&
        !(table_.has_header() && IsUnnamed(names[0])) &&
        !TableColumn(table_, rows_, 0).CountsRows();
    if (!counts_in_steps && options_.weights.name.empty()) return false;
    size_t number = 0;
    for (size_t i = 0; i < names.size(); ++i) {
      const bool is_counted =
          roles_[i] == ColumnRole::kParameter || (i == 0 && counts_in_steps);
      names[i] = is_counted ? absl::StrCat("[", number++, "]") : "";
    }
    return true;
  }

  void AddNotesOnRoles(const std::vector<std::string>& names) {
    if (!options_.select.empty()) return;
    for (std::string& note : NotesOnRoles(names, roles_)) {
      sample_.notes.push_back(std::move(note));
    }
  }

  void NoteTuringsDivergences() {
    const size_t column = absl::c_find(table_.names(), "numerical_error") -
                          table_.names().begin();
    if (column == roles_.size() || roles_[column] != ColumnRole::kDiagnostic)
      return;
    const auto divergent = absl::c_count_if(rows_, [&](size_t row) {
      const absl::string_view cell = table_.Cell(row, column);
      return cell == "true" || ParseCell(cell).value_or(0) != 0;
    });
    if (divergent > 0) {
      sample_.notes.push_back(DivergenceNote(divergent, std::ssize(rows_)));
    }
  }

  absl::Status SelectColumns() {
    LOCALMASS_ASSIGN_OR_RETURN(std::vector<Pick> picks,
                               Select(offer_, options_, sample_.notes));
    for (Pick& pick : picks) {
      for (const int64_t offset :
           pick.Offsets(offer_.variables[pick.source].shape)) {
        selected_columns_.push_back(columns_[pick.source][offset]);
      }
      sample_.variables.push_back(std::move(pick.variable));
    }
    sample_.values = DrawStore(std::ssize(selected_columns_));
    return CheckLimit(Product({std::ssize(rows_), sample_.values.columns()}),
                      options_.max_numbers);
  }

  absl::Status ReadValues(DrawCollector& collector) {
    return table_.NumbersInBands(
        rows_, selected_columns_, Table::Missing::kNan,
        DrawStore::RowsInBand(sample_.values.columns()),
        [&](std::vector<double> band) {
          LOCALMASS_RETURN_IF_ERROR(collector.Add(std::move(band)));
          if (options_.progress)
            options_.progress(sample_.values.rows(), std::ssize(rows_));
          return absl::OkStatus();
        });
  }

  absl::Status WeighByDensities() {
    LOCALMASS_ASSIGN_OR_RETURN(weight_columns_, run_.DensityColumns());
    LOCALMASS_ASSIGN_OR_RETURN(const std::vector<double> densities,
                               Numbers(weight_columns_));
    LOCALMASS_RETURN_IF_ERROR(
        run_.CheckDigitsOfDensities(densities, sample_.notes));
    for (size_t i = 0; i < rows_.size(); ++i) {
      sample_.log_weights.push_back(densities[2 * i] - densities[2 * i + 1]);
    }
    return absl::OkStatus();
  }

  const Table& table_;
  const StanRun run_;
  const DrawsOptions& options_;
  std::vector<size_t> rows_;
  std::vector<ColumnRole> roles_;
  Offer offer_;
  std::vector<std::vector<size_t>> columns_;  // Of each variable offered.
  std::vector<size_t> selected_columns_;
  std::vector<size_t> weight_columns_;
  SelectedDraws sample_;
};

}  // namespace

absl::StatusOr<SelectedDraws> ReadWideTable(const Table& table,
                                            const TablePart& part,
                                            const DrawsOptions& options,
                                            TableWork work) {
  return WideTableReader(table, part, options)
      .Read(NameSource::kAnyones, {}, work);
}

absl::StatusOr<SelectedDraws> ReadWideTable(const PivotedTable& pivoted,
                                            const DrawsOptions& options,
                                            TableWork work) {
  const TablePart whole{.rows = pivoted.table.rows()};
  return WideTableReader(pivoted.table, whole, options)
      .Read(pivoted.names, pivoted.dimensions, work);
}

}  // namespace localmass::io
