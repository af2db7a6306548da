#include "client/io/curve.h"

#include <cmath>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/io/message_file.h"
#include "client/io/table.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

// The columns with this name, whatever its case and with spaces for
// underscores.
std::vector<size_t> ColumnsNamed(const Table& table, const std::string& name) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < table.names().size(); ++column) {
    if (absl::EqualsIgnoreCase(
            absl::StrReplaceAll(table.names()[column], {{" ", "_"}}), name)) {
      columns.push_back(column);
    }
  }
  return columns;
}

absl::StatusOr<std::vector<double>> Numbers(const Table& table,
                                            const std::string& name) {
  const std::vector<size_t> columns = ColumnsNamed(table, name);
  if (columns.empty()) {
    return absl::InvalidArgumentError(
        "it needs a header that names radius or log_radius, and mass or "
        "log_mass, separated by commas, semicolons or tabs");
  }
  if (columns.size() > 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        columns.size(), " columns are named ", name, "; there must be one"));
  }
  return table.Numbers(columns[0]);
}

// Prefers the column of logarithms, since the plain one may have underflowed.
absl::StatusOr<std::vector<double>> Logarithms(const Table& table,
                                               const std::string& name) {
  if (!ColumnsNamed(table, "log_" + name).empty()) {
    return Numbers(table, "log_" + name);
  }
  absl::StatusOr<std::vector<double>> values = Numbers(table, name);
  if (!values.ok()) return values;
  for (double& value : *values) {
    if (value < 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("column ", name, " holds ", value,
                       "; if these are logarithms, name it log_", name));
    }
    value = std::log(value);
  }
  return values;
}

}  // namespace

absl::StatusOr<v1::MassCurve> ParseCurveTable(absl::string_view text) {
  const absl::StatusOr<Table> table = Table::Parse(text);
  if (!table.ok()) return table.status();
  const auto log_radii = Logarithms(*table, "radius");
  if (!log_radii.ok()) return log_radii.status();
  const auto log_masses = Logarithms(*table, "mass");
  if (!log_masses.ok()) return log_masses.status();

  v1::MassCurve curve;
  curve.mutable_log_radii()->Add(log_radii->begin(), log_radii->end());
  curve.mutable_log_masses()->Add(log_masses->begin(), log_masses->end());
  return curve;
}

absl::StatusOr<v1::MassCurve> ReadCurve(const std::string& path) {
  if (IsMessageFile(path)) {
    v1::MassCurve curve;
    absl::Status status = ReadMessageFile(path, curve);
    if (!status.ok()) return status;
    return curve;
  }
  const absl::StatusOr<std::string> text = ReadTextFile(path);
  if (!text.ok()) return At(path, text.status());
  absl::StatusOr<v1::MassCurve> curve = ParseCurveTable(*text);
  if (!curve.ok()) return At(path, curve.status());
  return curve;
}

}  // namespace localmass::io
