// Let the covariance be D^(1/2) (I + W J W') D^(1/2), where J holds signs, and
// let y be a coordinate's row of W followed by its offset over its root of D.
// It has the pole p = radius^2 / (2 D). By the determinant lemma and Woodbury's
// identity, twice the transform's fall is
//
//   sum of log(1 + s / p)  +  sum of log(pivot / sign)  +  the last pivot,
//
// with the pivots of the matrix  diag(J, 0) + sum of y y' s / (s + p).
//
// Above the real axis, that matrix has a positive semi-definite imaginary part,
// and so have its Schur complements. So each pivot's argument lies between 0
// and pi, which picks the logarithm's branch.
//
// The sums over coordinates are of functions of p that are smooth, since the
// contour keeps 63 degrees away from the poles. Within an octave of distances
// from the first pole, two dozen Chebyshev nodes give them to rounding error.
// So one pass over the coordinates serves every radius and every point of the
// contour.

#include "core/mass/low_rank_table.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/measure/low_rank_limits.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/log_math.h"
#include "core/numerics/principal_axes.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXcd;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using ContourPoint = std::complex<double>;

// A run of coordinates, in the order of their precisions, and its nodes.
struct PoleBin {
  Index first = 0;
  Index end = 0;
  Index first_node = 0;
  Index nodes = 1;  // One is exact, as the precisions are then equal.
};

// No pole of the whole lies beyond `sorted[exact]`, but the contour may pass
// between the precisions before that.
std::vector<PoleBin> BinPoles(const std::vector<double>& sorted, Index exact) {
  constexpr double kSineOfContour = 0.89;
  constexpr double kLogAccuracy = 37;
  std::vector<PoleBin> bins;
  const auto end_of = [&](double precision) -> Index {
    return std::ranges::upper_bound(sorted, precision) - sorted.begin();
  };
  for (Index i = 0, node = 0; i < std::ssize(sorted);) {
    const double low = sorted[i];
    PoleBin bin{.first = i, .end = end_of(low), .first_node = node};
    if (i > exact) {
      const Index end = end_of(low + (low - sorted[exact]));
      const double half = (sorted[end - 1] - low) / 2;
      const double reach = kSineOfContour * (1 + (low - sorted[exact]) / half);
      const double nodes =
          std::max(2.0, std::ceil(kLogAccuracy / std::acosh(reach)));
      if (half > 0 && static_cast<double>(end - i) > nodes) {
        bin.end = end;
        bin.nodes = static_cast<Index>(nodes);
      }
    }
    bins.push_back(bin);
    i = bin.end;
    node += bin.nodes;
  }
  return bins;
}

// A row for each degree, and a column for each place in [-1, 1].
MatrixXd ChebyshevRows(Index degrees, const Eigen::RowVectorXd& places) {
  MatrixXd rows(degrees, places.size());
  rows.row(0).setOnes();
  if (degrees > 1) rows.row(1) = places;
  for (Index q = 2; q < degrees; ++q)
    rows.row(q) = 2 * places.cwiseProduct(rows.row(q - 1)) - rows.row(q - 2);
  return rows;
}

// The lower triangle's products of the columns, column by column, and then
// ones.
MatrixXd ProductsOfColumns(const MatrixXd& rows) {
  const Index side = rows.cols();
  MatrixXd products(rows.rows(), side * (side + 1) / 2 + 1);
  Index entry = 0;
  for (Index j = 0; j < side; ++j) {
    for (Index i = j; i < side; ++i)
      products.col(entry++) = rows.col(i).cwiseProduct(rows.col(j));
  }
  products.col(entry).setOnes();
  return products;
}

// The rounding of a long sum of like terms would not cancel.
absl::StatusOr<MatrixXd> SumByHalves(
    Index first, Index count,
    absl::FunctionRef<absl::StatusOr<MatrixXd>(Index, Index)> sum_of_few) {
  if (count <= 64) return sum_of_few(first, count);
  LOCALMASS_ASSIGN_OR_RETURN(MatrixXd sum,
                             SumByHalves(first, count / 2, sum_of_few));
  LOCALMASS_ASSIGN_OR_RETURN(
      const MatrixXd rest,
      SumByHalves(first + count / 2, count - count / 2, sum_of_few));
  sum += rest;
  return sum;
}

ContourPoint ComplexLog1p(ContourPoint z) {
  const double x = z.real();
  const double y = z.imag();
  return {x > -0.5 ? std::log1p(x * (2 + x) + y * y) / 2
                   : std::log(std::hypot(1 + x, y)),
          std::atan2(y, 1 + x)};
}

// The logarithm of a number in the upper half plane, less any half turn.
ContourPoint LogWithinQuarterTurn(ContourPoint z, double& half_turns) {
  half_turns = z.real() < 0 ? 1 : 0;
  if (z.real() < 0) z = -z;
  return {std::log(std::abs(z)), std::arg(z)};
}

// log(1 + s / pole) = log + i pi half_turns, and s / (s + pole).
struct PoleTerm {
  ContourPoint log;
  double half_turns = 0;
  ContourPoint share;
};

// A pole may underflow, so its logarithm comes from its parts.
class PoleTerms {
 public:
  PoleTerms(double radius, ContourPoint s)
      : radius_(radius),
        s_(s),
        size_(std::abs(s)),
        inverse_(1.0 / s),
        log_(LogWithinQuarterTurn(s, half_turns_)) {}

  PoleTerm At(double precision) const {
    const double pole = precision * radius_ * radius_ / 2;
    if (pole > size_) {
      const ContourPoint ratio = s_ / pole;
      return {ComplexLog1p(ratio), 0, ratio * Reciprocal(1.0 + ratio)};
    }
    const double log_pole =
        pole > 1e-290 ? std::log(pole)
                      : std::log(precision / 2) + 2 * std::log(radius_);
    const ContourPoint ratio = pole * inverse_;
    return {log_ - log_pole + ComplexLog1p(ratio), half_turns_,
            Reciprocal(1.0 + ratio)};
  }

 private:
  static ContourPoint Reciprocal(ContourPoint z) {
    return std::conj(z) / (Square(z.real()) + Square(z.imag()));
  }

  double radius_;
  ContourPoint s_;
  double size_;
  ContourPoint inverse_;
  double half_turns_ = 0;
  ContourPoint log_;
};

// Leaves the pivots on the diagonal of a complex symmetric matrix, and the
// multipliers below it.
void EliminateInOrder(MatrixXcd& lower) {
  const Index side = lower.rows();
  for (Index j = 0; j + 1 < side; ++j) {
    const ContourPoint inverse = 1.0 / lower(j, j);
    for (Index i = j + 1; i < side; ++i) {
      const ContourPoint multiplier = lower(i, j) * inverse;
      lower.col(i).tail(side - i) -= multiplier * lower.col(j).tail(side - i);
      lower(i, j) = multiplier;
    }
  }
}

}  // namespace

absl::StatusOr<LowRankTable> LowRankTable::Of(
    const SignedLowRank& whitened, const VectorXd& offsets,
    absl::Span<const GaussianSpectrum::Repeated> repeated, double trace,
    Work& work) {
  const Index size = offsets.size();
  const Index columns = whitened.factor.cols();
  LOCALMASS_RETURN_IF_ERROR(work.Spend(2 * static_cast<double>(size)));
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) {
    return whitened.diagonal[a] > whitened.diagonal[b];
  });
  std::vector<double> sorted(size);
  for (Index i = 0; i < size; ++i) sorted[i] = 1 / whitened.diagonal[order[i]];
  const std::vector<PoleBin> bins = BinPoles(sorted, whitened.negative());
  const Index binned = bins.back().first_node + bins.back().nodes;
  const Index nodes = binned + std::ssize(repeated);
  const Index entries = (columns + 1) * (columns + 2) / 2;
  if (nodes * entries > kMostLowRankTableEntries) {
    return absl::UnimplementedError(absl::StrCat(
        "the masses of a low-rank gaussian with ", columns,
        " columns and this diagonal need a table of ", nodes * entries,
        " numbers, past the limit of ", kMostLowRankTableEntries));
  }

  LowRankTable table;
  table.columns_ = columns;
  table.positive_ = whitened.positive;
  table.roundoff_ = RoundoffOfRows(size);
  table.precisions_.resize(nodes);
  table.counts_.resize(nodes);
  table.products_.setZero(nodes, entries);
  // The rows are read out of order.
  const RowMajorMatrix factor = whitened.factor;
  const auto fill = [&](const PoleBin& bin) -> absl::Status {
    const double low = sorted[bin.first];
    const double half = (sorted[bin.end - 1] - low) / 2;
    const auto moments_of = [&](Index first,
                                Index count) -> absl::StatusOr<MatrixXd> {
      LOCALMASS_RETURN_IF_ERROR(
          work.Spend(CostOfProduct(bin.nodes + 4, count, entries)));
      MatrixXd rows(count, columns + 1);
      Eigen::RowVectorXd places = Eigen::RowVectorXd::Zero(count);
      for (Index i = 0; i < count; ++i) {
        const Index row = order[first + i];
        rows.row(i).head(columns) = factor.row(row);
        rows(i, columns) = offsets[row] * std::sqrt(sorted[first + i]);
        if (half > 0) places[i] = (sorted[first + i] - low) / half - 1;
      }
      return MatrixProduct(ChebyshevRows(bin.nodes, places),
                           ProductsOfColumns(rows));
    };
    LOCALMASS_ASSIGN_OR_RETURN(
        const MatrixXd moments,
        SumByHalves(bin.first, bin.end - bin.first, moments_of));
    // The discrete cosine transform turns moments into the nodes' weights.
    const auto degrees = static_cast<double>(bin.nodes);
    MatrixXd cosines(bin.nodes, bin.nodes);
    for (Index j = 0; j < bin.nodes; ++j) {
      const auto cosine = [&](Index q) {
        return std::cos(std::numbers::pi / (2 * degrees) *
                        static_cast<double>(q * (2 * j + 1) % (4 * bin.nodes)));
      };
      table.precisions_[bin.first_node + j] = low + half * (1 + cosine(1));
      for (Index q = 0; q < bin.nodes; ++q)
        cosines(j, q) = (q == 0 ? 1 : 2) * cosine(q) / degrees;
    }
    const MatrixXd weights = MatrixProduct(cosines, moments);
    table.products_.middleRows(bin.first_node, bin.nodes) =
        weights.leftCols(entries);
    table.counts_.segment(bin.first_node, bin.nodes) = weights.col(entries);
    return absl::OkStatus();
  };
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(bins), CostOfProduct(20, 20, entries),
                   [&](int64_t b) { return fill(bins[b]); }));

  double whole_trace = trace;
  auto axes = static_cast<double>(size);
  for (Index j = binned; j < nodes; ++j) {
    const auto& [scale, count] = repeated[j - binned];
    table.precisions_[j] = 1 / Square(scale);
    table.counts_[j] = count;
    whole_trace -= std::min(count, 0.0) * Square(scale);
    axes += std::max(count, 0.0);
  }
  double most_precision = axes / trace;
  if (whitened.negative() < size)
    most_precision = std::min(most_precision, sorted[whitened.negative()]);
  LOCALMASS_RETURN_IF_ERROR(work.Spend(25 * table.CostOfPoint()));
  table.FindLeastPole(0.5 / whole_trace, most_precision / 2);
  return table;
}

// Left of the first pole, the transform has turned.
void LowRankTable::FindLeastPole(double low, double high) {
  // Starting a little lower keeps every point clear of simple ratios of the
  // diagonal, where its own poles cancel against the pivots'.
  constexpr double kMargin = 1e-5;
  low *= 1 - kMargin;
  while (high > low * (1 + kMargin)) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    TransformFall fall;
    AddFalls(1, {ContourPoint(-middle, 1e-20 * middle)}, {&fall, 1});
    (std::abs(fall.quarter_turns) < 0.5 ? low : high) = middle;
  }
  least_pole_ = low * (1 - kMargin);
}

double LowRankTable::CostOfPoint() const {
  return 2 * static_cast<double>(precisions_.size()) +
         CostOfProduct(2, products_.rows(), products_.cols()) +
         2 * CostOfProduct(columns_, columns_, columns_ + 20);
}

MatrixXcd LowRankTable::Bordered(const MatrixXd& sums, Index row) const {
  MatrixXcd lower = MatrixXcd::Zero(columns_ + 1, columns_ + 1);
  for (Index j = 0, entry = 0; j <= columns_; ++j) {
    for (Index i = j; i <= columns_; ++i, ++entry)
      lower(i, j) = {sums(row, entry), sums(row + 1, entry)};
    if (j < columns_) lower(j, j) += j < positive_ ? 1 : -1;
  }
  return lower;
}

void LowRankTable::AddFalls(double radius,
                            absl::Span<const ContourPoint> points,
                            absl::Span<TransformFall> falls) const {
  const Index count = std::ssize(points);
  MatrixXd shares(2 * count, precisions_.size());
  for (Index n = 0; n < count; ++n) {
    const PoleTerms terms(radius, points[n]);
    // The many nodes would otherwise cost the sum a digit.
    std::complex<long double> logs = 0;
    for (Index j = 0; j < precisions_.size(); ++j) {
      const PoleTerm term = terms.At(precisions_[j]);
      logs += counts_[j] * term.log;
      falls[n].quarter_turns += counts_[j] * term.half_turns;
      shares(2 * n, j) = term.share.real();
      shares(2 * n + 1, j) = term.share.imag();
    }
    falls[n].rest += ContourPoint(logs) / 2.0;
  }
  const MatrixXd sums = MatrixProduct(shares, products_);
  for (Index n = 0; n < count; ++n) {
    MatrixXcd lower = Bordered(sums, 2 * n);
    EliminateInOrder(lower);
    for (Index j = 0; j < columns_; ++j) {
      double half_turns = 0;
      falls[n].rest += LogWithinQuarterTurn(lower(j, j), half_turns) / 2.0;
      falls[n].quarter_turns += half_turns - (j < positive_ ? 0 : 1);
    }
    falls[n].rest += lower(columns_, columns_) / 2.0;
  }
}

LowRankTable::Sensitivity LowRankTable::SensitivityAt(
    double radius, ContourPoint point) const {
  const PoleTerms terms(radius, point);
  MatrixXd shares(4, precisions_.size());
  double logs = 0;
  for (Index j = 0; j < precisions_.size(); ++j) {
    const PoleTerm term = terms.At(precisions_[j]);
    logs += std::abs(counts_[j]) * (std::abs(term.log) + std::abs(term.share));
    shares.col(j) << term.share.real(), term.share.imag(), std::abs(term.share),
        0;
  }
  const MatrixXd sums = MatrixProduct(shares, products_);
  // Each entry's rounding is in proportion to the roots of two of these sizes.
  // Turning the columns gave each a share of the rounding of the longest.
  VectorXd sizes(columns_ + 1);
  for (Index j = 0, entry = 0; j <= columns_; entry += columns_ + 1 - j++)
    sizes[j] = std::abs(sums(2, entry));
  const double turned = sizes.head(positive_).sum();
  sizes.head(positive_).array() +=
      (sizes.head(positive_).array() * turned).sqrt() + kEpsilon * turned;
  sizes.head(columns_).array() += 1;

  // A pivot is a quadratic form in one row of the multipliers' inverse.
  MatrixXcd lower = Bordered(sums, 0);
  EliminateInOrder(lower);
  MatrixXcd inverse = MatrixXcd::Identity(columns_ + 1, columns_ + 1);
  double of_pivots = 0;
  double of_last = 0;
  for (Index j = 0; j <= columns_; ++j) {
    for (Index i = 0; i < j; ++i)
      inverse.col(j) -= lower(j, i) * inverse.col(i);
    of_last = roundoff_ * inverse.col(j).cwiseAbs2().dot(sizes);
    if (j < columns_) of_pivots += of_last / std::abs(lower(j, j));
  }
  return {.rounding = of_pivots < 0.05
                          ? of_pivots + of_last + 4 * kEpsilon * logs
                          : kInfinity,
          .offset_fall = std::abs(lower(columns_, columns_)) / 2};
}

}  // namespace localmass::core
