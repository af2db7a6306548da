#include "client/io/draws/columns.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "client/io/text.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

// The columns that share a base name, by their indices: so in row-major order.
struct ColumnGroup {
  std::map<std::vector<int64_t>, size_t> columns;
  size_t members = 0;
  bool brackets = true;
};

// The shape of the array that a family fills, if it does.
std::optional<std::vector<int64_t>> FilledShape(const ColumnGroup& family) {
  if (family.columns.empty()) return std::nullopt;
  const std::vector<int64_t>& first = family.columns.begin()->first;
  // ArviZ counts from 0, in brackets; Stan and R count from 1.
  const int64_t origin = family.brackets && first[0] == 0 ? 0 : 1;
  std::vector<int64_t> shape(first.size());
  for (const auto& [index, column] : family.columns) {
    if (index.size() != shape.size()) return std::nullopt;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (index[axis] < origin) return std::nullopt;
      shape[axis] = std::max(shape[axis], index[axis] - origin + 1);
    }
  }
  if (family.members != family.columns.size() ||
      std::cmp_not_equal(Product(shape), family.members)) {
    return std::nullopt;
  }
  return shape;
}

absl::Status CheckName(absl::string_view name, size_t column) {
  if (name.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("column ", column + 1, " has values but no name"));
  }
  if (absl::c_count(name, '[') > absl::c_count(name, ']')) {
    return absl::InvalidArgumentError(
        absl::StrCat("the name ", Quoted(name),
                     " seems to be cut at a separator inside its brackets; put "
                     "such names in quotes"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ColumnVariables> GroupColumns(
    absl::Span<const std::string> names, absl::Span<const size_t> columns) {
  std::set<absl::string_view> taken;
  std::map<absl::string_view, ColumnGroup> families;
  std::vector<bool> is_element(names.size());
  for (const size_t column : columns) {
    absl::Status status = CheckName(names[column], column);
    if (!status.ok()) return status;
    if (!taken.insert(names[column]).second) {
      return absl::InvalidArgumentError("more than one column is named " +
                                        Quoted(names[column]));
    }
    const auto name = core::ParseIndexedName(names[column]);
    if (!name || name->array.empty()) continue;
    is_element[column] = true;
    ColumnGroup& family = families[name->array];
    if (auto indices = name->Numbers(); indices && !name->quoted) {
      family.columns.emplace(*std::move(indices), column);
      ++family.members;
      family.brackets = family.brackets && !name->dotted;
    }
  }

  // Each variable takes the place of its first element.
  std::map<size_t, std::pair<Variable, std::vector<size_t>>> in_order;
  std::vector<bool> in_array(names.size());
  for (const auto& [base, family] : families) {
    std::optional<std::vector<int64_t>> shape = FilledShape(family);
    if (!shape || taken.contains(base)) continue;
    auto& [variable, elements] = in_order[family.columns.begin()->second];
    variable = {std::string(base), *std::move(shape)};
    for (const auto& [index, column] : family.columns) {
      elements.push_back(column);
      variable.labels.push_back(names[column]);
      in_array[column] = true;
    }
  }
  for (const size_t column : columns) {
    if (in_array[column]) continue;
    Variable variable{names[column]};
    if (is_element[column]) variable.labels = {names[column]};
    in_order[column] = {std::move(variable), std::vector<size_t>{column}};
  }

  ColumnVariables grouped;
  for (auto& [column, each] : in_order) {
    grouped.variables.push_back(std::move(each.first));
    grouped.columns.push_back(std::move(each.second));
  }
  return grouped;
}

}  // namespace localmass::io
