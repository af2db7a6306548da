#include "client/io/curve.h"

#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/io/message_file.h"
#include "client/io/table.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

constexpr int kFewestDrawsInBall = 10;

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
        "log_mass, separated by commas, semicolons, tabs or spaces");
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

// The count behind each mass, if the masses are all small multiples of one
// draw's share. Exact masses are not, unless they are a few round numbers.
std::optional<std::vector<double>> InferCounts(const v1::MassCurve& curve) {
  constexpr size_t kFewestDistinctMasses = 3;
  constexpr double kFewestDraws = 200;
  // Beyond this count, six digits cannot show that it is a whole number.
  constexpr double kMostCheckedCount = 10000;
  std::set<double> masses;
  for (const double log_mass : curve.log_masses()) {
    if (log_mass > -700 && log_mass < 0) masses.insert(std::exp(log_mass));
  }
  for (int least = 1; least < kFewestDrawsInBall && !masses.empty(); ++least) {
    const double draws = least / *masses.begin();
    if (draws < kFewestDraws) continue;
    size_t checked = 0;
    size_t not_round = 0;
    const bool are_whole = absl::c_all_of(masses, [&](double mass) {
      const double count = mass * draws;
      if (count > kMostCheckedCount) return true;
      ++checked;
      not_round += count > 10 && std::lround(count) % 5 != 0 ? 1 : 0;
      return std::abs(count - std::round(count)) < 1e-5 * count;
    });
    if (!are_whole || checked < kFewestDistinctMasses || not_round == 0)
      continue;
    std::vector<double> counts;
    for (const double log_mass : curve.log_masses()) {
      counts.push_back(std::round(std::exp(log_mass) * draws));
    }
    return counts;
  }
  return std::nullopt;
}

// How many draws each ball holds, if the masses are counted from draws. NaN
// where that is not known.
absl::StatusOr<std::optional<std::vector<double>>> FindCounts(
    const Table& table, const v1::MassCurve& curve) {
  std::vector<size_t> rows(table.rows());
  absl::c_iota(rows, 0);
  for (const char* name : {"draws_inside", "log_mass_upper", "mass_upper"}) {
    const std::vector<size_t> columns = ColumnsNamed(table, name);
    if (columns.empty()) continue;
    auto values = table.Numbers(rows, {columns[0]}, Table::Missing::kNan);
    if (!values.ok()) return values.status();
    if (absl::StartsWith(name, "draws")) return *std::move(values);
    // A ball that is known to be empty has no more than that for a bound.
    const double empty = absl::StartsWith(name, "log")
                             ? -std::numeric_limits<double>::infinity()
                             : 0;
    for (const size_t row : rows) {
      if (std::isinf(curve.log_masses(static_cast<int>(row))) &&
          (*values)[row] == empty) {
        return std::nullopt;
      }
    }
    if (auto counts = InferCounts(curve)) return counts;
    for (const size_t row : rows) {
      (*values)[row] =
          std::isinf(curve.log_masses(static_cast<int>(row))) ? 0 : NAN;
    }
    return *std::move(values);
  }
  // Without a count or a bound, only an empty ball is reason to look.
  if (absl::c_none_of(curve.log_masses(),
                      [](double each) { return std::isinf(each); })) {
    return std::nullopt;
  }
  return InferCounts(curve);
}

// An empty ball would pass for a hole, and a few balls that hold the same draw
// for an atom.
absl::Status LeaveOutSparseBalls(absl::Span<const double> counts,
                                 v1::MassCurve& curve,
                                 std::vector<std::string>& notes) {
  v1::MassCurve kept;
  for (int i = 0; i < curve.log_radii_size(); ++i) {
    if (counts[i] < kFewestDrawsInBall) continue;
    kept.add_log_radii(curve.log_radii(i));
    kept.add_log_masses(curve.log_masses(i));
  }
  const int left_out = curve.log_radii_size() - kept.log_radii_size();
  if (left_out == 0) return absl::OkStatus();
  if (kept.log_radii().empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("its masses are shares of draws, and no ball holds ",
                     kFewestDrawsInBall, " draws; use larger radii"));
  }
  notes.push_back(absl::StrCat("The masses are shares of draws. Left out the ",
                               left_out,
                               " balls that too few draws reached to tell "
                               "their mass; localmass index on "
                               "the draws themselves says more."));
  curve = std::move(kept);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::MassCurve> ParseCurveTable(absl::string_view text,
                                              std::vector<std::string>& notes) {
  const absl::StatusOr<Table> table = Table::Parse(text);
  if (!table.ok()) return table.status();
  const auto log_radii = Logarithms(*table, "radius");
  if (!log_radii.ok()) return log_radii.status();
  const auto log_masses = Logarithms(*table, "mass");
  if (!log_masses.ok()) return log_masses.status();

  v1::MassCurve curve;
  curve.mutable_log_radii()->Add(log_radii->begin(), log_radii->end());
  curve.mutable_log_masses()->Add(log_masses->begin(), log_masses->end());
  const auto counts = FindCounts(*table, curve);
  if (!counts.ok()) return counts.status();
  if (const std::optional<std::vector<double>>& known = *counts) {
    absl::Status status = LeaveOutSparseBalls(*known, curve, notes);
    if (!status.ok()) return status;
  } else if (absl::c_linear_search(*log_masses, -INFINITY)) {
    notes.emplace_back(
        "A mass of 0 is taken as exact. If it only means that no draw reached "
        "the ball, add a column draws_inside.");
  }
  return curve;
}

absl::StatusOr<v1::MassCurve> ReadCurve(const std::string& path,
                                        std::vector<std::string>& notes) {
  if (IsMessageFile(path)) {
    v1::MassCurve curve;
    absl::Status status = ReadMessageFile(path, curve);
    if (!status.ok()) return status;
    return curve;
  }
  const absl::StatusOr<std::string> text = ReadTextFile(path);
  if (!text.ok()) return At(path, text.status());
  absl::StatusOr<v1::MassCurve> curve = ParseCurveTable(*text, notes);
  if (!curve.ok()) return At(path, curve.status());
  return curve;
}

}  // namespace localmass::io
