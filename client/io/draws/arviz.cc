#include "client/io/draws/arviz.h"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/draws/arrays.h"
#include "client/io/draws/netcdf_labels.h"
#include "client/io/draws/select.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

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
  std::string draw_axis = "draw";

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
    for (const char* axis : {"chain", draw_axis.c_str()}) {
      if (const auto position = Axis(axis)) order.push_back(*position);
    }
    for (size_t i = 0; i < axes.size(); ++i) {
      if (!absl::c_linear_search(order, i)) order.push_back(i);
    }
    return order;
  }
  DrawAxes Leading() const { return {Extent("chain"), Extent(draw_axis)}; }
  Variable AsVariable() const {
    Variable variable{name};
    for (size_t i = 0; i < axes.size(); ++i) {
      if (i != Axis("chain") && i != Axis(draw_axis)) {
        variable.shape.push_back(shape[i]);
        variable.dimensions.push_back(axes[i]);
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
  // ArviZ's extract stacks the chains and draws into "sample".
  for (const char* axis : {"draw", "sample"}) {
    std::vector<StoredArray> arrays;
    for (int id = 0; id < count; ++id) {
      LOCALMASS_ASSIGN_OR_RETURN(StoredArray array, Describe(group, id));
      array.draw_axis = axis;
      const bool is_label =
          array.name == axis || array.name == "draw" ||
          (array.name == "chain" && array.draw_axis != "draw");
      if (array.Axis(axis) && !is_label) arrays.push_back(std::move(array));
    }
    if (!arrays.empty()) return arrays;
  }
  return absl::InvalidArgumentError(
      "it holds no draws: no variable has a dimension named draw or sample");
}

// The rows of a stacked sample, chain after chain and each in its own order.
struct Unstacking {
  std::vector<size_t> rows;
  std::vector<int64_t> chain_lengths;
};

std::optional<Unstacking> FindUnstacking(int group, const StoredArray& array) {
  if (array.draw_axis != "sample" || array.Axis("chain")) return std::nullopt;
  std::vector<std::vector<double>> labels;
  for (const char* name : {"chain", "draw"}) {
    int id = 0;
    if (nc_inq_varid(group, name, &id) != NC_NOERR) return std::nullopt;
    const absl::StatusOr<StoredArray> label = Describe(group, id);
    if (!label.ok() || label->axes != std::vector<std::string>{"sample"} ||
        label->shape[0] != array.Extent("sample")) {
      return std::nullopt;
    }
    absl::StatusOr<std::vector<double>> values = ReadValues(group, *label);
    if (!values.ok() ||
        absl::c_any_of(*values, [](double each) { return std::isnan(each); })) {
      return std::nullopt;
    }
    labels.push_back(*std::move(values));
  }
  const std::vector<double>& chains = labels[0];
  const std::vector<double>& draws = labels[1];
  Unstacking unstacking{std::vector<size_t>(chains.size())};
  std::vector<size_t>& rows = unstacking.rows;
  absl::c_iota(rows, 0);
  absl::c_stable_sort(rows, [&](size_t a, size_t b) {
    return std::pair(chains[a], draws[a]) < std::pair(chains[b], draws[b]);
  });
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || chains[rows[i]] != chains[rows[i - 1]]) {
      unstacking.chain_lengths.push_back(0);
    }
    ++unstacking.chain_lengths.back();
  }
  return unstacking;
}

std::vector<double> InOrder(absl::Span<const double> values,
                            absl::Span<const size_t> rows) {
  const size_t width = values.size() / rows.size();
  std::vector<double> ordered;
  ordered.reserve(values.size());
  for (const size_t row : rows) {
    const absl::Span<const double> draw = values.subspan(row * width, width);
    ordered.insert(ordered.end(), draw.begin(), draw.end());
  }
  return ordered;
}

absl::StatusOr<SelectedDraws> ReadGroup(int group,
                                        const DrawsOptions& options) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<StoredArray> arrays,
                             ListDraws(group));
  NetcdfLabels labels(group);
  Offer offer;
  for (const StoredArray& array : arrays) {
    labels.AddTo(offer.variables.emplace_back(array.AsVariable()));
  }
  std::vector<std::string> notes;
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::optional<Weights> weights,
      FindWeights(NameSource::kAModels, options, offer, notes));
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Pick> picks,
                             Select(offer, options, notes));
  std::set<size_t> sources;
  for (const Pick& pick : picks) sources.insert(pick.source);
  if (weights) sources.insert(weights->source);
  const StoredArray& first = arrays[picks.front().source];
  const DrawAxes axes = first.Leading();
  for (const size_t source : sources) {
    const StoredArray& array = arrays[source];
    if (array.Leading().chains != axes.chains ||
        array.Leading().draws != axes.draws) {
      return absl::InvalidArgumentError(absl::StrCat(
          first.name, " and ", array.name,
          " differ in their chains or draws; --select one of them"));
    }
    LOCALMASS_RETURN_IF_ERROR(labels.Check(offer.variables[source], notes));
  }
  const std::optional<Unstacking> unstacking = FindUnstacking(group, first);
  const auto read = [&](size_t source) -> absl::StatusOr<std::vector<double>> {
    absl::StatusOr<std::vector<double>> values =
        ReadValues(group, arrays[source]);
    if (!values.ok() || !unstacking) return values;
    return InOrder(*values, unstacking->rows);
  };
  LOCALMASS_ASSIGN_OR_RETURN(
      SelectedDraws sample,
      GatherDraws(offer.variables, picks, weights,
                  unstacking
                      ? DrawAxes{1, axes.draws, unstacking->chain_lengths}
                      : axes,
                  options.drop_missing, read));
  sample.notes.insert(sample.notes.begin(), notes.begin(), notes.end());
  return sample;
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

absl::StatusOr<SelectedDraws> ReadArvizDraws(const std::string& path,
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
  absl::StatusOr<SelectedDraws> sample = ReadGroup(*id, options);
  if (sample.ok() && (group.empty() || group == "posterior")) {
    NoteDivergences(file, sample->notes);
  }
  return sample;
}

}  // namespace localmass::io
