#include "client/io/draws/arviz.h"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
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

// A header may claim values that were never written. Deflate packs at most 1032
// bytes into one.
absl::Status CheckFileCouldHold(int64_t file_bytes, int64_t draws,
                                int64_t numbers_in_draw) {
  constexpr int64_t kAlwaysPlausible = 1 << 24;
  constexpr int64_t kMostInAByte = 1032;
  if (numbers_in_draw <= kAlwaysPlausible + file_bytes &&
      Product({draws, numbers_in_draw}) <=
          kAlwaysPlausible + Product({kMostInAByte, file_bytes})) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("it claims ", draws, " draws of ", numbers_in_draw,
                   " numbers, which is past the limit for a file of ",
                   file_bytes, " bytes"));
}

// Unpacked, and with NaN for what was never written, as xarray would give them.
// The box and the result have their axes in the array's Order().
absl::StatusOr<std::vector<double>> ReadValues(int group,
                                               const StoredArray& array,
                                               const Box& box) {
  if (array.type == NC_CHAR || array.type >= NC_STRING) {
    return absl::InvalidArgumentError(
        array.name + " does not hold real numbers; --select other variables");
  }
  const std::vector<size_t> order = array.Order();
  std::vector<size_t> starts(box.size());
  std::vector<size_t> counts(box.size());
  std::vector<ptrdiff_t> steps(box.size());
  for (size_t i = 0; i < box.size(); ++i) {
    starts[order[i]] = box[i].first;
    counts[order[i]] = box[i].count;
    steps[order[i]] = box[i].step;
  }
  std::vector<double> values(Product(ExtentsOf(box)));
  const int code =
      nc_get_vars_double(group, array.id, starts.data(), counts.data(),
                         steps.data(), values.data());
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
  return Transpose(std::move(values),
                   std::vector<int64_t>(counts.begin(), counts.end()), order);
}

// Of an array with a value for each draw.
absl::StatusOr<std::vector<double>> ReadWhole(int group,
                                              const StoredArray& array) {
  constexpr int64_t kMostDraws = 100'000'000;
  if (Product(array.shape) > kMostDraws)
    return absl::InvalidArgumentError(array.name + " is too long");
  Box box;
  for (const size_t axis : array.Order()) box.push_back({0, array.shape[axis]});
  return ReadValues(group, array, box);
}

// A compressed chunk spans many bands of draws, and should not be unpacked for
// each. The arrays share the room by what is read of them.
void MakeRoomForChunks(int group, const StoredArray& array, double share) {
  constexpr double kBytesForChunks = 192 << 20;
  constexpr size_t kSlots = 10'007;
  const auto wanted = static_cast<size_t>(share * kBytesForChunks);
  size_t bytes = 0;
  float preemption = 0;
  if (nc_get_var_chunk_cache(group, array.id, &bytes, nullptr, &preemption) ==
          NC_NOERR &&
      bytes < wanted) {
    nc_set_var_chunk_cache(group, array.id, wanted, kSlots, preemption);
  }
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
      names.empty() ? ", nor any other"
                    : "; add #GROUP to the file's name, where GROUP is one of ",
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
  std::vector<int64_t> rows;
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
    absl::StatusOr<std::vector<double>> values = ReadWhole(group, *label);
    if (!values.ok() ||
        absl::c_any_of(*values, [](double each) { return std::isnan(each); })) {
      return std::nullopt;
    }
    labels.push_back(*std::move(values));
  }
  const std::vector<double>& chains = labels[0];
  const std::vector<double>& draws = labels[1];
  Unstacking unstacking{std::vector<int64_t>(chains.size())};
  std::vector<int64_t>& rows = unstacking.rows;
  absl::c_iota(rows, 0);
  absl::c_stable_sort(rows, [&](int64_t a, int64_t b) {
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

absl::StatusOr<SelectedDraws> ReadGroup(int group, int64_t file_bytes,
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
  std::map<size_t, int64_t> sources;  // With what is read of each draw.
  int64_t numbers_read = 0;
  for (const Pick& pick : picks) {
    const int64_t size = Product(ExtentsOf(pick.box));
    sources[pick.source] = Product({sources[pick.source] + size});
    numbers_read = Product({numbers_read + size});
  }
  if (weights) sources.emplace(weights->source, 1);
  const StoredArray& first = arrays[picks.front().source];
  DrawAxes axes = first.Leading();
  for (const auto& [source, numbers] : sources) {
    const StoredArray& array = arrays[source];
    if (array.Leading().chains != axes.chains ||
        array.Leading().draws != axes.draws) {
      return absl::InvalidArgumentError(absl::StrCat(
          first.name, " and ", array.name,
          " differ in their chains or draws; --select one of them"));
    }
    LOCALMASS_RETURN_IF_ERROR(labels.Check(offer.variables[source], notes));
    MakeRoomForChunks(
        group, array,
        static_cast<double>(numbers) / static_cast<double>(numbers_read));
  }
  const int64_t rows = Product({axes.chains, axes.draws});
  LOCALMASS_RETURN_IF_ERROR(CheckFileCouldHold(file_bytes, rows, numbers_read));
  LOCALMASS_RETURN_IF_ERROR(
      CheckLimit(Product({rows, Dimension(picks)}), options.max_numbers));
  if (std::optional<Unstacking> unstacking = FindUnstacking(group, first)) {
    axes.stacked_lengths = std::move(unstacking->chain_lengths);
    axes.stacked_draws = std::move(unstacking->rows);
  }
  const auto read = [&](size_t source, const Box& box) {
    const StoredArray& array = arrays[source];
    return ReadValues(
        group, array,
        Box(box.begin() + (array.Axis("chain") ? 0 : 1), box.end()));
  };
  LOCALMASS_ASSIGN_OR_RETURN(
      SelectedDraws sample,
      GatherDraws(offer.variables, picks, weights, axes, options, read));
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
  const auto flags = ReadWhole(*group, *array);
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
  const auto bytes =
      static_cast<int64_t>(std::filesystem::file_size(local, error));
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
  absl::StatusOr<SelectedDraws> sample = ReadGroup(*id, bytes, options);
  if (sample.ok() && (group.empty() || group == "posterior")) {
    NoteDivergences(file, sample->notes);
  }
  return sample;
}

}  // namespace localmass::io
