#include "core/audit/deficit.h"

#include <algorithm>
#include <cmath>

#include "core/audit/bracket.h"

namespace localmass::core {
namespace {

// Thresholds are eased by this, so that a case on one is found and then judged
// by its masses' errors.
constexpr double kEasing = 1 - 1e-9;
// Enough to settle a ratio that is about 1e-6 from the factor.
constexpr int kMostSplits = 2000;
// Once an interval counts, one with nearly the greatest excess serves.
constexpr double kNearlyBest = 0.8;

}  // namespace

DeficitSearch::Knot DeficitSearch::KnotAt(double x) {
  return {x, p_.DensityTails(x), q_.DensityTails(x)};
}

void DeficitSearch::PlaceKnots() {
  knots_.assign(1, KnotAt(-kInfinity));
  auto atom = atoms_.begin();
  crossings_.push_back(kInfinity);
  for (const double crossing : crossings_) {
    for (; atom != atoms_.end() && atom->location <= crossing; ++atom) {
      Knot knot = KnotAt(atom->location);
      knots_.push_back(knot);
      knot.atom = &*atom;
      knot.can_split = false;
      knots_.push_back(knot);
    }
    if (crossing > knots_.back().x) knots_.push_back(KnotAt(crossing));
  }
}

void DeficitSearch::Accumulate() {
  for (size_t i = 1; i < knots_.size(); ++i) {
    const Knot& before = knots_[i - 1];
    Knot& knot = knots_[i];
    const double p =
        knot.atom ? std::exp(knot.atom->log_p) : before.p.Until(knot.p);
    const double q =
        knot.atom ? std::exp(knot.atom->log_q) : before.q.Until(knot.q);
    const double excess = sign_ > 0 ? p - factor_ * q : q - factor_ * p;
    // No interval recovers from less than -1, and a huge term would cost
    // digits.
    knot.excess = before.excess + std::max(excess, -2.0);
    knot.pooled = before.pooled + (p + q) / 2;
  }
}

size_t DeficitSearch::ReachDown(size_t knot) const {
  return knot > 0 && knots_[knot].can_split ? knot - 1 : knot;
}

size_t DeficitSearch::ReachUp(size_t knot) const {
  return knot + 1 < knots_.size() && knots_[knot + 1].can_split ? knot + 1
                                                                : knot;
}

DeficitSearch::Span DeficitSearch::BestSpan(double pooled,
                                            bool with_reach) const {
  Span best;
  size_t lowest = 0;
  size_t admitted = 0;
  for (size_t last = 1; last < knots_.size(); ++last) {
    const double top = knots_[with_reach ? ReachUp(last) : last].pooled;
    for (; admitted < last &&
           top - knots_[with_reach ? ReachDown(admitted) : admitted].pooled >=
               pooled;
         ++admitted) {
      if (knots_[admitted].excess <= knots_[lowest].excess) lowest = admitted;
    }
    const double excess = knots_[last].excess - knots_[lowest].excess;
    if (admitted > 0 && excess > best.excess) best = {lowest, last, excess};
  }
  return best;
}

void DeficitSearch::SplitBeside(const Span& span) {
  const double below =
      knots_[span.first].pooled - knots_[ReachDown(span.first)].pooled;
  const double above =
      knots_[ReachUp(span.last)].pooled - knots_[span.last].pooled;
  const size_t cell = below > above ? span.first : ReachUp(span.last);
  const Interval range = JointRange(p_, q_);
  const double from = std::max(knots_[cell - 1].x, range.lower);
  const double to = std::min(knots_[cell].x, range.upper);
  // The grid follows the mass at every scale, so its points come first.
  using Point = DensityRatio::Point;
  const auto first =
      std::ranges::upper_bound(ratio_.points(), from, {}, &Point::x);
  const auto end = std::ranges::lower_bound(ratio_.points(), to, {}, &Point::x);
  const double x =
      first < end ? first[(end - first) / 2].x : PointBetween(from, to);
  if (from < x && x < to) {
    knots_.insert(knots_.begin() + static_cast<std::ptrdiff_t>(cell),
                  KnotAt(x));
  } else {
    knots_[cell].can_split = false;
  }
}

Interval DeficitSearch::IntervalOf(size_t first, size_t last) const {
  const auto end_at = [&](const Knot& knot) {
    return knot.atom ? std::nextafter(knot.x, kInfinity) : knot.x;
  };
  return {end_at(knots_[first]), end_at(knots_[last])};
}

std::optional<DeficitSearch::Result> DeficitSearch::Find(double sign) {
  sign_ = sign;
  factor_ = std::max(kEasing * options_.tolerated_factor,
                     std::midpoint(1.0, options_.tolerated_factor));
  crossings_.clear();
  ratio_.AddCrossings(sign, std::log(factor_), crossings_);
  PlaceKnots();
  Accumulate();
  const Span greatest = BestSpan(0, false);
  if (greatest.excess >= kEasing * options_.resolution)
    return Result{IntervalOf(greatest.first, greatest.last)};

  constexpr double kPooled = kEasing * kPooledMassThatCounts;
  for (int splits = 0;; ++splits) {
    const Span bound = BestSpan(kPooled, true);
    if (bound.excess <= 0) return std::nullopt;
    const Span found = BestSpan(kPooled, false);
    const bool stop = splits == kMostSplits ||
                      !p_.Spend(static_cast<double>(knots_.size()) / 4);
    if (found.excess >= kNearlyBest * bound.excess ||
        (stop && found.excess > 0))
      return Result{IntervalOf(found.first, found.last)};
    if (stop) {
      return Result{IntervalOf(ReachDown(bound.first), ReachUp(bound.last)),
                    /*settled=*/false};
    }
    SplitBeside(bound);
    Accumulate();
  }
}

}  // namespace localmass::core
