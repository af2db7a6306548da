#include "core/audit/multiscale_scan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <set>
#include <vector>

namespace localmass::core {
namespace {

constexpr int kFewestCells = 128;
constexpr double kMostCells = 4096;
// Finer cells would hold too few draws to show anything.
constexpr double kFewestRowsInCell = 32;
// In the fewest cells, of which 13 hold 10%. Narrow runs must fit a spike
// closely, so they come in more widths and start at more places.
constexpr std::array kWidths = {1, 2, 3, 4, 6, 8, 13, 20, 32, 64};
constexpr std::array<size_t, 4> kTailWidths = {3, 7, 13, 26};
constexpr int kStartsInNarrowRun = 6;
constexpr int kStartsInWideRun = 3;
constexpr double kCostOfRuling = 15;

struct Edge {
  double x = 0;
  double p = 0;  // The masses below it.
  double q = 0;
};

struct ScannedInterval {
  double Pooled() const { return (p + q) / 2; }

  Interval interval;
  double p = 0;
  double q = 0;
  double share_of_risk = 0;      // Within its family.
  std::optional<LineBall> atom;  // Its ball, which is a whole step if rounded.
  double place_of_atom = 0;
};

class Scan {
 public:
  Scan(AuditSide& p, AuditSide& q, const AuditOptions& options, double risk)
      : p_(p), q_(q), options_(options), risk_(risk) {}

  Decision Decide() {
    const int cells = CellCount();
    const std::vector<Edge> table = Tabulate(2 * cells);
    AddAtoms();
    AddGaps(table);
    const std::vector<Edge> edges = CellEdges(table, cells);
    AddRuns(edges);
    AddTails(edges);
    std::ranges::stable_sort(candidates_, std::greater(),
                             &ScannedInterval::Pooled);

    std::optional<Decision> worst;
    double evidence = 0;
    for (const ScannedInterval& candidate : candidates_) {
      const bool must_show = !worst || candidate.Pooled() >= kPooledMassToShow;
      if (!must_show && !MayDiffer(candidate)) continue;
      const Decision decision = Try(candidate);
      evidence = std::max(evidence, decision.ruling.evidence);
      if (!must_show && decision.ruling.Tier() < 2) continue;
      if (!worst || Severity(decision) > Severity(*worst)) worst = decision;
    }
    worst->evidence = evidence;
    if (worst->ruling.verdict == Verdict::kKept)
      worst->kept_down_to = SmallestKept();
    return *worst;
  }

 private:
  // More rows earn finer cells, until four fit in a loss of the resolution.
  int CellCount() const {
    const auto rows = static_cast<double>(p_.Rows() + q_.Rows());
    const double most = std::min(
        {8 / options_.resolution, kMostCells, rows / kFewestRowsInCell});
    int cells = kFewestCells;
    while (2 * cells <= most) cells *= 2;
    return cells;
  }

  Edge EdgeAt(double x) { return {x, p_.MassBelow(x), q_.MassBelow(x)}; }

  // Rounded draws tell masses exactly only up to the ends of their steps.
  double OnStepEnd(double x, Side side) const {
    return CoarserRounding(p_, q_, x).CellEnd(x, side);
  }

  std::vector<Edge> Tabulate(int cuts_each) {
    std::vector<double> cuts;
    std::ranges::merge(p_.Cuts(cuts_each), q_.Cuts(cuts_each),
                       std::back_inserter(cuts));
    std::vector<Edge> table = {{-kInfinity, 0, 0}};
    for (const double x : cuts) table.push_back(EdgeAt(x));
    table.push_back({kInfinity, 1, 1});
    return table;
  }

  std::vector<Edge> CellEdges(const std::vector<Edge>& table, int cells) {
    const auto pooled = [](const Edge& edge) { return (edge.p + edge.q) / 2; };
    std::vector<Edge> edges = {table.front()};
    auto next = table.begin() + 1;
    for (int i = 1; i < cells; ++i) {
      const double level = static_cast<double>(i) / cells;
      while (pooled(*next) < level) ++next;
      const Edge& nearest =
          pooled(*next) - level < level - pooled(next[-1]) ? *next : next[-1];
      const double x =
          std::max(OnStepEnd(nearest.x, Side::kAbove), edges.back().x);
      edges.push_back(x == nearest.x ? nearest : EdgeAt(x));
    }
    edges.push_back(table.back());
    return edges;
  }

  void AddRuns(const std::vector<Edge>& edges) {
    const int cells = static_cast<int>(edges.size()) - 1;
    const int fineness = cells / kFewestCells;
    std::vector<int> widths;
    for (int width = 1; width < fineness; width *= 2) widths.push_back(width);
    for (const int width : kWidths) widths.push_back(width * fineness);
    families_ += static_cast<int>(widths.size());
    for (const int width : widths) {
      const bool is_wide = width >= kPooledMassToShow * cells;
      const int stride = std::max(
          width / (is_wide ? kStartsInWideRun : kStartsInNarrowRun), 1);
      const int runs = (cells - width + stride - 1) / stride + 1;
      for (int run = 0; run < runs; ++run) {
        const int first = std::min(run * stride, cells - width);
        AddBetween(edges[first], edges[first + width], 1.0 / runs);
      }
    }
  }

  // Tails are what is most often lost, and few, so they earn a share of their
  // own.
  void AddTails(const std::vector<Edge>& edges) {
    ++families_;
    const size_t cells = edges.size() - 1;
    const double share = 0.5 / kTailWidths.size();
    for (const size_t width : kTailWidths) {
      const size_t count = width * cells / kFewestCells;
      AddBetween(edges.front(), edges[count], share);
      AddBetween(edges[cells - count], edges.back(), share);
    }
  }

  void AddBetween(const Edge& from, const Edge& to, double share_of_risk) {
    const ScannedInterval candidate = {{from.x, to.x},
                                       std::max(to.p - from.p, 0.0),
                                       std::max(to.q - from.q, 0.0),
                                       share_of_risk};
    if (candidate.Pooled() > 0) candidates_.push_back(candidate);
  }

  // Cells seldom fit a hole or a missing mode exactly, and a few stray draws at
  // its ends would halve the evidence.
  void AddGaps(const std::vector<Edge>& table) {
    ++families_;
    for (const auto& [side, own, other] :
         {std::tuple(&p_, &Edge::p, &Edge::q), {&q_, &Edge::q, &Edge::p}}) {
      double largest = 0;
      double place = 0;
      for (size_t first = 0, last = 1; last < table.size(); ++last) {
        if (table[last].*own != table[first].*own) first = last;
        const double mass = table[last].*other - table[first].*other;
        if (mass <= largest) continue;
        largest = mass;
        place = table[first].x;
      }
      const std::optional<Interval> gap = side->GapAround(place);
      if (largest == 0 || !gap) continue;
      const double lower = OnStepEnd(gap->lower, Side::kAbove);
      const double upper = OnStepEnd(gap->upper, Side::kBelow);
      if (lower >= upper) continue;
      AddBetween(EdgeAt(lower), EdgeAt(upper),
                 0.5 / static_cast<double>(side->Rows() + 1));
    }
  }

  void AddAtoms() {
    std::set<double> places;
    for (AuditSide* side : {&p_, &q_}) {
      for (const double place : side->HeaviestAtoms()) places.insert(place);
    }
    families_ += places.empty() ? 0 : 1;
    for (const double place : places) {
      const Interval cell = {OnStepEnd(place, Side::kBelow),
                             OnStepEnd(place, Side::kAbove)};
      const LineBall ball = {
          std::midpoint(cell.lower, cell.upper),
          std::max((cell.upper - cell.lower) / 2, kAtomRadius)};
      candidates_.push_back(
          {ball.AsInterval(), p_.MassIn(ball).Value(), q_.MassIn(ball).Value(),
           1 / static_cast<double>(places.size()), ball, place});
    }
  }

  bool CountsAtAll(const ScannedInterval& candidate) const {
    return candidate.atom || Counts(candidate.p, candidate.q, options_);
  }

  bool MayDiffer(const ScannedInterval& candidate) const {
    const auto [least, most] = std::minmax(candidate.p, candidate.q);
    return most > options_.tolerated_factor * least && CountsAtAll(candidate);
  }

  Ruling RuleOnCandidate(const ScannedInterval& candidate) {
    p_.Spend(kCostOfRuling);
    const auto mass_of = [&](AuditSide& side) {
      return candidate.atom ? side.MassIn(*candidate.atom)
                            : side.MassIn(candidate.interval);
    };
    return RuleOn(mass_of(p_), mass_of(q_),
                  {.factor = options_.tolerated_factor,
                   .risk = risk_ / families_ * candidate.share_of_risk,
                   .counts = CountsAtAll(candidate)});
  }

  Decision Try(const ScannedInterval& candidate) {
    if (!range_) range_ = JointRange(p_, q_);
    // A tail is shown as far as the last draw, with a margin for the open ball.
    const double margin =
        4 * kEpsilon *
        std::max(std::abs(range_->lower), std::abs(range_->upper));
    Interval region = candidate.interval;
    if (region.lower == -kInfinity)
      region.lower = std::min(range_->lower, region.upper) - margin;
    if (region.upper == kInfinity)
      region.upper = std::max(range_->upper, region.lower) + margin;
    const LineBall ball = {
        std::midpoint(region.lower, region.upper),
        std::max((region.upper - region.lower) / 2, kAtomRadius)};
    return {.region = region,
            .ball = candidate.atom.value_or(ball),
            .ruling = RuleOnCandidate(candidate),
            .atom = candidate.atom ? std::optional(candidate.place_of_atom)
                                   : std::nullopt};
  }

  // An atom that one side lacks says more than any interval around it would.
  static std::tuple<bool, int, bool, double> Severity(
      const Decision& decision) {
    constexpr double kLogOfLacking = 7;
    const Ruling& ruling = decision.ruling;
    const auto [is_lost, tier, excess] = ruling.Severity();
    return {is_lost, tier,
            tier > 1 && decision.atom &&
                std::abs(ruling.p.Log() - ruling.q.Log()) > kLogOfLacking,
            excess};
  }

  // The pooled mass down to which every candidate is shown to be kept.
  double SmallestKept() {
    // A region that was never tried might hold so many effective draws unseen.
    constexpr double kUnseenDraws = 20;
    constexpr double kFineRounding = 0.01;
    double shown = 1;
    double unshown = 0;
    for (const ScannedInterval& candidate : candidates_) {
      if (candidate.Pooled() < kPooledMassToShow &&
          RuleOnCandidate(candidate).verdict != Verdict::kKept) {
        unshown = candidate.Pooled();
        break;
      }
      shown = candidate.Pooled();
    }
    if (Coarseness(p_, q_) > kFineRounding) return shown;
    // Discrete values have no regions of the sizes between theirs.
    const double draws =
        std::min(p_.TailEffectiveDraws(), q_.TailEffectiveDraws());
    return std::min(shown, std::max({2 * unshown, kUnseenDraws / draws,
                                     1.0 / kFewestCells}));
  }

  AuditSide& p_;
  AuditSide& q_;
  const AuditOptions& options_;
  const double risk_;
  int families_ = 0;  // Of candidates, each with an equal share of the risk.
  std::optional<Interval> range_;
  std::vector<ScannedInterval>
      candidates_;  // The largest first, once all are added.
};

}  // namespace

Decision ScanScales(AuditSide& p, AuditSide& q, const AuditOptions& options,
                    double risk) {
  return Scan(p, q, options, risk).Decide();
}

}  // namespace localmass::core
