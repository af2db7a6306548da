#include "core/draws/cells.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/exec/status_macros.h"
#include "core/index/scale_rules.h"
#include "core/mass/line_mass.h"
#include "core/mass/mass_methods.h"
#include "core/measure/structure.h"

namespace localmass::core {
namespace {

constexpr int64_t kCutsPerSide = 64;
constexpr double kFewestInCell = 25;

// The log masses of the finest cells: shells between consecutive rims.
struct FineMasses {
  double center = kLogZero;
  // Above the center and below it. Off the line, the first has whole shells.
  std::array<std::vector<double>, 2> shells;
};

absl::StatusOr<Series> OffsetsOrDistances(const Measure& draws,
                                          const CellQuestion& question,
                                          Work& work) {
  const DrawsNode& node = *As<DrawsNode>(draws);
  return draws.dimension() == 1
             ? Offsets(node, question.center[0], work)
             : Distances(node, question.center, question.norm, work);
}

FineMasses OfDraws(const Series& series, const std::vector<double>& rims) {
  FineMasses masses{.center = 0};
  masses.shells.fill(std::vector<double>(rims.size()));
  for (int64_t i = 0; i < series.size(); ++i) {
    const double x = series.values[i];
    const size_t shell =
        std::ranges::upper_bound(rims, std::abs(x)) - rims.begin();
    if (shell == rims.size()) continue;
    (x == 0 ? masses.center : masses.shells[x < 0 ? 1 : 0][shell]) +=
        series.Weight(i);
  }
  const auto to_log = [&](double& weight) {
    weight = std::log(weight / static_cast<double>(series.size()));
  };
  to_log(masses.center);
  for (std::vector<double>& half : masses.shells)
    std::ranges::for_each(half, to_log);
  return masses;
}

absl::StatusOr<FineMasses> OnLine(const LineMeasure& line, double center,
                                  const std::vector<double>& rims, Work& work) {
  FineMasses masses;
  for (size_t k = 0; k < rims.size(); ++k) {
    const double inner = k == 0 ? 0 : rims[k - 1];
    LOCALMASS_ASSIGN_OR_RETURN(
        const LogMass above,
        MassOfDensities(line, Place::Sum(center, inner),
                        Place::Sum(center, rims[k]), work));
    LOCALMASS_ASSIGN_OR_RETURN(
        const LogMass below, MassOfDensities(line, Place::Sum(center, -rims[k]),
                                             Place::Sum(center, -inner), work));
    masses.shells[0].push_back(above.value);
    masses.shells[1].push_back(below.value);
  }
  for (const auto& [location, log_mass] : line.atoms()) {
    // The same arithmetic as for a draw, so that equal values share a cell.
    const double x = location - center;
    const size_t shell =
        std::ranges::upper_bound(rims, std::abs(x)) - rims.begin();
    if (shell == rims.size()) continue;
    double& cell = x == 0 ? masses.center : masses.shells[x < 0 ? 1 : 0][shell];
    cell = LogAddExp(cell, log_mass);
  }
  return masses;
}

absl::StatusOr<FineMasses> OfKnown(const Measure& measure,
                                   const CellQuestion& question,
                                   const std::vector<double>& rims,
                                   Work& work) {
  if (measure.dimension() == 1) {
    return OnLine(CoordinateLaw(measure, 0), question.center[0], rims, work);
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const LocalScale scale,
      DeriveScale(measure, question.center, nullptr, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const LogMasses balls,
      MassSolver(rims, question.norm, work).Solve(measure, question.center));
  FineMasses masses{.center = scale.IsAtom() ? scale.log_constant : kLogZero};
  masses.shells.fill(std::vector<double>(rims.size(), kLogZero));
  double inner = masses.center;
  for (size_t k = 0; k < rims.size(); ++k) {
    const double outer = balls[k].value;
    if (outer == kLogZero) continue;
    // Only the masses' errors can make a shell look empty here.
    masses.shells[0][k] =
        outer + std::max(LogOneMinusExp(std::min(inner - outer, 0.0)),
                         std::log(balls[k].error + 1e-300));
    inner = outer;
  }
  return masses;
}

// A sum of cells' costs in one direction, whose errors are independent.
class CostSum {
 public:
  CostSum(double base_draws, double other_draws, double alpha)
      : draws_{base_draws, other_draws}, alpha_(alpha) {}

  void Add(std::array<double, 2> logs) {
    // No draw in a cell shows only that it has less than a draw's worth.
    for (const int side : {0, 1}) {
      if (logs[side] > kLogZero) continue;
      logs[side] = std::min(logs[1 - side], -std::log(2 * draws_[side]));
    }
    if (logs[0] == kLogZero && logs[1] == kLogZero) return;
    const Scaled cost = ReKlIntegrand({logs[0]}, {logs[1]}, alpha_);
    sum_.total += cost;
    if (logs[0] == kLogZero) sum_.singular_mass += Scaled::FromLog(logs[1]);
    // Moves the two masses apart by two standard errors, which are even in the
    // masses' square roots.
    std::array<double, 2> moved = logs;
    for (const int side : {0, 1}) {
      if (std::isinf(draws_[side])) continue;
      const double root = std::exp(logs[side] / 2);
      const double step = 1 / std::sqrt(draws_[side]);
      const bool larger =
          logs[side] > logs[1 - side] || (logs[0] == logs[1] && side == 1);
      moved[side] = larger ? 2 * std::log(root + step)
                           : std::max(2 * std::log(std::max(root - step, 0.0)),
                                      logs[side] - 2);
    }
    const double change =
        std::exp(ReKlIntegrand({moved[0]}, {moved[1]}, alpha_).Log()) -
        std::exp(cost.Log());
    if (std::isfinite(change)) square_error_ += Square(change);
  }

  Divergence Total() const {
    Divergence total = sum_;
    if (square_error_ > 0) total.total += {std::log(square_error_) / 2, 0, 1};
    return total;
  }

 private:
  std::array<double, 2> draws_;
  double alpha_;
  Divergence sum_;
  double square_error_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<BothWays>> CellDivergences(
    const CellQuestion& question, absl::Span<const double> radii, Work& work) {
  const std::array sides = {&question.p, &question.q};
  const double widest = std::ranges::max(radii);
  std::vector<double> rims(radii.begin(), radii.end());
  std::array<std::optional<Series>, 2> series;
  for (const int side : {0, 1}) {
    if (!As<DrawsNode>(sides[side]->measure)) continue;
    LOCALMASS_ASSIGN_OR_RETURN(
        Series offsets,
        OffsetsOrDistances(sides[side]->measure, question, work));
    LOCALMASS_RETURN_IF_ERROR(work.Spend(static_cast<double>(offsets.size())));
    const std::vector<double> sketch = offsets.View().Sketch(16 * kCutsPerSide);
    for (size_t i = 8; i < sketch.size(); i += 16) {
      // Off the draw itself, which may be an atom.
      const double rim = std::abs(sketch[i]) * (1 + 1e-9);
      if (rim > 0 && rim < widest) rims.push_back(rim);
    }
    series[side] = std::move(offsets);
  }
  std::ranges::sort(rims);
  rims.erase(std::unique(rims.begin(), rims.end()), rims.end());

  std::array<FineMasses, 2> fine;
  for (const int side : {0, 1}) {
    if (const std::optional<Series>& offsets = series[side]) {
      fine[side] = OfDraws(*offsets, rims);
    } else {
      LOCALMASS_ASSIGN_OR_RETURN(
          fine[side], OfKnown(sides[side]->measure, question, rims, work));
    }
  }

  using Cell = std::array<double, 2>;  // The log masses of p and q.
  const double p_draws = question.p.effective_draws;
  const double q_draws = question.q.effective_draws;
  std::array closed = {CostSum(p_draws, q_draws, question.alpha),
                       CostSum(q_draws, p_draws, question.alpha)};
  const auto add = [](const Cell& cell, std::array<CostSum, 2>& sums) {
    sums[0].Add(cell);
    sums[1].Add({cell[1], cell[0]});
  };
  constexpr Cell kEmpty = {kLogZero, kLogZero};
  std::array<Cell, 2> open = {Cell{fine[0].center, fine[1].center}, kEmpty};
  if (question.center_is_cell) add(std::exchange(open[0], kEmpty), closed);
  const double draws = std::min(p_draws, q_draws);
  const double log_full =
      std::log(std::max(kFewestInCell, 2 * std::sqrt(draws)) / draws);

  std::vector<BothWays> at_rims;
  for (size_t k = 0; k < rims.size(); ++k) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(100));
    for (const int half : {0, 1}) {
      Cell& cell = open[half];
      for (const int side : {0, 1})
        cell[side] = LogAddExp(cell[side], fine[side].shells[half][k]);
      if (std::max(cell[0], cell[1]) >= log_full)
        add(std::exchange(cell, kEmpty), closed);
    }
    // What is left on the two sides makes one last cell.
    std::array sums = closed;
    add({LogAddExp(open[0][0], open[1][0]), LogAddExp(open[0][1], open[1][1])},
        sums);
    at_rims.push_back({sums[0].Total(), sums[1].Total()});
  }
  std::vector<BothWays> balls;
  balls.reserve(radii.size());
  for (const double radius : radii) {
    balls.push_back(
        at_rims[std::ranges::lower_bound(rims, radius) - rims.begin()]);
  }
  return balls;
}

}  // namespace localmass::core
