#include "client/io/draws/coda.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/io/draws/wide_table.h"
#include "client/io/table.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

struct Entry {
  std::string name;
  size_t first_line = 0;  // From 1.
  size_t last_line = 0;
};

// Absent unless the entries' lines follow on from one another.
std::optional<std::vector<Entry>> ParseIndex(absl::string_view text) {
  const absl::StatusOr<CsvRows> rows = CsvRows::Split(text, CsvRows::kSpaces);
  if (!rows.ok() || rows->size() == 0) return std::nullopt;
  std::vector<Entry> entries;
  for (size_t row = 0; row < rows->size(); ++row) {
    Entry entry{std::string(rows->Cell(row, 0))};
    if (rows->Width(row) != 3 ||
        !absl::SimpleAtoi(rows->Cell(row, 1), &entry.first_line) ||
        !absl::SimpleAtoi(rows->Cell(row, 2), &entry.last_line) ||
        entry.first_line == 0 ||
        entry.first_line != (row == 0 ? 0 : entries.back().last_line) + 1 ||
        entry.last_line < entry.first_line) {
      return std::nullopt;
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

bool Exists(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent);
}

std::optional<std::string> ReadIndex(const std::string& path) {
  if (!Exists(path)) return std::nullopt;
  absl::StatusOr<std::string> text = ReadTextFile(path);
  if (!text.ok() || !ParseIndex(*text)) return std::nullopt;
  return *std::move(text);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> WithCodaChains(
    const std::vector<std::string>& paths) {
  std::vector<std::string> result;
  const auto add = [&](const std::string& path) {
    if (!absl::c_linear_search(result, path)) result.push_back(path);
  };
  for (const std::string& path : paths) {
    absl::string_view stem = path;
    // WinBUGS pairs codaIndex.txt with coda1.txt.
    const bool from_winbugs = absl::ConsumeSuffix(&stem, "Index.txt");
    if (!(from_winbugs || absl::ConsumeSuffix(&stem, "index.txt")) ||
        !ReadIndex(path)) {
      add(path);
      continue;
    }
    const auto chain = [&](int number) {
      return absl::StrCat(stem, from_winbugs ? "" : "chain", number, ".txt");
    };
    if (!Exists(chain(1))) {
      return absl::InvalidArgumentError(
          "it is a CODA index, but there is no chain " + chain(1));
    }
    for (int number = 1; Exists(chain(number)); ++number) add(chain(number));
  }
  return result;
}

absl::StatusOr<std::optional<std::string>> FindCodaIndex(
    const std::string& chain_path) {
  absl::string_view stem = chain_path;
  if (!absl::ConsumeSuffix(&stem, ".txt")) return std::nullopt;
  const size_t digits = stem.find_last_not_of("0123456789") + 1;
  if (digits == stem.size()) return std::nullopt;
  stem = stem.substr(0, digits);
  const bool from_jags = absl::ConsumeSuffix(&stem, "chain");
  const std::string path =
      absl::StrCat(stem, from_jags ? "index" : "Index", ".txt");
  std::optional<std::string> index = ReadIndex(path);
  if (!index && from_jags && absl::EndsWithIgnoreCase(stem, "coda")) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it is a CODA chain, but its index ", path,
        Exists(path) ? " does not list names with their first and last lines"
                     : " is not there"));
  }
  return index;
}

absl::StatusOr<SelectedDraws> ParseCodaDraws(absl::string_view index,
                                             absl::string_view chain,
                                             const DrawsOptions& options) {
  const std::optional<std::vector<Entry>> entries = ParseIndex(index);
  if (!entries) return absl::InvalidArgumentError("its CODA index is damaged");
  LOCALMASS_ASSIGN_OR_RETURN(const Table table, Table::Parse(chain));
  if (table.names().size() != 2 || table.rows() != entries->back().last_line) {
    return absl::InvalidArgumentError(absl::StrCat(
        "its CODA index calls for ", entries->back().last_line,
        " lines of an iteration and a value, but it has ", table.rows(),
        " lines of ", table.names().size(), " columns"));
  }
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<double> iterations,
                             table.Numbers(0));
  // Monitors may start at different iterations, or be thinned differently.
  std::map<double, size_t> row_of_iteration;
  for (size_t row = 0; row < table.rows(); ++row) {
    row_of_iteration.emplace(iterations[row], row);
  }
  std::vector<std::string> names = {".iteration"};
  for (const Entry& entry : *entries) {
    names.push_back(entry.name);
    const auto first =
        iterations.begin() + static_cast<int64_t>(entry.first_line) - 1;
    const auto end = iterations.begin() + static_cast<int64_t>(entry.last_line);
    if (std::adjacent_find(first, end, std::greater_equal()) != end) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the iterations of ", Quoted(entry.name),
          " do not increase, so the CODA index belongs to another run"));
    }
  }
  // Monitors that share few iterations would make a vast table of gaps.
  constexpr int64_t kMostGaps = 100'000'000;
  if (Product({std::ssize(row_of_iteration), std::ssize(*entries)}) >
      std::ssize(iterations) + kMostGaps) {
    return absl::InvalidArgumentError(
        "its monitored variables share too few iterations to be read as draws");
  }
  const std::vector<std::pair<double, size_t>> draws(row_of_iteration.begin(),
                                                     row_of_iteration.end());
  std::vector<size_t> taken(entries->size());
  const auto source = [&](size_t draw, size_t column) -> Table::Source {
    const auto& [iteration, any_row] = draws[draw];
    if (column == 0) return {any_row, 0};
    const Entry& entry = (*entries)[column - 1];
    const size_t row = entry.first_line - 1 + taken[column - 1];
    if (row == entry.last_line || iterations[row] != iteration)
      return {any_row};
    ++taken[column - 1];
    return {row, 1};
  };
  return ReadWideTable(
      {.table = table.Rearranged(std::move(names), draws.size(), source),
       .names = NameSource::kAModels},
      options);
}

}  // namespace localmass::io
