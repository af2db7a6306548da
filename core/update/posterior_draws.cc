#include "core/update/posterior_draws.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "core/draws/sample.h"
#include "core/exec/status_macros.h"
#include "core/numerics/sobol.h"

namespace localmass::core {
namespace {

constexpr int64_t kDraws = 1 << 16;
constexpr size_t kPointsInBlock = 1024;
// The shape of the weights' tail means nothing while none is this many times
// their mean.
constexpr double kSlightWeight = 50;

// Some rows that one proposal of one piece fills.
struct Batch {
  size_t piece;
  size_t part;
  std::vector<int64_t> rows;
};

double Uniform(std::mt19937_64& engine) {
  return (static_cast<double>(engine() >> 12) + 0.5) * 0x1p-52;
}

// Mostly by mass, but a piece that was underrated still gets some.
Values ChancesOf(const std::vector<Piece>& pieces) {
  const double log_total = LogTotal(pieces);
  Values chances;
  for (const Piece& piece : pieces) {
    const double even = 1 / static_cast<double>(pieces.size());
    const double share = std::exp(piece.log_mass - log_total);
    chances.push_back(0.05 * even + 0.95 * (std::isnan(share) ? even : share));
  }
  return chances;
}

std::vector<Batch> Allot(const std::vector<Piece>& pieces,
                         const Values& chances, uint64_t seed) {
  std::vector<Batch> open;
  Values ends;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Blend& blend = pieces[i].blend;
    for (size_t part = 0; part < std::max<size_t>(blend.parts.size(), 1);
         ++part) {
      const double share =
          blend.parts.empty()
              ? 1
              : blend.parts[part].units / static_cast<double>(blend.Units());
      ends.push_back((ends.empty() ? 0 : ends.back()) + chances[i] * share);
      open.push_back({i, part});
    }
  }
  std::vector<Batch> batches;
  std::mt19937_64 engine(seed);
  for (int64_t row = 0; row < kDraws; ++row) {
    Batch& batch =
        open[std::upper_bound(ends.begin(), ends.end() - 1, Uniform(engine)) -
             ends.begin()];
    batch.rows.push_back(row);
    if (batch.rows.size() < kPointsInBlock) continue;
    batches.push_back({batch.piece, batch.part, std::exchange(batch.rows, {})});
  }
  for (Batch& batch : open) {
    if (!batch.rows.empty()) batches.push_back(std::move(batch));
  }
  return batches;
}

}  // namespace

absl::StatusOr<Measure> DrawFrom(const std::vector<Piece>& pieces,
                                 std::vector<Warning> warnings,
                                 const Context& context) {
  Work work(context);
  const uint64_t seed = MixSeed(context.seed, kDraws);
  const Values chances = ChancesOf(pieces);
  const std::vector<Batch> batches = Allot(pieces, chances, seed);
  const int64_t d = std::ssize(pieces[0].section.origin());
  Matrix values{kDraws, d, Values(kDraws * d)};
  Values log_weights(kDraws);
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(batches), 4000, [&](int64_t b) -> absl::Status {
        const auto& [index, part, rows] = batches[b];
        const Piece& piece = pieces[index];
        const size_t k = piece.section.dimension();
        std::mt19937_64 engine(MixSeed(seed, b));
        Points uniforms(rows.size(), k + 1);
        std::ranges::generate(uniforms.values, [&] { return Uniform(engine); });
        const Points points =
            k == 0 ? Points(rows.size(), 0)
                   : piece.blend.parts[part].proposal->Draw(uniforms);
        const Values densities =
            k == 0 ? Values(rows.size()) : piece.blend.LogDensities(points);
        LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                                   piece.section.LogDensities(points, work));
        const Values offsets = piece.section.Offsets(points);
        const PointBlock block{piece.section.origin(), offsets.data(),
                               points.count};
        for (size_t i = 0; i < rows.size(); ++i) {
          const double log_weight =
              logs[i] - densities[i] - std::log(chances[index]);
          log_weights[rows[i]] =
              std::isfinite(log_weight) ? log_weight : kLogZero;
          if (!std::isfinite(log_weight)) continue;
          std::ranges::copy(block.Point(i), &values.values[rows[i] * d]);
        }
        return absl::OkStatus();
      }));
  LOCALMASS_ASSIGN_OR_RETURN(
      Sample sample, OwnSample(std::move(values), std::move(log_weights)));
  if (sample.weight_tail && std::ranges::max(sample.weights) < kSlightWeight)
    sample.weight_tail.reset();
  DrawsNode node = *As<DrawsNode>(MeasureOf(std::move(sample)));
  node.warnings = std::move(warnings);
  return MakeMeasure({.dimension = d, .kind = std::move(node)});
}

}  // namespace localmass::core
