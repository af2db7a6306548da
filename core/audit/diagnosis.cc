#include "core/audit/diagnosis.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/index/scale_rules.h"

namespace localmass::core {
namespace {

// Of a normal law, beyond one standard deviation.
constexpr double kOneDeviationTail = 0.158655;
// So few distinct rows cannot stand for a law, whatever their places.
constexpr int64_t kFewestDistinctRows = 100;

// A place, without the digits that `scale` makes meaningless.
std::string PlaceText(double x, double scale) {
  if (std::abs(x) < scale / 4) return "0";
  const double digits = std::ceil(std::log10(std::abs(x) / scale)) + 1;
  return absl::StrFormat("%.*g",
                         static_cast<int>(std::clamp(digits, 3.0, 15.0)), x);
}

// The median and the standard deviation of a normal with the same quantiles,
// which exist for heavy tails too.
struct Bulk {
  explicit Bulk(AuditSide& side)
      : median(side.Quantile(0.5)),
        spread((side.Quantile(1 - kOneDeviationTail) -
                side.Quantile(kOneDeviationTail)) /
               2) {}

  double median;
  double spread;
};

// How the approximation's bulk lies against the target's.
class BulkChange {
 public:
  BulkChange(AuditSide& p, AuditSide& q) : p_(p), q_(q), of_p_(p), of_q_(q) {}

  // Whether a shift and a stretch turn the target into the approximation.
  bool ExplainsAll() {
    if (!HasSpreads()) return false;
    const double variance =
        1 / p_.TailEffectiveDraws() + 1 / q_.TailEffectiveDraws();
    for (const double level : {0.01, 0.05, 0.3, 0.4, 0.6, 0.7, 0.95, 0.99}) {
      const double x = of_q_.median + (p_.Quantile(level) - of_p_.median) *
                                          (of_q_.spread / of_p_.spread);
      const double tail = std::min(level, 1 - level);
      const double tolerance = std::min(tail / 3, 0.02) +
                               3 * std::sqrt(tail * (1 - tail) * variance);
      if (!(std::abs(q_.MassBelow(x) - level) <= tolerance)) return false;
    }
    return true;
  }

  // The parts that are at least this large, in standard deviations or in the
  // logarithm of the spread. The larger comes first.
  std::vector<std::string> Words(double least) const {
    if (!HasSpreads()) return {};
    const double shift = (of_q_.median - of_p_.median) / of_p_.spread;
    const double stretch = std::log(of_q_.spread) - std::log(of_p_.spread);
    std::vector<std::string> words;
    if (std::abs(shift) >= least) {
      words.push_back(absl::StrFormat("shifted %s by %s sd",
                                      shift > 0 ? "up" : "down",
                                      Size(std::abs(shift))));
    }
    if (std::abs(stretch) >= 0.7 * least) {
      words.insert(std::abs(stretch) > 0.7 * std::abs(shift) ? words.begin()
                                                             : words.end(),
                   absl::StrFormat("too %s by a factor of %s",
                                   stretch > 0 ? "wide" : "narrow",
                                   Size(std::exp(std::abs(stretch)))));
    }
    return words;
  }

 private:
  bool HasSpreads() const { return of_p_.spread > 0 && of_q_.spread > 0; }
  static std::string Size(double x) {
    return x >= 10 && x < 1e6 ? absl::StrFormat("%.0f", x)
                              : absl::StrFormat("%.2g", x);
  }

  AuditSide& p_;
  AuditSide& q_;
  Bulk of_p_;
  Bulk of_q_;
};

// The shape of a region in which the side `more` has more mass than `less`.
class RegionShape {
 public:
  RegionShape(AuditSide& more, AuditSide& less, const Interval& region,
              bool is_loss)
      : more_(more),
        less_(less),
        region_(region),
        is_loss_(is_loss),
        below_(more.MassBelow(region.lower)),
        mass_(more.MassBetween(region.lower, region.upper)),
        middle_(more.Quantile(below_ + mass_ / 2)),
        core_{more.Quantile(below_ + 0.1 * mass_),
              more.Quantile(below_ + 0.9 * mass_)},
        width_(core_.upper - core_.lower) {}

  std::optional<std::string> Atom(double center, double factor) {
    std::vector<double> atoms = more_.HeaviestAtoms();
    if (more_.ScaleAt(center).IsAtom()) atoms.push_back(center);
    for (const double x : atoms) {
      const double mass = more_.MassIn(LineBall{x, kAtomRadius}).Value();
      if (region_.Holds(x) && mass >= mass_ / 2 &&
          factor * less_.MassIn(LineBall{x, kAtomRadius}).Value() < mass) {
        return absl::StrFormat("%s atom at %g", Adjective(), x);
      }
    }
    return std::nullopt;
  }

  // A peak of `more`, or a dip of `less`.
  std::optional<std::string> PeakOrHole() {
    // A spike is this many times as dense as the other side's bulk.
    constexpr double kSpikeHeight = 2;
    // A peak's flanks are under this share of its height. With them it holds no
    // more than this mass, or it is the bulk.
    constexpr double kFlankHeight = 0.55;
    constexpr double kLargestPeak = 0.9;
    if (!(width_ > 0 && mass_ > kLeastMass)) return std::nullopt;
    const double height = Density(more_, core_);
    // The region may be only the top of a peak.
    for (const double reach : {1.0, 3.0}) {
      const auto [left, right] = Flanks(reach * width_);
      if (std::max(Density(more_, left), Density(more_, right)) >=
              kFlankHeight * height ||
          more_.MassBetween(left.lower, right.upper) > kLargestPeak) {
        continue;
      }
      return absl::StrCat(
          Adjective(),
          height > kSpikeHeight * TypicalDensity(less_) ? " spike" : " mode",
          " near ", PlaceText(middle_, width_));
    }
    const auto [left, right] = Flanks(width_);
    if (std::min(Density(less_, left), Density(less_, right)) >
        2 * Density(less_, core_)) {
      return absl::StrCat(is_loss_ ? "hole near " : "filled hole near ",
                          PlaceText(middle_, width_));
    }
    return std::nullopt;
  }

  // The tails that `less` lacks: the region's own, and any other that is far
  // too light.
  std::optional<std::string> Tails(double factor) {
    constexpr double kFarTail = 0.02;
    const double above = 1 - below_ - mass_;
    const auto is_light = [&](double mass) {
      return factor * (mass + 3 / less_.TailEffectiveDraws()) < kFarTail;
    };
    const bool lower = (below_ < kFarTail && above > below_) ||
                       is_light(less_.MassBelow(more_.Quantile(kFarTail)));
    const bool upper =
        (above < kFarTail && below_ > above) ||
        is_light(1 - less_.MassBelow(std::nextafter(
                         more_.Quantile(1 - kFarTail), kInfinity)));
    if (!lower && !upper) return std::nullopt;
    return absl::StrCat(Adjective(), lower && upper ? " tails"
                                     : lower        ? " lower tail"
                                                    : " upper tail");
  }

  std::string Plain() const {
    const bool resolved = mass_ > kLeastMass && width_ > 0;
    return absl::StrCat(
        is_loss_ ? "too little" : "too much", " mass near ",
        resolved ? PlaceText(middle_, width_)
                 : absl::StrCat(region_.lower / 2 + region_.upper / 2));
  }

 private:
  // Quantiles cannot place a region with less.
  static constexpr double kLeastMass = 1e-5;

  const char* Adjective() const { return is_loss_ ? "lost" : "extra"; }

  static double Density(AuditSide& side, const Interval& interval) {
    return side.MassBetween(interval.lower, interval.upper) /
           (interval.upper - interval.lower);
  }

  // The median over its fifths, so that the gaps between modes do not count.
  static double TypicalDensity(AuditSide& side) {
    std::vector<double> densities;
    for (const double level : {0.1, 0.3, 0.5, 0.7, 0.9}) {
      densities.push_back(
          0.1 / (side.Quantile(level + 0.05) - side.Quantile(level - 0.05)));
    }
    std::ranges::sort(densities);
    return densities[densities.size() / 2];
  }

  std::pair<Interval, Interval> Flanks(double reach) const {
    return {{core_.lower - reach, core_.lower - reach / 4},
            {core_.upper + reach / 4, core_.upper + reach}};
  }

  AuditSide& more_;
  AuditSide& less_;
  Interval region_;
  bool is_loss_;
  // Of `more`: its masses below the region and in it, and where those in it
  // lie.
  double below_;
  double mass_;
  double middle_;
  Interval core_;
  double width_;
};

double MassOfAtoms(AuditSide& side) {
  double mass = 0;
  for (const double x : side.HeaviestAtoms())
    mass += side.MassIn(LineBall{x, kAtomRadius}).Value();
  return mass;
}

std::string DescribeDifference(AuditSide& p, AuditSide& q,
                               const Decision& decision) {
  // In standard deviations. A smaller shift loses nothing alone, and beside a
  // change of shape only a larger one is worth a mention.
  constexpr double kLeastShift = 0.2;
  constexpr double kLeastShiftBesideShape = 0.5;
  const Ruling& ruling = decision.ruling;
  const bool is_loss = ruling.q.Log() < ruling.p.Log();
  RegionShape shape(is_loss ? p : q, is_loss ? q : p, decision.region, is_loss);
  if (auto atom = shape.Atom(decision.atom.value_or(decision.ball.center),
                             ruling.standard.factor))
    return *atom;
  if (const auto distinct = q.DistinctRows();
      distinct && *distinct < kFewestDistinctRows) {
    return absl::StrCat("only ", *distinct, " distinct points");
  }
  if (MassOfAtoms(q) > 0.9 && MassOfAtoms(p) < 0.1)
    return "only discrete values";
  if (const double value = q.Quantile(0);
      q.Rows() > 0 && value == q.Quantile(1))
    return absl::StrFormat("every draw is %g", value);
  BulkChange bulk(p, q);
  std::vector<std::string> words = bulk.Words(kLeastShift);
  if (!words.empty() && bulk.ExplainsAll()) return absl::StrJoin(words, ", ");
  if (auto feature = shape.PeakOrHole()) return *feature;
  words = bulk.Words(kLeastShiftBesideShape);
  if (auto tails = shape.Tails(ruling.standard.factor)) words.push_back(*tails);
  return words.empty() ? shape.Plain() : absl::StrJoin(words, ", ");
}

}  // namespace

std::string Diagnose(AuditSide& p, AuditSide& q, const Decision& decision) {
  const Ruling& ruling = decision.ruling;
  if (ruling.verdict == Verdict::kKept) return "within the factor";
  if (ruling.Tier() > 1) return DescribeDifference(p, q, decision);
  if (!ruling.p.share && !ruling.q.share)
    return "rounding error is too large to tell";
  return ruling.IsSuggestive() ? "perhaps " + DescribeDifference(p, q, decision)
                               : "too few draws to tell";
}

std::string NoteOnMassIndices(AuditSide& p, AuditSide& q,
                              const Decision& decision) {
  std::vector<double> places;
  for (const std::vector<double>& some :
       {p.HeaviestAtoms(), p.Poles(), q.HeaviestAtoms(), q.Poles()}) {
    places.insert(places.end(), some.begin(), some.end());
  }
  std::stable_partition(places.begin(), places.end(),
                        [&](double x) { return decision.region.Holds(x); });
  for (const double x : places) {
    const LocalScale of_p = p.ScaleAt(x);
    const LocalScale of_q = q.ScaleAt(x);
    const auto words = [](const LocalScale& scale) {
      return scale.undecided ? "no draw there" : DescribeScale(scale);
    };
    bool differ = CompareScales(of_p, of_q) != 0;
    if (p.Rows() + q.Rows() > 0) {
      // Draws show only an atom, and its absence only where the verdict does.
      const Ruling& ruling = decision.ruling;
      differ = of_p.IsAtom() != of_q.IsAtom() && ruling.Tier() == 3 &&
               decision.atom == x &&
               (of_p.IsAtom() ? ruling.q : ruling.p)
                       .share.value_or(Share())
                       .inside == 0;
    } else if (of_p.undecided || of_q.undecided) {
      continue;
    }
    if (!differ) continue;
    return absl::StrFormat(
        "The Mass Indices differ at %g: the target has %s, and the "
        "approximation has %s.",
        x, words(of_p), words(of_q));
  }
  return "";
}

}  // namespace localmass::core
