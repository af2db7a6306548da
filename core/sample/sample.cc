#include "core/sample/sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"
#include "core/numerics/count_kernels.h"
#include "core/numerics/log_math.h"
#include "core/numerics/pareto.h"
#include "core/sample/copies.h"
#include "core/sample/row_order.h"

namespace localmass::core {
namespace {

constexpr int kDigitsOfDouble = 17;

absl::Status CheckShape(const Matrix& values) {
  if (values.rows < 1) {
    return BadValue("values.rows", static_cast<double>(values.rows),
                    "be at least 1");
  }
  if (values.columns < 1) {
    return BadValue("values.columns", static_cast<double>(values.columns),
                    "be at least 1");
  }
  const int64_t size = std::ssize(values.values);
  if (size % values.columns != 0 || size / values.columns != values.rows) {
    return FieldError("values.values", " has ", size,
                      " values; it must have rows x columns, which is ",
                      values.rows, " x ", values.columns);
  }
  return absl::OkStatus();
}

absl::Status SetChains(std::vector<int64_t> lengths, Sample& sample) {
  const int64_t rows = sample.values.rows;
  if (lengths.empty()) lengths = {rows};
  int64_t end = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] < 1 || lengths[i] > rows - end) {
      return BadValue(
          ElementName("chain_lengths", i), static_cast<double>(lengths[i]),
          absl::StrCat("be positive, and the lengths must add up to the ", rows,
                       " rows"));
    }
    lengths[i] = end += lengths[i];
  }
  if (end < rows) {
    return FieldError("chain_lengths", " adds up to ", end,
                      "; it must add up to the ", rows, " rows");
  }
  sample.chain_ends = std::move(lengths);
  return absl::OkStatus();
}

absl::Status SetWeights(Values logs, Sample& sample) {
  if (logs.empty()) return absl::OkStatus();
  if (std::ssize(logs) != sample.values.rows) {
    return FieldError("log_weights", " has ", logs.size(),
                      " values; it must have none, or one for each of the ",
                      sample.values.rows, " rows");
  }
  for (size_t i = 0; i < logs.size(); ++i) {
    if (logs[i] < kInfinity) continue;
    return BadValue(ElementName("log_weights", i), logs[i],
                    "be finite or -Infinity");
  }
  const auto [least, most] = std::ranges::minmax(logs);
  if (most == kLogZero) {
    return FieldError(
        "log_weights",
        " is -Infinity throughout; it must give some row a weight");
  }
  if (least == most) return absl::OkStatus();
  if (const std::optional<double> shape = ParetoShape(logs)) {
    const auto weightless = std::ranges::count(logs, kLogZero);
    sample.weight_tail = {
        *shape,
        ParetoThreshold(static_cast<double>(std::ssize(logs) - weightless))};
  }
  for (double& log : logs) log = std::exp(log - most);
  const double mean =
      std::reduce(logs.begin(), logs.end()) / static_cast<double>(logs.size());
  for (double& weight : logs) weight /= mean;
  sample.weights = std::move(logs);
  return absl::OkStatus();
}

int64_t CountMoves(const Sample& sample) {
  const int64_t width = sample.values.columns;
  int64_t moves = 0;
  int64_t row = 0;
  for (const int64_t end : sample.chain_ends) {
    for (++moves, ++row; row < end; ++row) {
      const double* start = &sample.values.values[row * width];
      if (!std::equal(start, start + width, start - width)) ++moves;
    }
  }
  return moves;
}

absl::StatusOr<Sample> CheckedSample(const DrawsOrigin& origin, Matrix values,
                                     Values log_weights,
                                     std::vector<int64_t> chain_lengths) {
  LOCALMASS_RETURN_IF_ERROR(CheckShape(values));
  if (const std::optional<int> digits = origin.significant_digits;
      digits && (*digits < 1 || *digits > kDigitsOfDouble)) {
    return BadValue("significant_digits", *digits, "lie between 1 and 17");
  }
  // One pass clears most samples.
  const bool plain =
      AreBoundedAndChanging(values.values, kLargestInput, values.columns);
  if (!plain) {
    LOCALMASS_RETURN_IF_ERROR(
        CheckValues("values.values", values.values, Rule::kReal));
  }
  Sample sample{.values = std::move(values), .origin = origin};
  LOCALMASS_RETURN_IF_ERROR(SetChains(std::move(chain_lengths), sample));
  LOCALMASS_RETURN_IF_ERROR(SetWeights(std::move(log_weights), sample));
  sample.moves =
      plain || !sample.IsChains() ? sample.values.rows : CountMoves(sample);
  return sample;
}

}  // namespace

double Sample::RowsByWeight() const {
  const auto rows = static_cast<double>(values.rows);
  if (weights.empty()) return rows;
  return Square(rows) / std::transform_reduce(weights.begin(), weights.end(),
                                              weights.begin(), 0.0);
}

absl::StatusOr<Sample> OwnSample(Matrix values, Values log_weights) {
  return CheckedSample({DrawsKind::kIndependent, kDigitsOfDouble},
                       std::move(values), std::move(log_weights), {});
}

Measure MeasureOf(Sample sample) {
  const int64_t dimension = sample.values.columns;
  std::vector<int64_t> columns(dimension);
  std::iota(columns.begin(), columns.end(), 0);
  return MakeMeasure(
      {.dimension = dimension,
       .kind = DrawsNode{std::make_shared<Sample>(std::move(sample)),
                         std::move(columns)}});
}

Measure WithoutCopies(const Measure& measure) {
  const auto* draws = As<DrawsNode>(measure);
  if (draws == nullptr || !draws->sample->distinct) return measure;
  DrawsNode node = *draws;
  node.sample = draws->sample->distinct;
  return MakeMeasure({.dimension = measure.dimension(), .kind = node});
}

absl::StatusOr<Measure> DrawsFrom(const DrawsOrigin& origin, Matrix values,
                                  Values log_weights,
                                  std::vector<int64_t> chain_lengths) {
  LOCALMASS_ASSIGN_OR_RETURN(
      Sample sample,
      CheckedSample(origin, std::move(values), std::move(log_weights),
                    std::move(chain_lengths)));
  if (sample.IsChains()) {
    SeparateInterleavedChains(sample);
    if (sample.interleaved > 1) sample.moves = CountMoves(sample);
  } else {
    ForgetOrder(sample);
  }
  FindCopies(sample);
  return MeasureOf(std::move(sample));
}

absl::StatusOr<Measure> Draws(Matrix values, Values log_weights,
                              std::vector<int64_t> chain_lengths) {
  return DrawsFrom({}, std::move(values), std::move(log_weights),
                   std::move(chain_lengths));
}

}  // namespace localmass::core
