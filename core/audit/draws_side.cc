#include "core/audit/draws_side.h"

#include <algorithm>
#include <array>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/draws/ties.h"
#include "core/numerics/hashed_random.h"

namespace localmass::core {
namespace {

constexpr int64_t kBatches = 256;
constexpr double kTailMass = 0.05;
// More than for a single ball: a scan tries so many regions that some are bound
// to have had unusually short visits.
constexpr double kPriorVisits = 10;
constexpr double kCostOfDraw = 1.5;  // To sort it and test for dependence.

// Rows count as independent unless one of two tests objects. About 0.3% of
// independent samples fail, and then merely get estimated sizes.
constexpr double kMostLagOneScore = 4;
constexpr int64_t kLongBatches = 32;
constexpr double kMostLongVarianceRatio = 2.3;

bool IsAutocorrelated(absl::Span<const double> centered) {
  const int64_t count = std::ssize(centered);
  double squares = 0;
  double products = 0;
  double long_squares = 0;
  double before = 0;
  for (int64_t batch = 0, i = 0; batch < kLongBatches; ++batch) {
    double sum = 0;
    for (const int64_t end = (batch + 1) * count / kLongBatches; i < end; ++i) {
      sum += centered[i];
      squares += Square(centered[i]);
      products += centered[i] * std::exchange(before, centered[i]);
    }
    long_squares += Square(sum);
  }
  return products * std::sqrt(count) > kMostLagOneScore * squares ||
         long_squares > kMostLongVarianceRatio * squares;
}

}  // namespace

DrawsSide::DrawsSide(const DrawsNode& draws, Work& work,
                     bool rows_are_independent)
    : AuditSide(work),
      draws_(draws),
      sample_(*draws.sample),
      rows_are_independent_(rows_are_independent),
      batches_(sample_, kBatches),
      batch_of_row_(Rows()),
      batch_weights_(batches_.size()) {
  const size_t per_row = draws.pooled ? draws.columns.size() : 1;
  for (int32_t batch = 0; batch < batches_.size(); ++batch) {
    for (int64_t row = batches_.Begin(batch); row < batches_.End(batch);
         ++row) {
      batch_of_row_[row] = batch;
      batch_weights_[batch] +=
          sample_.Weight(row) * static_cast<double>(per_row);
    }
  }
}

void DrawsSide::MoveTo(int64_t coordinate) {
  absl::Span<const int64_t> columns = draws_.columns;
  if (!draws_.pooled) columns = columns.subspan(coordinate, 1);
  column_ = columns[0];
  sorted_.resize(Rows() * columns.size());
  Entry* next = sorted_.data();
  for (const int64_t column : columns) {
    const double* values = &sample_.values.values[column];
    const int64_t width = sample_.values.columns;
    for (int64_t row = 0, rows = Rows(); row < rows; ++row)
      *next++ = {values[row * width], row};
  }
  boost::sort::pdqsort_branchless(
      sorted_.begin(), sorted_.end(),
      [](const Entry& a, const Entry& b) { return a.value < b.value; });
  if (!sample_.weights.empty()) {
    weight_sums_.assign(1, 0);
    square_sums_.assign(1, 0);
    for (const Entry& entry : sorted_) {
      const double weight = sample_.weights[entry.row];
      weight_sums_.push_back(weight_sums_.back() + weight);
      square_sums_.push_back(square_sums_.back() + Square(weight));
    }
  }
  set_rounding(Rounding(sample_, column_).Coarsest());
  atoms_.reset();
  // The values of one pooled row may depend on one another.
  is_dependent_ =
      size() > Rows() ||
      (sample_.IsChains() && !rows_are_independent_ && ShowsSerialDependence());
  MeasureTails();
  Spend(kCostOfDraw * static_cast<double>(size()));
}

int64_t DrawsSide::RankOf(double x) const {
  return std::ranges::lower_bound(sorted_, x, {}, &Entry::value) -
         sorted_.begin();
}

int64_t DrawsSide::RankAbove(double x) const {
  return RankOf(std::nextafter(x, kInfinity));
}

template <typename Function>
std::vector<double> DrawsSide::RanksWith(Function place_in_tie) const {
  std::vector<double> ranks(size());
  double below = 0;
  for (int64_t first = 0, end = 0; first < size(); first = end) {
    while (end < size() && sorted_[end].value == sorted_[first].value) ++end;
    const double mass = MassOfFirst(end) - below;
    for (int64_t i = first; i < end; ++i)
      ranks[sorted_[i].row] =
          below + mass * (end - first == 1 ? 0.5 : place_in_tie());
    below += mass;
  }
  return ranks;
}

// Looks at the draws' ranks, their distances from the median, and each tail.
bool DrawsSide::ShowsSerialDependence() const {
  const std::vector<double> ranks = RanksWith([] { return 0.5; });
  std::vector<double> series(size());
  const auto shows = [&](auto function) {
    double mean = 0;
    for (int64_t row = 0; row < size(); ++row) {
      series[row] = function(ranks[row]);
      mean += sample_.Weight(row) * series[row];
    }
    mean /= static_cast<double>(size());
    for (int64_t row = 0; row < size(); ++row)
      series[row] = sample_.Weight(row) * (series[row] - mean);
    return IsAutocorrelated(series);
  };
  return shows([](double u) { return std::abs(u - 0.5); }) ||
         shows([](double u) { return u; }) ||
         shows([](double u) { return u < kTailMass ? 1.0 : 0.0; }) ||
         shows([](double u) { return u > 1 - kTailMass ? 1.0 : 0.0; });
}

Share DrawsSide::RawShare(int64_t first, int64_t end) const {
  Share share{.inside = MassOfFirst(end) - MassOfFirst(first),
              .outside = MassOfFirst(first) + (1 - MassOfFirst(end)),
              .draws_inside = end - first,
              .draws = size(),
              .freedom = kInfinity};
  const auto total = static_cast<double>(size());
  const double spread = share.inside * share.outside;
  if (!(spread > 0)) return share;
  share.effective_draws = total;
  if (!square_sums_.empty()) {
    const double within = square_sums_[end] - square_sums_[first];
    const double variance =
        within * Square(share.outside) +
        (square_sums_.back() - within) * Square(share.inside);
    // Weights can make a rare set well sampled, but no draw counts twice.
    share.effective_draws = std::min(
        spread * Square(total) / variance,
        std::max(static_cast<double>(end - first) / share.inside,
                 static_cast<double>(size() - end + first) / share.outside));
  }
  if (is_dependent_) {
    std::vector<double> residuals = batch_weights_;
    for (double& residual : residuals) residual *= -share.inside;
    for (int64_t i = first; i < end; ++i)
      residuals[batch_of_row_[sorted_[i].row]] +=
          sample_.Weight(sorted_[i].row);
    const SumVariance variance = batches_.VarianceOfSum(residuals);
    share.effective_draws = std::min(share.effective_draws,
                                     spread * Square(total) / variance.value);
    share.freedom = variance.freedom;
  }
  share.effective_draws /= sample_.chain_copies;
  return share;
}

void DrawsSide::MeasureTails() {
  double rows = sample_.RowsByWeight();
  // A constant shows nothing of whether the sampler moves.
  if (sorted_.front().value == sorted_.back().value && !rows_are_independent_)
    rows = std::min(rows, static_cast<double>(sample_.moves));
  tail_ = {.effective_draws = rows * static_cast<double>(size()) /
                              static_cast<double>(Rows()) /
                              sample_.chain_copies,
           .freedom = kInfinity};
  if (!is_dependent_) return;
  const double low = Quantile(kTailMass);
  const double high = Quantile(1 - kTailMass);
  // Where one value fills the bulk, the tails are what lies to either side.
  const int64_t lower_end = low == high ? RankOf(low) : RankAbove(low);
  const int64_t upper_first = low == high ? RankAbove(high) : RankOf(high);
  for (const Share& share :
       {RawShare(0, lower_end), RawShare(upper_first, size())}) {
    if (share.effective_draws > 0 &&
        share.effective_draws < tail_.effective_draws) {
      tail_ = share;
    }
  }
}

SideMass DrawsSide::MassOfRanks(int64_t first, int64_t end) {
  if (is_dependent_)
    Spend(kBatches / 4.0 + static_cast<double>(end - first) / 32);
  Share share = RawShare(first, end);
  share.BorrowSizeFrom(tail_, kPriorVisits);
  return {.share = share};
}

SideMass DrawsSide::MassIn(const Interval& interval) {
  return MassOfRanks(RankOf(interval.lower), RankOf(interval.upper));
}

SideMass DrawsSide::MassIn(const LineBall& ball) {
  const auto rank_of = [&](auto is_before) {
    return std::ranges::partition_point(sorted_, is_before, &Entry::value) -
           sorted_.begin();
  };
  return MassOfRanks(
      rank_of([&](double x) { return ball.center - x >= ball.radius; }),
      rank_of([&](double x) { return x - ball.center < ball.radius; }));
}

double DrawsSide::Quantile(double probability) {
  const int64_t rank =
      weight_sums_.empty()
          ? static_cast<int64_t>(probability * static_cast<double>(size()))
          : std::ranges::upper_bound(weight_sums_,
                                     probability * weight_sums_.back()) -
                weight_sums_.begin() - 1;
  return sorted_[std::clamp<int64_t>(rank, 0, size() - 1)].value;
}

Interval DrawsSide::Range() {
  return {sorted_.front().value,
          std::nextafter(sorted_.back().value, kInfinity)};
}

std::vector<double> DrawsSide::Cuts(int count) {
  // The ends set this side apart where it lies wholly to one side of the other.
  std::vector<double> cuts = {Range().lower};
  // Halfway between two values, so that equal draws stay together.
  const auto cut_before = [&](int64_t rank) {
    if (rank == 0 || rank == size()) return;
    const double below = sorted_[rank - 1].value;
    const double cut = std::max(std::midpoint(below, sorted_[rank].value),
                                std::nextafter(below, kInfinity));
    if (cut > cuts.back()) cuts.push_back(cut);
  };
  for (int i = 1; i < count; ++i) {
    const double value = Quantile(static_cast<double>(i) / count);
    const int64_t first = RankOf(value);
    cut_before(first);
    if (first + 1 < size() && sorted_[first + 1].value == value)
      cut_before(RankAbove(value));
  }
  cuts.push_back(Range().upper);
  Spend(2.0 * count);
  return cuts;
}

std::optional<Interval> DrawsSide::GapAround(double x) const {
  const int64_t rank = RankOf(x);
  return Interval{rank == 0
                      ? -kInfinity
                      : std::nextafter(sorted_[rank - 1].value, kInfinity),
                  rank == size() ? kInfinity : sorted_[rank].value};
}

std::optional<int64_t> DrawsSide::DistinctRows() const {
  if (!sample_.distinct) return std::nullopt;
  return sample_.distinct->values.rows;
}

bool DrawsSide::IsAtom(double x) {
  const DrawsNode column{
      .sample = sample_.distinct ? sample_.distinct : draws_.sample,
      .columns = draws_.pooled ? draws_.columns : std::vector{column_}};
  const Series offsets = Checked(Offsets(column, x, work()));
  // An atom is tested on its whole step, so a constant is one even if rounded.
  const bool is_constant = sorted_.front().value == sorted_.back().value;
  return Spend(static_cast<double>(offsets.size()) / 2) &&
         FindTies(offsets, is_constant ? 0 : rounding().StepAt(x)).atom;
}

std::vector<double> DrawsSide::HeaviestAtoms() {
  if (atoms_) return *atoms_;
  std::vector<std::pair<double, double>> ties;  // Their masses and values.
  for (int64_t first = 0, end = 0; first < size(); first = end) {
    Interval rows = {kInfinity, -kInfinity};
    for (; end < size() && sorted_[end].value == sorted_[first].value; ++end) {
      const auto row = static_cast<double>(sorted_[end].row);
      rows = {std::min(rows.lower, row), std::max(rows.upper, row)};
    }
    // Consecutive rows are a chain that stood still, unless they are all rows.
    const int64_t count = end - first;
    if (count > 1 && (count == size() || size() > Rows() ||
                      rows.upper - rows.lower >= static_cast<double>(count))) {
      ties.emplace_back(MassOfFirst(end) - MassOfFirst(first),
                        sorted_[first].value);
    }
  }
  std::ranges::sort(ties, std::greater());
  atoms_.emplace();
  // Once a few of the heaviest ties are not atoms, the lighter ones are not.
  constexpr size_t kMostMisses = 2;
  for (size_t i = 0;
       i < std::min({ties.size(), kMostAtoms, atoms_->size() + kMostMisses});
       ++i) {
    if (IsAtom(ties[i].second)) atoms_->push_back(ties[i].second);
  }
  return *atoms_;
}

LocalScale DrawsSide::ScaleAt(double x) {
  if (std::ranges::count(HeaviestAtoms(), x) == 0)
    return LocalScale::Undecided();
  return LocalScale::Power(
      0, std::log(MassOfFirst(RankAbove(x)) - MassOfFirst(RankOf(x))));
}

std::vector<double> DrawsSide::Ranks(uint64_t seed) const {
  HashedRandom random(seed);
  return RanksWith([&] { return random.Uniform(); });
}

}  // namespace localmass::core
