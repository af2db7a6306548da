// The marginals of weighted points. The jackknife gives the error of the share
// below a quantile, and the quantiles at that share plus and minus its error
// bound the true one, as in Woodruff's interval. So no density is estimated,
// and atoms and gaps need no special case.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/exec/status_macros.h"
#include "core/inference/jackknife.h"
#include "core/measure/structure.h"
#include "core/model/marginals.h"

namespace localmass::core {
namespace {

// An event that none of n draws shows has a probability under this, over n,
// with 97.5% confidence.
constexpr double kUnseenDraws = 3.7;

class SortedCoordinate {
 public:
  SortedCoordinate(const WeightedSample& sample, size_t j, double missing)
      : missing_(missing),
        effective_(
            std::max(sample.effective_total, sample.effective_points[j])) {
    entries_.reserve(static_cast<size_t>(sample.points));
    for (int r = 0; r < kReplicates; ++r) {
      for (const WeightedSample::Chunk& chunk : sample.replicates[r].chunks) {
        const double* x = sample.PointsOf(chunk).Offsets(j);
        for (size_t i = 0; i < chunk.count(); ++i) {
          if (!(chunk.weights[i] > 0)) continue;
          entries_.push_back({x[i], chunk.weights[i], r});
          total_ += chunk.weights[i];
        }
      }
    }
    std::ranges::sort(entries_, {}, &Entry::value);
  }

  MarginalSummary Summarise() {
    // The weights alone overrate a chain, whose draws are correlated. The
    // error of one share shows how many independent draws they are worth.
    const Jackknife half = Share(Quantile(0.5), Side::kAbove);
    const double variance = Square(half.Error() / kStudentQuantile);
    const double of_one_draw = half.value() * (1 - half.value());
    if (of_one_draw > 0 && variance * effective_ > of_one_draw)
      effective_ = std::max(of_one_draw / variance, 1.0);
    return {Bracket(kCredibleTail), Bracket(1 - kCredibleTail), Bracket(0.5),
            ProbabilityPositive()};
  }

 private:
  struct Entry {
    double value;
    double weight;
    int replicate;
  };
  struct Weights {
    Weights& operator+=(const Weights& other) {
      counted += other.counted;
      others += other.others;
      return *this;
    }

    double counted = 0;
    double others = 0;
  };

  // Of the points that are strictly to one side of x.
  Jackknife Share(double x, Side side) const {
    std::array<Weights, kReplicates> sums;
    for (const auto& [value, weight, replicate] : entries_) {
      const bool counts = side == Side::kAbove ? value > x : value < x;
      (counts ? sums[replicate].counted : sums[replicate].others) += weight;
    }
    return Jackknife::Of(sums, [](const Weights& it) {
      return it.counted / (it.counted + it.others);
    });
  }

  double Quantile(double probability) const {
    if (!(probability > 0)) return -kInfinity;
    double rest = probability * total_;
    for (const Entry& entry : entries_) {
      rest -= entry.weight;
      if (rest <= 0) return entry.value;
    }
    return kInfinity;
  }

  Estimate Bracket(double probability) const {
    const double value = Quantile(probability);
    const auto error = [&](Side side) {
      return std::min(Share(value, side).Error(), 1.0) + 1 / effective_ +
             missing_;
    };
    return {value, Quantile(probability - error(Side::kBelow)),
            Quantile(probability + error(Side::kAbove))};
  }

  Estimate ProbabilityPositive() const {
    const Jackknife share = Share(0, Side::kAbove);
    // Draws cannot show that a side is empty. It counts as half a draw.
    double value = share.value();
    if (entries_.front().value > 0) value = 1 - 0.5 / (effective_ + 1);
    if (entries_.back().value <= 0) value = 0.5 / (effective_ + 1);
    value = std::clamp(value, std::numeric_limits<double>::min(),
                       std::nextafter(1.0, 0.0));
    const double error = share.Error() + kUnseenDraws / effective_ + missing_;
    return {value, std::max(value - error, 0.0), std::min(value + error, 1.0)};
  }

  std::vector<Entry> entries_;
  double total_ = 0;
  double missing_;
  double effective_;  // The number of independent draws that they are worth.
};

}  // namespace

absl::StatusOr<std::vector<MarginalSummary>> MarginalsOfSample(
    const WeightedSample& sample, double missing, Work& work) {
  std::vector<MarginalSummary> marginals;
  for (size_t j = 0; j < sample.origin.size(); ++j) {
    LOCALMASS_RETURN_IF_ERROR(work.Spend(sample.points));
    marginals.push_back(SortedCoordinate(sample, j, missing).Summarise());
  }
  return marginals;
}

void ConfineMarginal(double least, double most, bool may_be_zero,
                     MarginalSummary& marginal) {
  for (Estimate* it : {&marginal.lower, &marginal.median, &marginal.upper}) {
    it->lower = std::min(std::max(it->lower, least), it->value);
    it->upper = std::max(std::min(it->upper, most), it->value);
  }
  if (most <= 0) {
    marginal.probability_positive = {0, 0, 0};
  } else if (least > 0 || (least == 0 && !may_be_zero)) {
    marginal.probability_positive = {1, 1, 1};
  }
}

void ConfineToPrior(const Measure& prior,
                    std::vector<MarginalSummary>& marginals) {
  if (!CheckCoordinateLaws("prior", prior).ok()) return;
  for (size_t j = 0; j < marginals.size(); ++j) {
    const LineMeasure law = CoordinateLaw(prior, static_cast<int64_t>(j));
    auto [least, most] =
        law.parts().empty() ? std::pair(kInfinity, -kInfinity) : law.Hull();
    bool may_be_zero = false;
    for (const LineMeasure::PointMass& atom : law.atoms()) {
      least = std::min(least, atom.location);
      most = std::max(most, atom.location);
      may_be_zero |= atom.location == 0;
    }
    ConfineMarginal(least, most, may_be_zero, marginals[j]);
  }
}

}  // namespace localmass::core
