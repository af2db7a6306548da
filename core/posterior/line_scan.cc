#include "core/posterior/line_scan.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr size_t kMostSeeds = 32;
constexpr size_t kMostFeatures = 256;
// Nearer to 0 than this, a formula's powers may underflow.
constexpr double kLeastReach = 0x1p-130;
constexpr double kRelativeReach = 0x1p-30;

struct ScannedPoint {
  bool HasMass() const { return std::isfinite(likelihood) && margin >= 0; }

  double x = 0;
  double prior = kLogZero;  // With the power-log factors.
  double likelihood = kLogZero;
  double margin = kInfinity;
  bool overflowed = false;
};

using Score = double (*)(const ScannedPoint&);

double LikelihoodOf(const ScannedPoint& at) {
  return at.margin >= 0 ? at.likelihood : kLogZero;
}
double PosteriorOf(const ScannedPoint& at) {
  return at.HasMass() && std::isfinite(at.prior) ? at.prior + at.likelihood
                                                 : kLogZero;
}

// Keeps the first error that it meets, and reads nothing more after that.
class Scanner {
 public:
  Scanner(const LineMeasure& prior, const Likelihood& likelihood, Work& work)
      : prior_(prior), likelihood_(likelihood), work_(work) {}

  absl::StatusOr<LineFeatures> Scan() && {
    AddKnownLandmarks();
    LayGrid();
    // A narrow window in a wall, or a narrow bar, may lie between two points.
    Refine([](const ScannedPoint& at) {
      return at.margin < 0 ? at.margin : kInfinity;
    });
    Refine([](const ScannedPoint& at) {
      return at.margin >= 0 ? -at.margin : kInfinity;
    });
    for (const Score score : {LikelihoodOf, PosteriorOf}) {
      for (const ScannedPoint& peak : Refine(score)) Mark(peak, score);
    }
    for (const ScannedPoint& dip :
         Refine([](const ScannedPoint& at) { return -LikelihoodOf(at); })) {
      Mark(dip, LikelihoodOf);
    }
    FindEdges();
    MeasureBreaks();
    LOCALMASS_RETURN_IF_ERROR(status_);
    if (std::ranges::none_of(grid_, &ScannedPoint::HasMass))
      LOCALMASS_RETURN_IF_ERROR(overflow_);
    return std::move(features_);
  }

 private:
  ScannedPoint Read(double x) {
    ScannedPoint at{.x = x};
    if (status_.ok())
      status_ = work_.Spend(10 + prior_.Cost() + likelihood_.Cost());
    if (!status_.ok()) return at;
    at.prior = prior_.LogDensity({{x}});
    if (at.prior == kLogZero) return at;
    const double zero = 0;
    const PointBlock point{{&x, 1}, &zero, 1};
    at.likelihood = 0;
    likelihood_.AddPowerLogs(point, &at.prior);
    const auto outcome =
        likelihood_.AddValues(point, &at.likelihood, &at.margin);
    status_ = outcome.status();
    if (outcome.ok() && outcome->overflows > 0) {
      at.overflowed = true;
      overflow_ = outcome->first_overflow;
    }
    if (const auto warning =
            outcome.ok() ? outcome->rounded_zero : std::nullopt) {
      work_.Warn(warning->code, warning->message);
    }
    return at;
  }

  void AddKnownLandmarks() {
    Landmarks& landmarks = features_.landmarks;
    prior_.AddLandmarks(landmarks);
    width_ = std::ranges::min(landmarks, {}, &Landmark::width).width;
    // The grid cannot straddle a break that lies on an edge of the support.
    for (size_t i = 0;
         i < std::min(landmarks.size(), kMostFeatures) && status_.ok(); ++i) {
      const double place = landmarks[i].place.high;
      if (landmarks[i].kind == Landmark::kPeak) continue;
      status_ = work_.Spend(likelihood_.CostOfDerivatives());
      if (likelihood_.SmoothnessAt({&place, 1}) == Smoothness::kBroken)
        places_[place] = Landmark::kPole;
    }
    for (const auto& factor : likelihood_.power_logs) {
      landmarks.push_back({{factor.center[0]}, width_, Landmark::kPole});
    }
    for (const Wall& wall : likelihood_.walls) {
      if (wall.inequality) continue;
      const double slope = wall.half_space.normal[0];
      const double root = wall.half_space.offset / slope;
      if (!(std::abs(root) <= kLargestInput)) continue;
      if (wall.IsHard()) {
        places_[root] = Landmark::kCorner;
      } else {
        landmarks.push_back(
            {{root}, std::min(wall.temperature / std::abs(slope), width_)});
      }
    }
  }

  // Points a few percent of a width apart, which spread out with distance.
  void LayGrid() {
    Landmarks seeds = features_.landmarks;
    for (const auto& [place, kind] : places_)
      seeds.push_back({{place}, width_, kind});
    Values xs = {0};
    for (size_t i = 0; i < seeds.size(); i += 1 + seeds.size() / kMostSeeds) {
      const auto& [place, width, kind] = seeds[i];
      xs.push_back(place.high);
      double step = 1.0 / 64;
      while (step < 30) {
        for (const double sign : {-1, 1}) {
          xs.push_back(place.high + sign * width * std::sinh(step));
          if (step > 3)
            xs.push_back(place.high + sign * width * std::exp(-step));
        }
        step += (1 + step) / 64;
      }
    }
    std::erase_if(xs, [](double x) { return !(std::abs(x) <= kLargestInput); });
    std::ranges::sort(xs);
    xs.erase(std::unique(xs.begin(), xs.end()), xs.end());
    for (const double x : xs) grid_.push_back(Read(x));
  }

  // Narrows a bracket of a maximum down to neighbouring doubles.
  ScannedPoint Mode(double low, ScannedPoint best, double high, Score score) {
    for (int i = 0; i < 200 && score(best) < kInfinity; ++i) {
      const bool above = high - best.x > best.x - low;
      double& end = above ? high : low;
      double x = std::lerp(best.x, end, 0.382);
      if (x == best.x) x = std::nextafter(x, end);
      if (x == end) break;
      const ScannedPoint trial = Read(x);
      if (score(trial) > score(best)) {
        (above ? low : high) = best.x;
        best = trial;
      } else {
        end = x;
      }
    }
    return best;
  }

  // Finds the score's local maxima, and adds them to the grid.
  std::vector<ScannedPoint> Refine(Score score) {
    std::vector<size_t> humps;
    for (size_t i = 1; i + 1 < grid_.size(); ++i) {
      const auto [low, high] =
          std::minmax({score(grid_[i - 1]), score(grid_[i + 1])});
      const double here = score(grid_[i]);
      if (std::isfinite(low) && here >= high &&
          here - low > 1e-10 * (1 + std::abs(low))) {
        humps.push_back(i);
      }
    }
    std::ranges::stable_sort(humps, std::greater(),
                             [&](size_t i) { return PosteriorOf(grid_[i]); });
    if (humps.size() > kMostFeatures) humps.resize(kMostFeatures);
    std::vector<ScannedPoint> summits;
    summits.reserve(humps.size());
    for (const size_t i : humps) {
      summits.push_back(Mode(grid_[i - 1].x, grid_[i], grid_[i + 1].x, score));
    }
    grid_.insert(grid_.end(), summits.begin(), summits.end());
    std::ranges::sort(grid_, {}, &ScannedPoint::x);
    grid_.erase(std::unique(grid_.begin(), grid_.end(),
                            [](const ScannedPoint& a, const ScannedPoint& b) {
                              return a.x == b.x;
                            }),
                grid_.end());
    return summits;
  }

  // Records an extremum as a pole, or as a peak with its width.
  void Mark(const ScannedPoint& at, Score score) {
    const auto change = [&](double step) {
      return std::max(std::abs(score(Read(at.x - step)) - score(at)),
                      std::abs(score(Read(at.x + step)) - score(at)));
    };
    if (!at.HasMass()) return;  // FindEdges takes these.
    // Next to a pole that no double stands on, each scale changes it alike.
    const double near = change(0x1p-44 * std::abs(at.x));
    if (score == LikelihoodOf && near > 1e-3 && near < kInfinity &&
        change(0x1p-36 * std::abs(at.x)) < 8 * near) {
      places_[at.x] = Landmark::kPole;
      return;
    }
    double width = width_;
    while (width > 1e-15 * std::abs(at.x) + kSmallestScale && change(width) > 2)
      width /= 4;
    features_.landmarks.push_back({{at.x}, width});
  }

  // Of mass, between a point that has it and one that does not.
  double Edge(ScannedPoint inside, ScannedPoint outside) {
    while (true) {
      const double middle = std::midpoint(inside.x, outside.x);
      if (std::max(std::abs(inside.x), std::abs(outside.x)) < kLeastReach)
        return 0;
      if (middle == inside.x || middle == outside.x) break;
      const ScannedPoint trial = Read(middle);
      (trial.HasMass() ? inside : outside) = trial;
    }
    if (outside.overflowed &&
        PosteriorOf(inside) + std::log(std::abs(inside.x)) > log_bulk_ - 25) {
      work_.Warn("FORMULA_OVERFLOW",
                 absl::StrCat(
                     "Points at which a formula overflows were given no mass: ",
                     overflow_.message(), "."));
    }
    const bool closed =
        inside.margin == 0 ||
        likelihood_.SmoothnessAt({&inside.x, 1}) == Smoothness::kBroken;
    return closed ? inside.x : outside.x;
  }

  void FindEdges() {
    for (size_t i = 1; i < grid_.size(); ++i) {
      log_bulk_ =
          std::max(log_bulk_, PosteriorOf(grid_[i]) +
                                  std::log(grid_[i].x - grid_[i - 1].x));
    }
    for (size_t i = 1; i < grid_.size() && status_.ok(); ++i) {
      const ScannedPoint& below = grid_[i - 1];
      const ScannedPoint& above = grid_[i];
      if (LikelihoodOf(below) == kInfinity &&
          LikelihoodOf(above) == kInfinity) {
        status_ = Improper(
            absl::StrCat("the likelihood is infinite around w = ", below.x));
      }
      const auto is_read = [&](const ScannedPoint& at) {
        return prior_.LogDensity({{at.x}}) > kLogZero;
      };
      if (below.HasMass() == above.HasMass() || !is_read(below) ||
          !is_read(above))
        continue;
      const double edge =
          below.HasMass() ? Edge(below, above) : Edge(above, below);
      const auto known =
          places_.lower_bound(edge - 4 * kEpsilon * std::abs(edge));
      const bool same = known != places_.end() &&
                        known->first <= edge + 4 * kEpsilon * std::abs(edge);
      places_[same ? known->first : edge] = Landmark::kPole;
    }
  }

  // Three readings on each side part the power from the slope.
  void MeasureBreaks() {
    for (auto at = places_.begin(); at != places_.end(); ++at) {
      const double place = at->first;
      double reach = std::max(kRelativeReach * std::abs(place), kLeastReach);
      if (at != places_.begin())
        reach = std::min(reach, (place - std::prev(at)->first) / 8);
      if (std::next(at) != places_.end())
        reach = std::min(reach, (std::next(at)->first - place) / 8);
      Break& found = features_.breaks.emplace_back(
          Break{place, std::ldexp(1, std::ilogb(reach))});
      for (const Side side : {Side::kBelow, Side::kAbove}) {
        const auto read = [&](double reaches) {
          return LikelihoodOf(Read(place + Sign(side) * reaches * found.reach));
        };
        const double one = read(1);
        const double two = read(2);
        const double four = read(4);
        const double slope = (four - two) - (two - one);
        const double power = (two - one - slope) / kLog2;
        const double noise = 1e-9 + 64 * kEpsilon * std::abs(one);
        Break::Trend& trend = found.sides[side == Side::kAbove];
        // A fourth reading tells a trend from rounding, or from no power law.
        if (std::abs(read(8) - four - power * kLog2 - 4 * slope) <
            1e-3 + 8 * noise) {
          trend = {one - slope, std::abs(power) < noise ? 0 : power, slope};
        } else if (std::isfinite(one)) {
          trend.level = one;
        }
      }
      features_.landmarks.push_back({{place}, WidthBeside(place), at->second});
    }
  }

  // The mass may be pressed against a wall.
  double WidthBeside(double place) {
    double width = width_;
    const auto falls = [&](double step) {
      return PosteriorOf(Read(place + step / 2)) -
                 PosteriorOf(Read(place + step)) >
             50;
    };
    while (width > kRelativeReach * std::abs(place) + kLeastReach &&
           (falls(width) || falls(-width))) {
      width /= 4;
    }
    return width;
  }

  const LineMeasure& prior_;
  const Likelihood& likelihood_;
  Work& work_;
  absl::Status status_;
  absl::Status overflow_;
  double width_ = 0;  // The prior's finest.
  double log_bulk_ = kLogZero;
  std::vector<ScannedPoint> grid_;
  std::map<double, Landmark::Kind> places_;  // Of the breaks.
  LineFeatures features_;
};

}  // namespace

absl::StatusOr<LineFeatures> ScanLine(const LineMeasure& prior,
                                      const Likelihood& likelihood,
                                      Work& work) {
  return Scanner(prior, likelihood, work).Scan();
}

}  // namespace localmass::core
