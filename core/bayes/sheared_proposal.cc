#include "core/bayes/sheared_proposal.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr double kPointsForShear = 2048;
// Every so many of those also give the marginal. It is odd, since Sobol points
// that are a power of 2 apart lie together.
constexpr size_t kStrideForMarginal = 31;
// Knots spread as the hyperbolic sine of multiples of this.
constexpr double kKnotStep = 0.15;
constexpr int kMostKnotsToOneSide = 120;
// The table ends where its logarithm has fallen by this much.
constexpr double kDepthOfTable = 25;
// A power of the marginal, which widens the table a little.
constexpr double kPowerOfMarginal = 0.9;
// The new parts get about this many points for each that the guard gets.
constexpr int kPointsPerGuard = 8;

// A law on the line whose log density is linear between knots.
class LogLinearTable {
 public:
  // There are at least two knots, and one level is finite.
  explicit LogLinearTable(const std::map<double, double>& levels) {
    double top = kLogZero;
    for (const auto& [knot, level] : levels) top = std::max(top, level);
    for (const auto& [knot, level] : levels) {
      knots_.push_back(knot);
      logs_.push_back(kPowerOfMarginal *
                      std::max(level - top, -2 * kDepthOfTable));
    }
    for (size_t k = 0; k + 1 < knots_.size(); ++k) {
      cumulative_.push_back(cumulative_.back() +
                            (knots_[k + 1] - knots_[k]) * std::exp(logs_[k]) *
                                Exprel(logs_[k + 1] - logs_[k]));
    }
    const double total = cumulative_.back();
    for (double& log : logs_) log -= std::log(total);
    for (double& mass : cumulative_) mass /= total;
  }

  double Quantile(double u) const {
    const size_t k = CellOf(cumulative_, u);
    const double share =
        (u - cumulative_[k]) / (cumulative_[k + 1] - cumulative_[k]);
    const double rise = logs_[k + 1] - logs_[k];
    const double t =
        rise == 0 ? share : std::log1p(share * std::expm1(rise)) / rise;
    return std::lerp(knots_[k], knots_[k + 1], std::fmin(std::fmax(t, 0), 1));
  }

  double LogDensity(double x) const {
    if (!(x >= knots_.front() && x <= knots_.back())) return kLogZero;
    const size_t k = CellOf(knots_, x);
    return std::lerp(logs_[k], logs_[k + 1],
                     (x - knots_[k]) / (knots_[k + 1] - knots_[k]));
  }

 private:
  static size_t CellOf(const Values& edges, double x) {
    return std::upper_bound(edges.begin() + 1, edges.end() - 1, x) -
           edges.begin() - 1;
  }

  Values knots_;
  Values logs_;
  Values cumulative_ = {0};
};

// The map from the other coordinates, and a value of the one, to a point.
struct Shear {
  Points Join(const Points& others, const Values& values) const {
    Points points(others.count, others.dimension + 1);
    for (size_t i = 0; i < points.count; ++i) {
      points.At(i, axis) = values[i];
      for (size_t j = 0; j < others.dimension; ++j) {
        points.At(i, j < axis ? j : j + 1) =
            others.At(i, j) + slopes[j] * (values[i] - anchor);
      }
    }
    return points;
  }

  Points OthersOf(const Points& points) const {
    Points others(points.count, points.dimension - 1);
    for (size_t i = 0; i < points.count; ++i) {
      for (size_t j = 0; j < others.dimension; ++j) {
        others.At(i, j) = points.At(i, j < axis ? j : j + 1) -
                          slopes[j] * (points.At(i, axis) - anchor);
      }
    }
    return others;
  }

  size_t axis = 0;
  double anchor = 0;  // Where the one coordinate was held.
  Values slopes;
};

class ShearedProposal final : public Proposal {
 public:
  // `others` is null where there are none.
  ShearedProposal(Shear shear, LogLinearTable table,
                  std::shared_ptr<const Proposal> others)
      : shear_(std::move(shear)),
        table_(std::move(table)),
        others_(std::move(others)) {}

  Points Draw(const Points& uniforms) const override {
    Values values(uniforms.count);
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = table_.Quantile(uniforms.At(i, 0));
    if (!others_) return shear_.Join({uniforms.count, 0}, values);
    Points rest(uniforms.count, uniforms.dimension - 1);
    std::copy(uniforms.values.begin() + std::ssize(values),
              uniforms.values.end(), rest.values.begin());
    return shear_.Join(others_->Draw(rest), values);
  }

  Values LogDensities(const Points& points) const override {
    Values logs = others_ ? others_->LogDensities(shear_.OthersOf(points))
                          : Values(points.count);
    for (size_t i = 0; i < points.count; ++i) {
      const double own = table_.LogDensity(points.At(i, shear_.axis));
      logs[i] = own == kLogZero ? own : logs[i] + own;
    }
    return logs;
  }

 private:
  Shear shear_;
  LogLinearTable table_;
  std::shared_ptr<const Proposal> others_;
};

// Points of the other coordinates.
struct HeldPoints {
  // With the density's own value at each, and so a weight.
  absl::StatusOr<Values> LogWeights(const LogDensity& density,
                                    const Shear& shear, double value,
                                    Work& work) const {
    LOCALMASS_ASSIGN_OR_RETURN(
        Values logs,
        density.LogDensities(shear.Join(points, Values(points.count, value)),
                             work));
    for (size_t i = 0; i < logs.size(); ++i) {
      logs[i] =
          std::isfinite(log_proposal[i]) ? logs[i] - log_proposal[i] : kLogZero;
    }
    return logs;
  }

  HeldPoints Thinned() const {
    HeldPoints few{
        {(points.count + kStrideForMarginal - 1) / kStrideForMarginal,
         points.dimension}};
    for (size_t i = 0; i < few.points.count; ++i) {
      few.log_proposal.push_back(log_proposal[i * kStrideForMarginal]);
      for (size_t j = 0; j < points.dimension; ++j)
        few.points.At(i, j) = points.At(i * kStrideForMarginal, j);
    }
    return few;
  }

  Points points = {1, 0};
  Values log_proposal;
};

absl::StatusOr<HeldPoints> DrawHeldPoints(const MixtureProposal& mixture,
                                          size_t dimension, uint64_t seed,
                                          Work& work) {
  if (dimension == 0) return HeldPoints{.log_proposal = {0}};
  const auto rounds = std::bit_ceil(
      static_cast<uint32_t>(std::ceil(kPointsForShear / mixture.Units())));
  const Stratum stratum{mixture, dimension,
                        [](const Points&) { return std::vector<Values>(); }};
  HeldPoints held;
  LOCALMASS_RETURN_IF_ERROR(DrawAndWeigh(
      stratum,
      {.seed = seed,
       .end = rounds,
       .points_in_block = rounds * static_cast<uint32_t>(mixture.Units())},
      work, [&](WeightedPoints& block) {
        held = {std::move(block.points), std::move(block.log_proposal)};
      }));
  return held;
}

// The slope of each other coordinate's mean is its covariance with the slope of
// the log density along the axis. That needs no Hessian, which a corner or a
// pole in the prior would spoil.
absl::Status FitSlopes(const LogDensity& density, const HeldPoints& held,
                       double step, Shear& shear, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const Values here, held.LogWeights(density, shear, shear.anchor, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const Values there,
      held.LogWeights(density, shear, shear.anchor + step, work));
  const double top = std::ranges::max(here);
  Values weights(here.size());
  Values scores(here.size());
  double total = 0;
  double mean_score = 0;
  for (size_t i = 0; i < here.size(); ++i) {
    if (!std::isfinite(there[i] - here[i])) continue;
    weights[i] = std::exp(here[i] - top);
    scores[i] = (there[i] - here[i]) / step;
    total += weights[i];
    mean_score += weights[i] * scores[i];
  }
  mean_score /= total;
  for (size_t j = 0; j < shear.slopes.size(); ++j) {
    double sum = 0;
    for (size_t i = 0; i < here.size(); ++i) {
      if (weights[i] > 0)
        sum += weights[i] * (scores[i] - mean_score) * held.points.At(i, j);
    }
    if (std::isfinite(sum / total)) shear.slopes[j] = sum / total;
  }
  return absl::OkStatus();
}

// The log marginal at knots that spread out from the anchor.
absl::StatusOr<std::map<double, double>> TabulateMarginal(
    const LogDensity& density, const HeldPoints& held, const Shear& shear,
    const CoordinateRange& range, double width, Work& work) {
  std::map<double, double> levels;
  double top = kLogZero;
  for (const double sign : {-1.0, 1.0}) {
    for (int k = 0; k <= kMostKnotsToOneSide; ++k) {
      const double wanted =
          shear.anchor + sign * width * std::sinh(k * kKnotStep);
      const double knot = std::clamp(wanted, range.from, range.to);
      // The prior may have a zero or a pole at an end.
      const double inset = width / 100;
      const double place =
          std::min(std::max(knot, range.from + inset), range.to - inset);
      LOCALMASS_ASSIGN_OR_RETURN(const Values logs,
                                 held.LogWeights(density, shear, place, work));
      Scaled sum;
      for (const double log : logs) sum += Scaled::FromLog(log);
      levels[knot] = sum.Log();
      top = std::max(top, sum.Log());
      if (knot != wanted || sum.Log() < top - kDepthOfTable) break;
    }
  }
  if (!std::isfinite(top) || levels.size() < 2) levels.clear();
  return levels;
}

}  // namespace

absl::Status AddShearedProposal(const CoordinateRange& range, uint64_t seed,
                                FittedSampler& sampler, Work& work) {
  if (sampler.modes.empty() || sampler.mixture.parts.empty())
    return absl::OkStatus();
  const RestrictedDensity& density = sampler.density;
  const ModeExtent& mode = sampler.modes[0];
  const double width = std::min(mode.narrowest, (range.to - range.from) / 8);
  if (!(width > 0 && width < kInfinity)) return absl::OkStatus();
  const double step = width / 1000;
  Shear shear{.axis = static_cast<size_t>(
                  std::ranges::find(density.free(), range.coordinate) -
                  density.free().begin()),
              .anchor = std::min(
                  std::max(mode.point[range.coordinate], range.from + 2 * step),
                  range.to - 2 * step),
              .slopes = Values(density.dimension() - 1)};

  Component component = density.component();
  component.likelihoods.pop_back();
  component.coordinates[range.coordinate] = {.fixed = shear.anchor};
  const auto others = RestrictedDensity::Of(std::move(component), {});
  if (!others) return absl::OkStatus();
  MixtureProposal mixture{.parts = {{}}};
  if (others->dimension() > 0) {
    LOCALMASS_ASSIGN_OR_RETURN(
        ProposalFit fit, FitProposal(*others, Effort::kThorough, seed, work));
    if (fit.log_mass == kLogZero) return absl::OkStatus();
    mixture = std::move(fit.mixture);
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const HeldPoints held,
      DrawHeldPoints(mixture, others->dimension(), ~seed, work));
  LOCALMASS_RETURN_IF_ERROR(FitSlopes(density, held, step, shear, work));
  LOCALMASS_ASSIGN_OR_RETURN(
      const auto levels,
      TabulateMarginal(density, held.Thinned(), shear, range, width, work));
  if (levels.empty()) return absl::OkStatus();

  const LogLinearTable table(levels);
  const auto factor = static_cast<int>(std::bit_ceil(static_cast<unsigned>(
      kPointsPerGuard * sampler.mixture.Units() / mixture.Units())));
  for (const MixtureProposal::Part& part : mixture.parts) {
    sampler.mixture.parts.push_back(
        {std::make_shared<const ShearedProposal>(shear, table, part.proposal),
         factor * part.units});
  }
  return absl::OkStatus();
}

}  // namespace localmass::core
