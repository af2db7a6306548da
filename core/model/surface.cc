#include "core/model/surface.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/exec/status_macros.h"
#include "core/prepare/distance.h"
#include "core/sampling/landscape.h"

namespace localmass::core {
namespace {

// A stencil's step, as a share of the length over which the function changes.
// Truncation and rounding then both stay near 1e-11.
constexpr double kStep = 1e-2;
constexpr int kNodes = 7;

struct Slopes {
  double first = 0;
  double second = 0;
};

// Of the polynomial through f at `before` steps below 0, and the rest above.
Slopes ByStencil(absl::FunctionRef<double(double)> f, double step, int before) {
  std::array<double, kNodes> table;
  for (int k = 0; k < kNodes; ++k) table[k] = f((k - before) * step);
  for (int order = 1; order < kNodes; ++order) {
    for (int k = kNodes - 1; k >= order; --k) {
      table[k] = (table[k] - table[k - 1]) / order;
    }
  }
  double value = 0;
  Slopes slopes;
  for (int k = kNodes - 1; k >= 0; --k) {
    slopes.second = slopes.second * (before - k) + 2 * slopes.first;
    slopes.first = slopes.first * (before - k) + value;
    value = value * (before - k) + table[k];
  }
  return {slopes.first / step, slopes.second / step / step};
}

Slopes SlopesOfLine(const LineMeasure& line, double x) {
  Landmarks landmarks;
  line.AddLandmarks(landmarks);
  double length = kInfinity;
  double below = kInfinity;  // To the nearest corners.
  double above = kInfinity;
  for (const Landmark& mark : landmarks) {
    const double offset = Place{x}.Minus(mark.place);
    length = std::min(length, std::max(mark.width, std::abs(offset) / 10));
    if (mark.kind == Landmark::kPeak) continue;
    double& room = KindAt(line, mark) != Spot::kCorner ? length
                   : offset > 0                        ? below
                                                       : above;
    room = std::min(room, std::abs(offset));
  }
  const double step = kStep * std::min(length, below + above);
  const auto steps_in = [&](double room) {
    return static_cast<int>(std::min(0.99 * room / step, kNodes - 1.0));
  };
  if (!(step > 0)) return {};
  const int before = std::max(std::min(kNodes / 2, steps_in(below)),
                              kNodes - 1 - steps_in(above));
  return ByStencil(
      [&](double t) {
        return line.LogDensity({{x}, t});
      },
      step, before);
}

// Adds the derivatives of f(g), given those of f and of g.
void AddComposition(const Slopes& f, const Derivatives& g, size_t first,
                    Derivatives& sum) {
  if (f.first == 0 && f.second == 0) return;
  sum.Add(g, f.first, first);
  for (size_t i = 0; i < g.dimension(); ++i) {
    for (size_t j = 0; j < g.dimension(); ++j) {
      sum.Second(first + i, first + j) +=
          f.second * g.gradient[i] * g.gradient[j];
    }
  }
}

// For a function of the distance from `center`, which is smooth up to `rim`.
void AddRadialFunction(absl::FunctionRef<double(double)> f, Broadcast center,
                       double rim, absl::Span<const double> point, size_t first,
                       Derivatives& sum) {
  const int64_t d = std::ssize(point);
  const double t = DistanceBetween(center, Broadcast(point), d).value;
  if (t == 0) return;
  Derivatives distance(d);
  Values& direction = distance.gradient;
  for (int64_t i = 0; i < d; ++i) direction[i] = (point[i] - center[i]) / t;
  for (int64_t i = 0; i < d; ++i) {
    for (int64_t j = 0; j < d; ++j) {
      distance.Second(i, j) =
          ((i == j ? 1 : 0) - direction[i] * direction[j]) / t;
    }
  }
  AddComposition(ByStencil([&](double step) { return f(t + step); },
                           kStep * std::min(t, rim - t), kNodes / 2),
                 distance, first, sum);
}

void AddBlock(const Term::Block& block, const Values& point, Derivatives& sum) {
  const int64_t d = block.measure.dimension();
  const auto own = absl::MakeSpan(point).subspan(block.first, d);
  if (const auto* gaussian = As<GaussianNode>(block.measure)) {
    return sum.Add(DifferentiateGaussian(*gaussian, own), 1, block.first);
  }
  const RadialNode& radial = *As<RadialNode>(block.measure);
  const RadialProfile& profile = radial.profile;
  AddRadialFunction(
      [&](double t) {
        const double log = std::log(t);
        return profile.LogDensity(profile.Depth(t - profile.max_radius, log),
                                  log) -
               static_cast<double>(d - 1) * log;
      },
      Broadcast(radial.center), profile.max_radius, own, block.first, sum);
}

Slopes SlopesOfWall(const Wall& wall, double margin, double barrier) {
  if (wall.IsHard()) {
    if (barrier == 0) return {};
    return {barrier / margin, -barrier / Square(margin)};
  }
  const double outside = std::exp(-Softplus(margin / wall.temperature));
  const double slope = outside / wall.temperature;
  return {slope, -slope * (1 - outside) / wall.temperature};
}

void AddWeighing(const Term::Weighing& weighing, const Values& point,
                 double barrier, Derivatives& sum) {
  const size_t first = weighing.first;
  const Likelihood& likelihood = *weighing.likelihood;
  const auto own = absl::MakeSpan(point).subspan(first, likelihood.dimension);
  for (const RegressionLikelihood& regression : likelihood.regressions) {
    sum.Add(regression.Differentiate(own), 1, first);
  }
  for (const auto& formula : likelihood.formulas) {
    sum.Add(formula.expression.Differentiate(own), 1, first);
  }
  for (const auto& factor : likelihood.power_logs) {
    AddRadialFunction([&](double t) { return factor.At(std::log(t)); },
                      Broadcast(factor.center), kInfinity, own, first, sum);
  }
  for (const Wall& wall : likelihood.walls) {
    AddComposition(SlopesOfWall(wall, wall.MarginAt(own), barrier),
                   wall.Differentiate(own), first, sum);
  }
}

Derivatives DifferentiateTerm(const Term& term, const Values& point,
                              double barrier) {
  Derivatives sum(point.size());
  for (size_t j = 0; j < term.coordinates.size(); ++j) {
    if (const LineMeasure* line = term.coordinates[j].line.get()) {
      const Slopes slopes = SlopesOfLine(*line, point[j]);
      sum.gradient[j] = slopes.first;
      sum.Second(j, j) = slopes.second;
    }
  }
  for (const Term::Block& block : term.blocks) AddBlock(block, point, sum);
  for (const Term::Weighing& weighing : term.weighings) {
    AddWeighing(weighing, point, barrier, sum);
  }
  return sum;
}

double HeightOfTerm(const Term& term, const Values& point, double barrier) {
  const Values zeros(point.size());
  const PointBlock block{point, zeros.data(), 1};
  double height = term.log_weight;
  for (size_t j = 0; j < term.coordinates.size(); ++j) {
    const LineMeasure* line = term.coordinates[j].line.get();
    if (line) height += line->LogDensity({{point[j]}});
  }
  for (const auto& [first, measure] : term.blocks) {
    AddBlockDensities(measure, block.Coordinates(first, measure.dimension()),
                      &height);
  }
  for (const auto& [first, likelihood] : term.weighings) {
    const PointBlock own = block.Coordinates(first, likelihood->dimension);
    for (const Wall& wall : likelihood->walls) {
      if (!wall.IsHard()) continue;
      const double margin = wall.MarginAt(own.origin);
      if (!(margin >= 0)) return kLogZero;
      if (barrier > 0) height += barrier * std::log(margin);
    }
    likelihood->AddPowerLogs(own, &height);
    // Behind a wall, as this pretends to be, a NaN is a cliff and no error.
    double margin = -1;
    likelihood->AddValues(own, &height, &margin).IgnoreError();
  }
  return height < kInfinity ? height : kLogZero;
}

}  // namespace

Surface::Surface(
    std::vector<Term> terms,
    const std::vector<std::shared_ptr<const Likelihood>>& likelihoods)
    : terms_(std::move(terms)) {
  if (terms_.size() == 1) shared_.weighings.swap(terms_[0].weighings);
  for (const auto& likelihood : likelihoods) {
    shared_.weighings.push_back({0, likelihood});
  }
  std::vector<Term> all = terms_;
  all.push_back(shared_);
  spots_ = SpotsOf(all);
  for (const Term& term : all) {
    const auto d = static_cast<double>(term.coordinates.size());
    cost_ += 5 * d + d * d / 20;
    cost_of_derivatives_ += 50 * d + d * d * d / 20;
    for (const Term::Weighing& weighing : term.weighings) {
      cost_ += 2 * weighing.likelihood->Cost();
      cost_of_derivatives_ += weighing.likelihood->CostOfDerivatives();
      rows_ += weighing.likelihood->Rows();
    }
  }
}

absl::StatusOr<double> Surface::Height(const Values& point, double barrier,
                                       Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(cost_));
  double prior = kLogZero;
  for (const Term& term : terms_) {
    prior = LogAddExp(prior, HeightOfTerm(term, point, 0));
  }
  return prior == kLogZero ? prior
                           : prior + HeightOfTerm(shared_, point, barrier);
}

absl::StatusOr<Derivatives> Surface::Differentiate(const Values& point,
                                                   double barrier,
                                                   Work& work) const {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(cost_of_derivatives_));
  Values heights;
  double total = kLogZero;
  for (const Term& term : terms_) {
    total =
        LogAddExp(total, heights.emplace_back(HeightOfTerm(term, point, 0)));
  }
  // The log of a sum has its terms' mean curvature, plus their slopes'
  // variance.
  Derivatives sum(point.size());
  std::vector<std::pair<double, Derivatives>> slopes;
  for (size_t k = 0; k < terms_.size(); ++k) {
    const double share = std::exp(heights[k] - total);
    if (!(share > 0)) continue;
    Derivatives own = DifferentiateTerm(terms_[k], point, 0);
    sum.Add(own, share);
    if (terms_.size() > 1) slopes.emplace_back(share, std::move(own));
  }
  for (auto& [share, own] : slopes) {
    for (size_t j = 0; j < point.size(); ++j)
      own.gradient[j] -= sum.gradient[j];
    AddComposition({.second = share}, own, 0, sum);
  }
  sum.Add(DifferentiateTerm(shared_, point, barrier));
  return sum;
}

double Surface::MarginAt(const Values& point) const {
  double least = kInfinity;
  for (const auto& [first, likelihood] : shared_.weighings) {
    const auto own =
        absl::MakeSpan(point).subspan(first, likelihood->dimension);
    for (const Wall& wall : likelihood->walls) {
      if (wall.IsHard()) least = std::min(least, wall.MarginAt(own));
    }
  }
  return least;
}

double Surface::Noise(double height) const {
  return kEpsilon * (64 + std::sqrt(rows_)) * (1 + std::abs(height)) +
         4 * kEpsilon * rows_;
}

}  // namespace localmass::core
