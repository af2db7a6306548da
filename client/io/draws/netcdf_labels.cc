#include "client/io/draws/netcdf_labels.h"

#include <netcdf.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <set>
#include <type_traits>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

using Keys = std::vector<std::string>;

std::string TextAttribute(int group, int id, const char* name) {
  nc_type type = NC_NAT;
  size_t length = 0;
  if (nc_inq_att(group, id, name, &type, &length) != NC_NOERR) return "";
  if (type == NC_CHAR) {
    std::string text(length, '\0');
    return nc_get_att_text(group, id, name, text.data()) == NC_NOERR ? text
                                                                     : "";
  }
  char* stored = nullptr;
  if (type != NC_STRING || length != 1 ||
      nc_get_att_string(group, id, name, &stored) != NC_NOERR) {
    return "";
  }
  std::string text(absl::NullSafeStringView(stored));
  nc_free_string(1, &stored);
  return text;
}

// The shortest text that reads back as the number, in Python's style.
template <typename Number>
std::string NumberText(Number number) {
  if constexpr (std::is_integral_v<Number>) {
    return absl::StrCat(number);
  } else {
    std::array<char, 64> text;
    const Number size = std::abs(number);
    const bool is_plain =
        size == 0 || (size >= static_cast<Number>(1e-4) && size < 1e16);
    return {text.data(), std::to_chars(text.begin(), text.end(), number,
                                       is_plain ? std::chars_format::fixed
                                                : std::chars_format::scientific)
                             .ptr};
  }
}

std::optional<absl::Duration> TickOf(absl::string_view unit) {
  const std::map<absl::string_view, absl::Duration> ticks = {
      {"days", absl::Hours(24)},
      {"hours", absl::Hours(1)},
      {"minutes", absl::Minutes(1)},
      {"seconds", absl::Seconds(1)},
      {"milliseconds", absl::Milliseconds(1)},
      {"microseconds", absl::Microseconds(1)},
      {"nanoseconds", absl::Nanoseconds(1)}};
  const auto found = ticks.find(unit);
  return found == ticks.end() ? std::nullopt : std::optional(found->second);
}

// xarray stores dates as "days since" the first, so the same date has another
// number in a file that is ordered differently.
struct CalendarUnits {
  static std::optional<CalendarUnits> Parse(absl::string_view units) {
    const std::pair<absl::string_view, absl::string_view> words =
        absl::StrSplit(units, absl::MaxSplits(" since ", 1));
    const std::optional<absl::Duration> tick = TickOf(words.first);
    const std::string start = absl::StrReplaceAll(words.second, {{"T", " "}});
    absl::Time origin;
    if (!tick ||
        !(absl::ParseTime("%Y-%m-%d %H:%M:%E*S", start, &origin, nullptr) ||
          absl::ParseTime("%Y-%m-%d", start, &origin, nullptr))) {
      return std::nullopt;
    }
    return CalendarUnits{origin, *tick};
  }

  template <typename Number>
  std::string Text(Number count) const {
    const std::string text = absl::FormatTime(
        "%Y-%m-%d %H:%M:%E*S", origin + count * tick, absl::UTCTimeZone());
    return std::string(absl::StripSuffix(text, " 00:00:00"));
  }

  absl::Time origin;
  absl::Duration tick;
};

template <typename Number>
std::optional<Keys> ReadNumbers(int group, int id, size_t count,
                                int (*get)(int, int, Number*)) {
  std::vector<Number> numbers(count);
  if (get(group, id, numbers.data()) != NC_NOERR) return std::nullopt;
  const std::string units = TextAttribute(group, id, "units");
  const std::string type = TextAttribute(group, id, "dtype");
  const std::optional<CalendarUnits> clock = CalendarUnits::Parse(units);
  const std::optional<absl::Duration> tick =
      absl::StartsWith(type, "timedelta") ? TickOf(units) : std::nullopt;
  Keys keys;
  for (const Number number : numbers) {
    if (clock) {
      keys.push_back(clock->Text(number));
    } else if (tick) {
      keys.push_back(NumberText(absl::ToDoubleSeconds(number * *tick)) + "s");
    } else if (type == "bool") {
      keys.emplace_back(number != 0 ? "True" : "False");
    } else {
      keys.push_back(NumberText(number));
    }
  }
  return keys;
}

std::optional<Keys> ReadStrings(int group, int id, size_t count) {
  std::vector<char*> stored(count);
  if (nc_get_var_string(group, id, stored.data()) != NC_NOERR) {
    return std::nullopt;
  }
  Keys keys;
  for (const char* key : stored)
    keys.emplace_back(absl::NullSafeStringView(key));
  nc_free_string(count, stored.data());
  return keys;
}

// Text of a fixed width, padded with NUL.
std::optional<Keys> ReadCharacters(int group, int id, size_t count,
                                   size_t width) {
  constexpr size_t kWidestLabel = 1024;
  constexpr size_t kMostCharacters = 100'000'000;
  if (width > kWidestLabel || count * width > kMostCharacters)
    return std::nullopt;
  std::string text(count * width, '\0');
  if (nc_get_var_text(group, id, text.data()) != NC_NOERR) return std::nullopt;
  Keys keys;
  for (size_t i = 0; i < count; ++i) {
    const absl::string_view key =
        absl::string_view(text).substr(i * width, width);
    keys.emplace_back(key.substr(0, key.find('\0')));
  }
  return keys;
}

std::optional<Keys> ReadKeys(int group, int id, size_t count) {
  nc_type type = NC_NAT;
  int rank = 0;
  if (nc_inq_var(group, id, nullptr, &type, &rank, nullptr, nullptr) !=
          NC_NOERR ||
      rank != (type == NC_CHAR ? 2 : 1)) {
    return std::nullopt;
  }
  std::array<int, 2> dimensions{};
  std::array<size_t, 2> extents{};
  if (nc_inq_vardimid(group, id, dimensions.data()) != NC_NOERR) {
    return std::nullopt;
  }
  for (int axis = 0; axis < rank; ++axis) {
    if (nc_inq_dimlen(group, dimensions[axis], &extents[axis]) != NC_NOERR) {
      return std::nullopt;
    }
  }
  if (extents[0] != count || type > NC_STRING) return std::nullopt;
  switch (type) {
    case NC_STRING:
      return ReadStrings(group, id, count);
    case NC_CHAR:
      return ReadCharacters(group, id, count, extents[1]);
    case NC_FLOAT:
      return ReadNumbers(group, id, count, nc_get_var_float);
    case NC_DOUBLE:
      return ReadNumbers(group, id, count, nc_get_var_double);
    default:
      return ReadNumbers(group, id, count, nc_get_var_longlong);
  }
}

// A dimension's coordinate, or else the only list of words along it, such as
// the counties of a dimension that is called group.
std::optional<int> FindLabelsOf(int group, const std::string& dimension) {
  int id = 0;
  if (nc_inq_varid(group, dimension.c_str(), &id) == NC_NOERR) return id;
  int wanted = 0;
  int count = 0;
  if (nc_inq_dimid(group, dimension.c_str(), &wanted) != NC_NOERR ||
      nc_inq_nvars(group, &count) != NC_NOERR) {
    return std::nullopt;
  }
  std::vector<int> found;
  for (id = 0; id < count; ++id) {
    nc_type type = NC_NAT;
    int rank = 0;
    int along = 0;
    if (nc_inq_var(group, id, nullptr, &type, &rank, nullptr, nullptr) ==
            NC_NOERR &&
        type == NC_STRING && rank == 1 &&
        nc_inq_vardimid(group, id, &along) == NC_NOERR && along == wanted) {
      found.push_back(id);
    }
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

bool ArePositions(const Keys& keys) {
  size_t position = 0;
  return absl::c_all_of(keys, [&](const std::string& key) {
    return key == absl::StrCat(position++);
  });
}

// Whether --select would take these keys for the position of another element.
bool SpellAnotherPosition(const Keys& keys, absl::Span<const int64_t> position,
                          absl::Span<const int64_t> shape) {
  bool is_own = true;
  for (size_t axis = 0; axis < keys.size(); ++axis) {
    const int64_t number = core::KeyNumber(keys[axis]).value_or(shape[axis]);
    if (number >= shape[axis]) return false;
    is_own = is_own && number == position[axis];
  }
  return !is_own;
}

}  // namespace

NetcdfLabels::Dimension& NetcdfLabels::Find(const std::string& name,
                                            int64_t extent) {
  // A parent group may have another dimension of the same name.
  const auto [entry, is_new] =
      dimensions_.try_emplace(absl::StrCat(extent, " ", name));
  Dimension& dimension = entry->second;
  if (!is_new || extent == 0) return dimension;
  const std::optional<int> id = FindLabelsOf(group_, name);
  if (!id) return dimension;
  std::optional<Keys> keys =
      extent <= kMaxLabels ? ReadKeys(group_, *id, extent) : std::nullopt;
  if (!keys) {
    dimension.problem = "cannot be read";
  } else if (std::set<absl::string_view>(keys->begin(), keys->end()).size() <
             keys->size()) {
    dimension.problem = "repeat";
  } else if (!ArePositions(*keys)) {
    dimension.keys = *std::move(keys);
  }
  return dimension;
}

bool NetcdfLabels::HasLabels(const Variable& variable) {
  for (size_t axis = 0; axis < variable.shape.size(); ++axis) {
    if (!Find(variable.dimensions[axis], variable.shape[axis]).keys.empty()) {
      return true;
    }
  }
  return false;
}

void NetcdfLabels::AddTo(Variable& variable) {
  const int64_t size = Product(variable.shape);
  if (size > kMaxLabels || !HasLabels(variable)) return;
  std::vector<const Keys*> axes;
  axes.reserve(variable.shape.size());
  for (size_t axis = 0; axis < variable.shape.size(); ++axis) {
    axes.push_back(&Find(variable.dimensions[axis], variable.shape[axis]).keys);
  }
  const auto keys_at = [&](const std::vector<int64_t>& position) {
    Keys keys;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      keys.push_back(axes[axis]->empty() ? absl::StrCat(position[axis])
                                         : (*axes[axis])[position[axis]]);
    }
    return keys;
  };
  bool quote_numbers = false;
  for (int64_t i = 0; i < size && !quote_numbers; ++i) {
    const std::vector<int64_t> position = core::IndicesAt(variable.shape, i);
    quote_numbers =
        SpellAnotherPosition(keys_at(position), position, variable.shape);
  }
  for (int64_t i = 0; i < size; ++i) {
    variable.labels.push_back(core::FormatIndexedName(
        variable.name, keys_at(core::IndicesAt(variable.shape, i)),
        quote_numbers));
  }
}

absl::Status NetcdfLabels::Check(const Variable& variable,
                                 std::vector<std::string>& notes) {
  if (Product(variable.shape) > kMaxLabels && HasLabels(variable)) {
    return absl::InvalidArgumentError(
        absl::StrCat(variable.name, " has more than the limit of ", kMaxLabels,
                     " labelled elements; --select other variables"));
  }
  for (size_t axis = 0; axis < variable.shape.size(); ++axis) {
    const std::string& name = variable.dimensions[axis];
    // Said once for a dimension.
    const std::string problem =
        std::exchange(Find(name, variable.shape[axis]).problem, "");
    if (problem.empty()) continue;
    notes.push_back(
        absl::StrCat("The labels of ", name, " ", problem,
                     ", so its elements are identified by position."));
  }
  return absl::OkStatus();
}

}  // namespace localmass::io
