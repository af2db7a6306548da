#include "client/io/draws/arrays.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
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

// The picks' values in some draws, one draw after another.
absl::StatusOr<std::vector<double>> ReadBandOfDraws(
    absl::Span<const Pick> picks, const Box& draws, ReadArray read) {
  const int64_t rows = Product(ExtentsOf(draws));
  const int64_t dimension = Dimension(picks);
  std::vector<double> band;
  int64_t column = 0;
  for (const Pick& pick : picks) {
    Box box = draws;
    box.insert(box.end(), pick.box.begin(), pick.box.end());
    LOCALMASS_ASSIGN_OR_RETURN(std::vector<double> values,
                               read(pick.source, box));
    if (picks.size() == 1 && pick.listed.empty()) return values;
    band.resize(rows * dimension);
    const int64_t width = std::ssize(values) / rows;
    for (int64_t row = 0; row < rows; ++row) {
      const double* from = &values[row * width];
      double* to = &band[row * dimension + column];
      if (pick.listed.empty()) std::copy_n(from, width, to);
      for (const int64_t offset : pick.listed) *to++ = from[offset];
    }
    column += Product(pick.variable.shape);
  }
  return band;
}

// The stored draws, chain after chain. Empty if they are stored so.
std::vector<int64_t> OrderByChain(const DrawAxes& axes) {
  std::vector<int64_t> order = axes.stacked_draws;
  for (int64_t chain = 0; axes.draws_first && chain < axes.chains; ++chain) {
    for (int64_t draw = 0; draw < axes.draws; ++draw)
      order.push_back(draw * axes.chains + chain);
  }
  return order;
}

}  // namespace

absl::StatusOr<SelectedDraws> GatherDraws(absl::Span<const Variable> variables,
                                          absl::Span<const Pick> picks,
                                          const std::optional<Weights>& weights,
                                          const DrawAxes& axes,
                                          const DrawsOptions& options,
                                          ReadArray read) {
  const int64_t outer = axes.draws_first ? axes.draws : axes.chains;
  const int64_t inner = axes.draws_first ? axes.chains : axes.draws;
  const int64_t rows = Product({outer, inner});
  if (rows == 0) return absl::InvalidArgumentError("it holds no draws");
  SelectedDraws sample{.values = DrawStore(Dimension(picks))};
  int64_t widest = sample.values.columns();
  for (const Pick& pick : picks) {
    sample.variables.push_back(pick.variable);
    widest = std::max(widest, Product(ExtentsOf(pick.box)));
  }
  const auto place = [&](int64_t row, int64_t coordinate) {
    const std::string name = CoordinateName(picks, coordinate);
    int64_t chain = row / inner;
    int64_t draw = row % inner;
    if (axes.draws_first) std::swap(chain, draw);
    return absl::StrCat(
        axes.chains > 1 ? absl::StrCat("chain ", chain, ", ") : "", "draw ",
        draw, name.empty() ? "" : ", ", name);
  };

  DrawCollector collector(options.drop_missing, place, sample);
  const int64_t in_band = DrawStore::RowsInBand(widest);
  for (int64_t row = 0; row < rows; row = sample.values.rows()) {
    const Box draws = {{row / inner, std::clamp<int64_t>(in_band / inner, 1,
                                                         outer - row / inner)},
                       {row % inner, std::min(in_band, inner - row % inner)}};
    LOCALMASS_ASSIGN_OR_RETURN(std::vector<double> band,
                               ReadBandOfDraws(picks, draws, read));
    LOCALMASS_RETURN_IF_ERROR(collector.Add(std::move(band)));
    if (options.progress) options.progress(sample.values.rows(), rows);
  }
  if (weights) {
    Box box = WholeBox({outer, inner});
    box.resize(box.size() + variables[weights->source].shape.size());
    LOCALMASS_ASSIGN_OR_RETURN(std::vector<double> values,
                               read(weights->source, box));
    LOCALMASS_RETURN_IF_ERROR(
        SetWeights(*weights, std::move(values), place, sample));
  }
  sample.chain_lengths = axes.stacked_lengths;
  if (sample.chain_lengths.empty())
    sample.chain_lengths.assign(axes.chains, axes.draws);
  LOCALMASS_RETURN_IF_ERROR(collector.Finish(OrderByChain(axes)));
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
