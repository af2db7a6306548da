#include "core/inference/table_proposal.h"

#include <algorithm>
#include <cmath>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

using Table = TableProposal::Table;

constexpr size_t kMostLandmarks = 16;
constexpr int kEvenCells = 16;
constexpr int kMatchingRounds = 6;

// It holds no variance, which doubles lose at scales beyond 1e154 either way.
struct Bell {
  double mean = 0;
  double deviation = kInfinity;
};

// A mean and a precision, in the units of some bell.
struct StandardisedBell {
  double mean = 0;
  double precision = 1;
};

// Edges that spread out from a place ever more quickly, and close in on a pole.
void AddEdges(double place, double width, bool pole, double radius,
              Values& edges) {
  edges.push_back(place);
  double reach = 0.2;
  while (reach < (pole ? 330 : 40)) {
    for (const double sign : {-1, 1}) {
      if (reach < 40) edges.push_back(place + sign * width * std::sinh(reach));
      if (pole)
        edges.push_back(place +
                        sign * std::min(width, radius) * std::exp(-reach));
    }
    reach += 0.2 + reach / 16;
  }
}

// Heights are the prior's, and not yet normalised.
absl::StatusOr<Table> Tabulate(const LogDensity& density, size_t j,
                               const Bell& bell, Work& work) {
  const LineMeasure line = density.PriorOf(j);
  const Place origin{density.traits().origin[j]};
  const double unit = density.traits().unit;
  const double radius = std::min(density.traits().ball.radius, 1e100);
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  Table table;
  Values& edges = table.edges;
  for (size_t i = 0; i < landmarks.size();
       i += 1 + landmarks.size() / kMostLandmarks) {
    const auto& [place, width, kind] = landmarks[i];
    AddEdges(place.Minus(origin) / unit, width / unit, kind == Landmark::kPole,
             radius, edges);
  }
  if (bell.deviation < kInfinity) {
    AddEdges(bell.mean, bell.deviation, false, radius, edges);
  }
  std::erase_if(edges, [&](double edge) { return !(std::abs(edge) < radius); });
  const auto arrange = [&] {
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  };
  arrange();
  if (density.traits().ball.IsBounded() || edges.size() < 2) {
    for (int i = 0; i <= kEvenCells; ++i)
      edges.push_back(radius * (2.0 * i / kEvenCells - 1));
    arrange();
  }
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend((8 + line.Cost()) * static_cast<double>(edges.size())));
  for (size_t i = 1; i < edges.size(); ++i) {
    const double middle = (edges[i - 1] + edges[i]) / 2;
    const double log = line.LogDensity(
        {origin, unit * middle, std::log(unit) + std::log(std::abs(middle))});
    table.log_heights.push_back(log < kInfinity ? log : kLogZero);
  }
  return table;
}

// Multiplies by the bell, and normalises.
Table Weighed(Table table, const Bell& bell) {
  const Values& edges = table.edges;
  Values& heights = table.log_heights;
  for (size_t i = 0; i < heights.size(); ++i) {
    const double middle = (edges[i] + edges[i + 1]) / 2;
    heights[i] -= Square((middle - bell.mean) / bell.deviation) / 2;
  }
  if (std::ranges::max(heights) == kLogZero) std::ranges::fill(heights, 0);
  const double top = std::ranges::max(heights);
  table.cumulative = {0};
  for (size_t i = 0; i < heights.size(); ++i) {
    table.cumulative.push_back(table.cumulative.back() +
                               std::exp(heights[i] - top) *
                                   (edges[i + 1] - edges[i]));
  }
  const double total = table.cumulative.back();
  for (double& height : heights) height = (height - top) - std::log(total);
  for (double& mass : table.cumulative) mass /= total;
  return table;
}

StandardisedBell MomentsOf(const Table& table, const Bell& units) {
  double first = 0;
  double second = 0;
  for (size_t i = 1; i < table.edges.size(); ++i) {
    const double mass = table.cumulative[i] - table.cumulative[i - 1];
    const double low = (table.edges[i - 1] - units.mean) / units.deviation;
    const double high = (table.edges[i] - units.mean) / units.deviation;
    first += mass * (low + high) / 2;
    second += mass * (Square((low + high) / 2) + Square(high - low) / 12);
  }
  return {first, 1 / (second - Square(first))};
}

}  // namespace

absl::StatusOr<TableProposal> TableProposal::OfPrior(const LogDensity& density,
                                                     Work& work) {
  const CenteredBall& ball = density.traits().ball;
  Bell bell;
  if (ball.norm == Norm::kEuclidean && density.dimension() > 1)
    bell.deviation = ball.radius / std::sqrt(density.dimension() - 1);
  TableProposal proposal;
  for (size_t j = 0; j < density.dimension(); ++j) {
    LOCALMASS_ASSIGN_OR_RETURN(Table prior, Tabulate(density, j, bell, work));
    proposal.tables_.push_back(Weighed(std::move(prior), bell));
  }
  return proposal;
}

// Each round moves the bell's natural parameters by what the table's lack.
absl::StatusOr<TableProposal> TableProposal::Matching(const LogDensity& density,
                                                      const Values& means,
                                                      const Values& deviations,
                                                      Work& work) {
  TableProposal proposal;
  for (size_t j = 0; j < density.dimension(); ++j) {
    const Bell wanted{means[j], std::sqrt(1.1) * deviations[j]};
    LOCALMASS_ASSIGN_OR_RETURN(const Table prior,
                               Tabulate(density, j, wanted, work));
    const auto weighed = [&](const StandardisedBell& bell) {
      return Weighed(prior, {wanted.mean + bell.mean * wanted.deviation,
                             wanted.deviation / std::sqrt(bell.precision)});
    };
    StandardisedBell bell;
    for (int round = 0; round < kMatchingRounds; ++round) {
      const StandardisedBell got = MomentsOf(weighed(bell), wanted);
      const double precision =
          std::clamp(bell.precision / std::sqrt(got.precision),
                     bell.precision / 2, 2 * bell.precision);
      const double pull = bell.precision * bell.mean -
                          0.7 * std::min(1.0, got.precision) * got.mean;
      if (!std::isfinite(pull / precision)) break;
      bell = {pull / precision, precision};
    }
    proposal.tables_.push_back(weighed(bell));
  }
  return proposal;
}

Points TableProposal::Draw(const Points& uniforms) const {
  Points points(uniforms.count, tables_.size());
  for (size_t j = 0; j < tables_.size(); ++j) {
    const auto& [edges, log_heights, cumulative] = tables_[j];
    for (size_t i = 0; i < points.count; ++i) {
      const double u = uniforms.At(i, j);
      const size_t end =
          std::upper_bound(cumulative.begin() + 1, cumulative.end() - 1, u) -
          cumulative.begin();
      points.At(i, j) = std::lerp(
          edges[end - 1], edges[end],
          (u - cumulative[end - 1]) / (cumulative[end] - cumulative[end - 1]));
    }
  }
  return points;
}

Values TableProposal::LogDensities(const Points& points) const {
  Values logs(points.count);
  for (size_t j = 0; j < tables_.size(); ++j) {
    const auto& [edges, log_heights, cumulative] = tables_[j];
    for (size_t i = 0; i < points.count; ++i) {
      const size_t end =
          std::ranges::upper_bound(edges, points.At(i, j)) - edges.begin();
      logs[i] +=
          end == 0 || end == edges.size() ? kLogZero : log_heights[end - 1];
    }
  }
  return logs;
}

}  // namespace localmass::core
