#include "client/io/draws/rename.h"

#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/io/text.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

bool Covers(absl::string_view whole, absl::string_view name) {
  return name == whole || IsPartOf(name, whole);
}

bool Has(const std::vector<Variable>& variables, const std::string& name) {
  return absl::c_any_of(variables, [&](const Variable& variable) {
    return absl::c_linear_search(variable.labels, name) ||
           Covers(name, core::LabelOf(variable));
  });
}

// An element is joined to another by its label, so its array needs them.
void LabelArrayOf(const std::string& name, std::vector<Variable>& variables) {
  const std::optional<core::IndexedName> element = core::ParseIndexedName(name);
  for (Variable& variable : variables) {
    const int64_t size = Product(variable.shape);
    if (!element || element->array != variable.name || variable.shape.empty() ||
        !variable.labels.empty() || size > kMaxLabels) {
      continue;
    }
    for (int64_t i = 0; i < size; ++i) {
      variable.labels.push_back(core::NameAt(variable, i));
    }
  }
}

bool Apply(const Rename& rename, std::vector<Variable>& variables) {
  LabelArrayOf(rename.old_name, variables);
  LabelArrayOf(rename.new_name, variables);
  if (!Has(variables, rename.old_name) || Has(variables, rename.new_name)) {
    return false;
  }
  for (Variable& variable : variables) {
    if (variable.shape.empty() && core::LabelOf(variable) == rename.old_name) {
      // As a label, the new name finds the element of exactly that text.
      if (core::ParseIndexedName(rename.new_name)) {
        variable.labels = {rename.new_name};
      } else {
        variable = {rename.new_name};
      }
      continue;
    }
    for (std::string& label : variable.labels) label = Renamed(rename, label);
    variable.name = Renamed(rename, variable.name);
  }
  return true;
}

}  // namespace

absl::StatusOr<std::vector<Rename>> ParseRenames(absl::string_view list) {
  std::vector<Rename> renames;
  for (const absl::string_view entry : core::SplitNames(list)) {
    // A label may hold an = of its own, as in "theta[dose=5]".
    size_t mark = entry.find('=');
    while (mark != entry.npos &&
           absl::c_count(entry.substr(0, mark), '[') >
               absl::c_count(entry.substr(0, mark), ']')) {
      mark = entry.find('=', mark + 1);
    }
    if (mark == entry.npos || mark == 0 || mark + 1 == entry.size()) {
      return absl::InvalidArgumentError(Quoted(entry) + " is not OLD=NEW");
    }
    renames.push_back(
        {std::string(absl::StripAsciiWhitespace(entry.substr(0, mark))),
         std::string(absl::StripAsciiWhitespace(entry.substr(mark + 1)))});
  }
  return renames;
}

void ApplyRenames(const DrawsOptions& options,
                  std::vector<Variable>& variables) {
  for (const Rename& rename : options.renames) {
    if (Apply(rename, variables) && options.history != nullptr) {
      options.history->renamed.insert(rename.old_name);
    }
  }
}

std::string Renamed(const Rename& rename, absl::string_view name) {
  if (!Covers(rename.old_name, name)) return std::string(name);
  return absl::StrCat(rename.new_name, name.substr(rename.old_name.size()));
}

}  // namespace localmass::io
