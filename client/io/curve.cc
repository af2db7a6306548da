#include "client/io/curve.h"

#include <cmath>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "client/io/message_file.h"
#include "client/io/table.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

bool Has(const Table::Cells& names, const std::string& name) {
  return absl::c_linear_search(names, name);
}

bool IsCurveHeader(const Table::Cells& names) {
  return (Has(names, "radius") || Has(names, "log_radius")) &&
         (Has(names, "mass") || Has(names, "log_mass"));
}

// Prefers the column of logarithms, since the plain one may have underflowed.
absl::StatusOr<std::vector<double>> Logarithms(const Table& table,
                                               const std::string& name) {
  if (Has(table.names(), "log_" + name)) return table.Numbers("log_" + name);
  absl::StatusOr<std::vector<double>> values = table.Numbers(name);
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
  const absl::StatusOr<Table> table = Table::Parse(text, IsCurveHeader);
  if (absl::IsNotFound(table.status())) {
    return absl::InvalidArgumentError(
        "it needs a header that names radius or log_radius, and mass or "
        "log_mass, separated by commas, semicolons or tabs");
  }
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
    const absl::Status status = ReadMessageFile(path, curve);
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
