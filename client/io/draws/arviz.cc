#include "client/io/draws/arviz.h"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/draws/arrays.h"
#include "client/io/draws/select.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

using NameBuffer = std::array<char, NC_MAX_NAME + 1>;

absl::Status Failure(int code) {
  return absl::InvalidArgumentError(
      absl::StrCat("it cannot be read as netCDF (", nc_strerror(code), ")"));
}

struct StoredArray {
  int id = 0;
  std::string name;
  nc_type type = NC_NAT;
  std::vector<std::string> axes;
  std::vector<int64_t> shape;

  std::optional<size_t> Axis(absl::string_view axis) const {
    const auto found = absl::c_find(axes, axis);
    if (found == axes.end()) return std::nullopt;
    return found - axes.begin();
  }
  int64_t Extent(absl::string_view axis) const {
    const std::optional<size_t> position = Axis(axis);
    return position ? shape[*position] : 1;
  }
  // The axes with the chain and the draw first, where xarray may not have them.
  std::vector<size_t> Order() const {
    std::vector<size_t> order;
    for (const char* axis : {"chain", "draw"}) {
      if (const auto position = Axis(axis)) order.push_back(*position);
    }
    for (size_t i = 0; i < axes.size(); ++i) {
      if (!absl::c_linear_search(order, i)) order.push_back(i);
    }
    return order;
  }
  Variable AsVariable() const {
    Variable variable{name};
    for (size_t i = 0; i < axes.size(); ++i) {
      if (i != Axis("chain") && i != Axis("draw")) {
        variable.shape.push_back(shape[i]);
      }
    }
    return variable;
  }
};

absl::StatusOr<StoredArray> Describe(int group, int id) {
  StoredArray array{id};
  NameBuffer name{};
  int rank = 0;
  int code =
      nc_inq_var(group, id, name.data(), &array.type, &rank, nullptr, nullptr);
  if (code != NC_NOERR) return Failure(code);
  array.name = name.data();
  std::vector<int> dimensions(rank);
  code = nc_inq_vardimid(group, id, dimensions.data());
  if (code != NC_NOERR) return Failure(code);
  for (const int dimension : dimensions) {
    size_t extent = 0;
    code = nc_inq_dim(group, dimension, name.data(), &extent);
    if (code != NC_NOERR) return Failure(code);
    array.axes.emplace_back(name.data());
    array.shape.push_back(
        static_cast<int64_t>(std::min<size_t>(extent, INT64_MAX)));
  }
  return array;
}

std::optional<double> Attribute(int group, int id, const char* name) {
  size_t length = 0;
  double value = 0;
  if (nc_inq_attlen(group, id, name, &length) != NC_NOERR || length != 1 ||
      nc_get_att_double(group, id, name, &value) != NC_NOERR) {
    return std::nullopt;
  }
  return value;
}

// Unpacked, and with NaN for what was never written, as xarray would give them.
absl::StatusOr<std::vector<double>> ReadValues(int group,
                                               const StoredArray& array) {
  if (array.type == NC_CHAR || array.type >= NC_STRING) {
    return absl::InvalidArgumentError(
        array.name + " does not hold real numbers; --select other variables");
  }
  absl::Status size = CheckSize(array.name, Product(array.shape));
  if (!size.ok()) return size;
  std::vector<double> values(Product(array.shape));
  const int code = nc_get_var_double(group, array.id, values.data());
  if (code != NC_NOERR) return At(array.name, Failure(code));
  const double fill =
      Attribute(group, array.id, "_FillValue").value_or(NC_FILL_DOUBLE);
  const double missing =
      Attribute(group, array.id, "missing_value").value_or(fill);
  const double scale = Attribute(group, array.id, "scale_factor").value_or(1);
  const double offset = Attribute(group, array.id, "add_offset").value_or(0);
  for (double& value : values) {
    value = value == fill || value == missing ? NAN : value * scale + offset;
  }
  return Transpose(std::move(values), array.shape, array.Order());
}

absl::StatusOr<int> FindGroup(int file, const std::string& wanted) {
  int count = 0;
  int code = nc_inq_grps(file, &count, nullptr);
  if (code != NC_NOERR) return Failure(code);
  if (count == 0 && wanted.empty()) return file;
  std::vector<int> groups(count);
  code = nc_inq_grps(file, nullptr, groups.data());
  if (code != NC_NOERR) return Failure(code);
  const std::string name = wanted.empty() ? "posterior" : wanted;
  std::vector<std::string> names;
  for (const int group : groups) {
    NameBuffer buffer{};
    code = nc_inq_grpname(group, buffer.data());
    if (code != NC_NOERR) return Failure(code);
    if (names.emplace_back(buffer.data()) == name) return group;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "it has no group ", Quoted(name),
      names.empty() ? ", nor any other" : "; after a #, name one of ",
      absl::StrJoin(names, ", ")));
}

// The arrays that vary by draw, less the labels of the draws themselves.
absl::StatusOr<std::vector<StoredArray>> ListDraws(int group) {
  int count = 0;
  const int code = nc_inq_nvars(group, &count);
  if (code != NC_NOERR) return Failure(code);
  std::vector<StoredArray> arrays;
  for (int id = 0; id < count; ++id) {
    absl::StatusOr<StoredArray> array = Describe(group, id);
    if (!array.ok()) return array.status();
    if (array->Axis("draw") && array->name != "draw") {
      arrays.push_back(*std::move(array));
    }
  }
  if (arrays.empty()) {
    return absl::InvalidArgumentError(
        "it holds no draws: no variable has a dimension named draw");
  }
  return arrays;
}

// The sampler's statistics are optional, so their absence is no error.
void NoteDivergences(int file, std::vector<std::string>& notes) {
  const absl::StatusOr<int> group = FindGroup(file, "sample_stats");
  int id = 0;
  if (!group.ok() || nc_inq_varid(*group, "diverging", &id) != NC_NOERR) return;
  const absl::StatusOr<StoredArray> array = Describe(*group, id);
  if (!array.ok()) return;
  const auto flags = ReadValues(*group, *array);
  if (!flags.ok()) return;
  const int64_t divergent = absl::c_count(*flags, 1.0);
  if (divergent > 0) {
    notes.push_back(DivergenceNote(divergent, std::ssize(*flags)));
  }
}

}  // namespace

absl::StatusOr<Sample> ReadArvizDraws(const std::string& path,
                                      const std::string& group,
                                      const DrawsOptions& options) {
  // netCDF would fetch a name that looks like a URL; a canonical path never
  // does.
  std::error_code error;
  const std::filesystem::path local = std::filesystem::canonical(path, error);
  if (error) return absl::InvalidArgumentError(error.message());
  int file = 0;
  const int code = nc_open(local.c_str(), NC_NOWRITE, &file);
  if (code != NC_NOERR) return Failure(code);
  const absl::Cleanup close = [file] { nc_close(file); };
  // The library reads zeros past the end of a classic file that was cut short.
  int format = 0;
  if (nc_inq_format(file, &format) != NC_NOERR ||
      (format != NC_FORMAT_NETCDF4 && format != NC_FORMAT_NETCDF4_CLASSIC)) {
    return absl::InvalidArgumentError(
        "it is in the classic netCDF format; save it as netCDF-4, as ArviZ "
        "does");
  }

  const absl::StatusOr<int> id = FindGroup(file, group);
  if (!id.ok()) return id.status();
  const auto arrays = ListDraws(*id);
  if (!arrays.ok()) return arrays.status();
  std::vector<Variable> variables;
  for (const StoredArray& array : *arrays) {
    variables.push_back(array.AsVariable());
  }
  const auto picks = Select(variables, options.select);
  if (!picks.ok()) return picks.status();
  const StoredArray& first = (*arrays)[picks->front().source];
  for (const Pick& pick : *picks) {
    const StoredArray& array = (*arrays)[pick.source];
    if (array.Extent("chain") == first.Extent("chain") &&
        array.Extent("draw") == first.Extent("draw")) {
      continue;
    }
    return absl::InvalidArgumentError(
        absl::StrCat(first.name, " and ", array.name,
                     " differ in their chains or draws; --select one of them"));
  }
  absl::StatusOr<Sample> sample = GatherDraws(
      variables, *picks, first.Extent("chain"), first.Extent("draw"),
      options.drop_missing,
      [&](size_t source) { return ReadValues(*id, (*arrays)[source]); });
  if (sample.ok() && (group.empty() || group == "posterior")) {
    NoteDivergences(file, sample->notes);
  }
  return sample;
}

}  // namespace localmass::io
