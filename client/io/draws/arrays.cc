#include "client/io/draws/arrays.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

std::string CoordinateName(absl::Span<const Pick> picks, int64_t coordinate) {
  for (const Pick& pick : picks) {
    const int64_t size = Product(pick.variable.shape);
    if (coordinate < size) return core::LabelAt(pick.variable, coordinate);
    coordinate -= size;
  }
  return "its weight";
}

}  // namespace

absl::StatusOr<SelectedDraws> GatherDraws(absl::Span<const Variable> variables,
                                          absl::Span<const Pick> picks,
                                          const std::optional<Weights>& weights,
                                          const DrawAxes& axes,
                                          bool drop_missing, ReadArray read) {
  const int64_t chains = axes.chains;
  const int64_t draws = axes.draws;
  SelectedDraws sample;
  sample.dimension = Dimension(picks);
  const int64_t rows = Product({chains, draws});
  if (rows == 0) return absl::InvalidArgumentError("it holds no draws");
  absl::Status status =
      CheckSize("the draws", Product({rows, sample.dimension}));
  if (!status.ok()) return status;

  // For each array, its picks and the coordinates at which they start.
  std::map<size_t, std::vector<std::pair<const Pick*, int64_t>>> uses;
  int64_t start = 0;
  for (const Pick& pick : picks) {
    const Variable& source = variables[pick.source];
    status = CheckSize("the array " + Quoted(source.name),
                       Product({rows, Product(source.shape)}));
    if (!status.ok()) return status;
    uses[pick.source].emplace_back(&pick, start);
    start += Product(pick.variable.shape);
    sample.variables.push_back(pick.variable);
  }
  for (const auto& [source, its_picks] : uses) {
    const absl::StatusOr<std::vector<double>> array = read(source);
    if (!array.ok()) return array.status();
    // Not before: a header may claim values that the file does not hold.
    sample.values.resize(rows * sample.dimension);
    const int64_t stride = Product(variables[source].shape);
    for (const auto& [pick, first] : its_picks) {
      const int64_t size = Product(pick->variable.shape);
      for (int64_t row = 0; row < rows; ++row) {
        std::copy_n(&(*array)[row * stride + pick->offset], size,
                    &sample.values[row * sample.dimension + first]);
      }
    }
  }
  sample.chain_lengths = axes.stacked_lengths;
  if (sample.chain_lengths.empty()) sample.chain_lengths.assign(chains, draws);

  const auto place = [&](int64_t row, int64_t coordinate) {
    const std::string name = CoordinateName(picks, coordinate);
    return absl::StrCat(
        chains > 1 ? absl::StrCat("chain ", row / draws, ", ") : "", "draw ",
        row % draws, name.empty() ? "" : ", ", name);
  };
  if (weights) {
    LOCALMASS_ASSIGN_OR_RETURN(std::vector<double> values,
                               read(weights->source));
    LOCALMASS_RETURN_IF_ERROR(
        SetWeights(*weights, std::move(values), place, sample));
  }
  status = SettleMissing(drop_missing, place, sample);
  if (!status.ok()) return status;
  return sample;
}

std::vector<double> Transpose(std::vector<double> values,
                              absl::Span<const int64_t> shape,
                              absl::Span<const size_t> order) {
  if (std::is_sorted(order.begin(), order.end())) return values;
  struct StridedAxis {
    int64_t extent;
    int64_t stride;
    int64_t index = 0;
  };
  std::vector<StridedAxis> fastest_first;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (shape[*axis] == 1) continue;
    fastest_first.push_back({shape[*axis], Product(shape.subspan(*axis + 1))});
  }
  std::vector<double> result(values.size());
  int64_t from = 0;
  for (double& value : result) {
    value = values[from];
    for (StridedAxis& axis : fastest_first) {
      from += axis.stride;
      if (++axis.index < axis.extent) break;
      from -= axis.stride * axis.extent;
      axis.index = 0;
    }
  }
  return result;
}

}  // namespace localmass::io
