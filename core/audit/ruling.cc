#include "core/audit/ruling.h"

#include <algorithm>
#include <cmath>

#include "core/draws/intervals.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

// Fewer would let chains that mix badly escape every verdict.
constexpr double kLeastFreedom = 20;
// Keeps draws where a known measure has no mass in their order.
constexpr double kLeastProbability = 1e-300;

// The effective size, lowered for the error of its own estimate as Student's t
// requires at the normal quantile z. The form of t is Wallace's (1959).
double SizeAt(const Share& share, double z) {
  if (std::isinf(share.freedom)) return share.effective_draws;
  const double freedom = std::max(share.freedom, kLeastFreedom);
  return share.effective_draws * z * z /
         (freedom * std::expm1(z * z / (freedom - 0.5)));
}

// A region's effective counts, as one binomial law whose probability rises with
// q / p. With draws on both sides it is the law of q's count given the total.
class CountModel {
 public:
  // `risk` is two-sided.
  CountModel(const SideMass& p, const SideMass& q, double risk)
      : risk_(risk), z_(-NormalQuantile(risk / 2)), reversed_(!q.share) {
    const SideMass& base = reversed_ ? q : p;
    const Share& counted = reversed_ ? *p.share : *q.share;
    const double size = SizeAt(counted, z_);
    hits_ = size * counted.inside;
    if (!base.share) {
      misses_ = size * counted.outside;
      log_base_ = base.known.value;
      return;
    }
    const double base_size = SizeAt(*base.share, z_);
    // A count that is a large share of its sample varies less than Poisson's.
    const double gain =
        1 / std::max({counted.outside, base.share->outside, 0.25});
    hits_ *= gain;
    misses_ = gain * base_size * base.share->inside;
    log_base_ = std::log(size / base_size);
    is_conditional_ = true;
  }

  // The signed root of the likelihood-ratio statistic against this log(q / p).
  // It is positive where the estimate is the greater.
  double Score(double log_ratio) const {
    const auto [hit, miss] = Probabilities(log_ratio);
    const double total = hits_ + misses_;
    const auto term = [&](double count, double probability) {
      return count > 0 ? count * std::log(count / total / probability) : 0;
    };
    const double root =
        std::sqrt(std::max(2 * (term(hits_, hit) + term(misses_, miss)), 0.0));
    return (hits_ * miss > misses_ * hit) != reversed_ ? root : -root;
  }

  // Whether the interval lies wholly on `side` of this log(q / p).
  bool LiesBeyond(double log_ratio, Side side) const {
    const double score = Sign(side) * Score(log_ratio);
    if (score < z_) return false;
    if (Square(score) / 2 > -std::log(risk_ / 2)) return true;  // By Chernoff.
    const auto [hit, miss] = Probabilities(log_ratio);
    const bool few_hits = (side == Side::kBelow) != reversed_;
    return (few_hits ? BinomialLowerTail(hits_, misses_, hit)
                     : BinomialLowerTail(misses_, hits_, miss)) <= risk_ / 2;
  }

  // Clopper and Pearson's, carried over to log(q / p).
  Estimate IntervalAround(double log_ratio) const {
    const auto [lower, upper] = BinomialInterval(hits_, misses_, risk_);
    const auto convert = [&](double probability) {
      if (probability == 0) return -kInfinity;
      return std::log(probability) - log_base_ -
             (is_conditional_ ? std::log1p(-probability) : 0);
    };
    return {log_ratio,
            std::min(log_ratio, reversed_ ? -convert(upper) : convert(lower)),
            std::max(log_ratio, reversed_ ? -convert(lower) : convert(upper))};
  }

 private:
  // Of a hit and of a miss.
  std::pair<double, double> Probabilities(double log_ratio) const {
    const double x = std::exp(
        std::min(log_base_ + (reversed_ ? -log_ratio : log_ratio), 700.0));
    const double hit = is_conditional_ ? x / (1 + x) : std::min(x, 1.0);
    const double miss = is_conditional_ ? 1 / (1 + x) : 1 - hit;
    return {std::max(hit, kLeastProbability),
            std::max(miss, kLeastProbability)};
  }

  double risk_;
  double z_;
  bool reversed_;  // The counts are p's, since q is known.
  bool is_conditional_ = false;
  double hits_ = 0;
  double misses_ = 0;
  double log_base_ = 0;
};

Verdict ExactVerdict(const LogMass& p, const LogMass& q, double log_factor) {
  if (p.value == kLogZero) {
    return q.value == kLogZero ? Verdict::kKept : Verdict::kGained;
  }
  if (q.value == kLogZero) return Verdict::kLost;
  // Logarithms at their floor no longer tell which mass is the larger.
  if (std::max(p.value, q.value) < kLogFloor / 10)
    return Verdict::kInconclusive;
  const double ratio = q.value - p.value;
  const double error =
      p.error + q.error + 2 * kEpsilon * (log_factor - p.value - q.value);
  if (ratio + error < -log_factor) return Verdict::kLost;
  if (ratio - error > log_factor) return Verdict::kGained;
  return std::abs(ratio) + error <= log_factor ? Verdict::kKept
                                               : Verdict::kInconclusive;
}

// Of the interval that must lie beyond the factor. A true ratio is near at most
// one end of the tolerated band, so only one end of the interval can mislead.
double RiskOfChange(const Standard& standard) { return 2 * standard.risk; }

bool AreEmpty(const SideMass& p, const SideMass& q) {
  return p.Log() == kLogZero && q.Log() == kLogZero;
}

// How many times the present draws would settle the ruling.
double GrowthNeeded(const Ruling& ruling, double variance) {
  // All of an audit's regions pass once the factor is this many errors away.
  constexpr double kErrorsToPassAll = 6.3;
  const double log_factor = std::log(ruling.standard.factor);
  const double z = -NormalQuantile(ruling.standard.risk / 2);
  // One error more than the threshold gives five chances in six.
  const double to_prove = Square((z + 1) / ruling.excess);
  if (ruling.differs) return to_prove;
  // The region was picked as the worst, so part of its difference is chance.
  const double error = std::sqrt(variance);
  const double difference =
      std::max(std::abs(ruling.q.Log() - ruling.p.Log()) - 2 * error, 0.0);
  const double to_keep =
      Square(kErrorsToPassAll * error /
             std::max(log_factor - difference, log_factor / 4));
  return ruling.IsSuggestive() ? std::min(to_prove, to_keep) : to_keep;
}

}  // namespace

int Ruling::Tier() const {
  if (verdict == Verdict::kInconclusive) return differs ? 2 : 1;
  return verdict == Verdict::kKept ? 0 : 3;
}

bool Ruling::IsSuggestive() const {
  constexpr double kLeastEvidence = 2.5;
  // With fewer, the worst of a scan's regions is always far off.
  constexpr double kFewestDraws = 30;
  const auto has_enough = [](const SideMass& side) {
    return !side.share || side.share->tail_effective_draws >= kFewestDraws;
  };
  return excess > 0 && evidence > kLeastEvidence && has_enough(p) &&
         has_enough(q);
}

Ruling RuleOn(const SideMass& p, const SideMass& q, const Standard& standard) {
  Ruling ruling{p, q, standard};
  const double log_factor = std::log(standard.factor);
  if (!p.share && !q.share) {
    ruling.verdict = ExactVerdict(p.known, q.known, log_factor);
    ruling.evidence = p.Log() == q.Log() ? 0 : std::abs(q.Log() - p.Log());
    ruling.excess = ruling.evidence - log_factor;
    return ruling;
  }
  // With draws, two empty regions do not show that there is no mass.
  if (AreEmpty(p, q)) return ruling;
  const double log_ratio = q.Log() - p.Log();
  const Side side = log_ratio < 0 ? Side::kBelow : Side::kAbove;
  const CountModel strict(p, q, standard.risk);
  ruling.evidence = std::abs(strict.Score(0));
  ruling.excess = Sign(side) * strict.Score(Sign(side) * log_factor);
  if (std::abs(log_ratio) <= log_factor) {
    const CountModel lenient(p, q, standard.kept_risk);
    if (lenient.LiesBeyond(-log_factor, Side::kAbove) &&
        lenient.LiesBeyond(log_factor, Side::kBelow)) {
      ruling.verdict = Verdict::kKept;
    }
  } else if (standard.counts && strict.LiesBeyond(0, side)) {
    const CountModel one_sided(p, q, RiskOfChange(standard));
    ruling.differs = !one_sided.LiesBeyond(Sign(side) * log_factor, side);
    if (!ruling.differs)
      ruling.verdict = side == Side::kBelow ? Verdict::kLost : Verdict::kGained;
  }
  return ruling;
}

bool Counts(double p, double q, const AuditOptions& options) {
  return (p + q) / 2 >= kPooledMassThatCounts ||
         std::max(p, q) - options.tolerated_factor * std::min(p, q) >=
             options.resolution;
}

std::optional<RatioTest> DecidingTest(const Ruling& ruling) {
  const SideMass& p = ruling.p;
  const SideMass& q = ruling.q;
  if ((!p.share && !q.share) || AreEmpty(p, q)) return std::nullopt;
  double risk =
      ruling.differs ? ruling.standard.risk : ruling.standard.kept_risk;
  if (ruling.Tier() == 3) risk = RiskOfChange(ruling.standard);
  return RatioTest{CountModel(p, q, risk).IntervalAround(q.Log() - p.Log()),
                   risk};
}

std::optional<int64_t> DrawsNeeded(const Ruling& ruling, int64_t p_rows,
                                   int64_t q_rows) {
  constexpr double kLeastGrowth = 2;
  constexpr double kMostDraws = 1e12;
  const double pooled = (ruling.p.Value() + ruling.q.Value()) / 2;
  if (ruling.verdict != Verdict::kInconclusive || pooled == 0 ||
      p_rows + q_rows == 0) {
    return std::nullopt;
  }
  struct Part {
    double rows = 0;
    double variance = 0;  // Of the side's log mass.
  };
  const auto part_of = [&](const SideMass& side, int64_t rows) {
    if (!side.share) return Part{kInfinity, 0};
    return Part{
        static_cast<double>(rows),
        std::max(1 - pooled, 0.25) / (pooled * side.share->effective_draws)};
  };
  Part small = part_of(ruling.p, p_rows);
  Part large = part_of(ruling.q, q_rows);
  if (small.rows > large.rows) std::swap(small, large);
  const double variance = small.variance + large.variance;
  const double goal =
      variance / std::max(GrowthNeeded(ruling, variance), kLeastGrowth);
  // The smaller side grows alone until it has as many rows as the other.
  double rows = small.rows * small.variance / (goal - large.variance);
  if (!(rows > 0 && rows <= large.rows))
    rows = (small.rows * small.variance + large.rows * large.variance) / goal;
  if (!(rows < kMostDraws)) return std::nullopt;
  const double unit =
      std::max(std::pow(10, std::floor(std::log10(rows)) - 1), 1.0);
  return std::llround(unit * std::ceil(rows / unit));
}

}  // namespace localmass::core
