#include "core/audit/projections.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <tuple>

#include "core/exec/status_macros.h"
#include "core/numerics/log_math.h"
#include "core/numerics/principal_axes.h"

namespace localmass::core {
namespace {

using Eigen::MatrixXd;
using Eigen::MatrixXf;

constexpr size_t kPairsOfEachKind = 3;
constexpr int64_t kColumnsInBlock = 64;
// Directions are sought among this many columns, for which some hundreds of
// rows give a usable correlation matrix.
constexpr size_t kMostCombinedColumns = 64;
// Screening takes about this many products, but never fewer rows than these.
constexpr double kProductsInScreening = 2e8;
constexpr double kFewestScreenedRows = 500;

// The root of a normal score's size is nearly normal itself.
void ToSpreadScores(Eigen::Ref<MatrixXf> scores) {
  constexpr float kMean = 0.8222F;
  constexpr float kDeviation = 0.3492F;
  scores = (scores.array().abs().sqrt() - kMean) / kDeviation;
}

struct Pair {
  double change = 0;
  int64_t first = 0;
  int64_t second = 0;
  double p = 0;  // The correlations.
  double q = 0;
};

// The pairs whose correlations differ most, on Fisher's scale.
class PairRanking {
 public:
  // Returns the squared sinh of the difference on that scale.
  double Offer(int64_t first, int64_t second, double p, double q) {
    constexpr double kLeastVariance = 1e-10;
    const double change = Square(p - q) / ((1 - p * p + kLeastVariance) *
                                           (1 - q * q + kLeastVariance));
    if (best_.size() == kPairsOfEachKind) {
      if (change <= best_.back().change) return change;
      best_.pop_back();
    }
    best_.insert(
        std::ranges::upper_bound(best_, change, std::greater(), &Pair::change),
        {change, first, second, p, q});
    return change;
  }

  void Add(const PairRanking& other) {
    for (const Pair& pair : other.best_)
      Offer(pair.first, pair.second, pair.p, pair.q);
  }

  // Of the sum and the difference, each takes the one whose variance changes
  // more.
  void AppendTo(Projection::Kind kind, std::vector<Projection>& list) const {
    for (const Pair& pair : best_) {
      const double weight = 1 / std::numbers::sqrt2;
      list.push_back(
          {kind,
           {pair.first, pair.second},
           Eigen::Vector2d(weight, pair.p + pair.q < 0 ? weight : -weight)});
    }
  }

 private:
  std::vector<Pair> best_;
};

Projection Sorted(Projection::Kind kind, const std::vector<int64_t>& columns,
                  const MatrixXd& weights) {
  std::vector<int64_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  const Eigen::VectorXd sizes = weights.rowwise().squaredNorm();
  std::ranges::stable_sort(order, std::greater(),
                           [&](int64_t i) { return sizes[i]; });
  Projection projection{kind, {}, weights(order, Eigen::indexing::all)};
  for (const int64_t i : order) projection.columns.push_back(columns[i]);
  return projection;
}

// A matrix W for which W' matrix W is the identity.
absl::StatusOr<MatrixXd> Whitening(const MatrixXd& matrix, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const PrincipalAxes axes,
                             AxesOfSymmetric(matrix, work));
  return MatrixXd(axes.basis * axes.scales.cwiseInverse().asDiagonal());
}

// The extreme generalised eigenvectors of two positive definite matrices.
absl::Status AddDirections(const MatrixXd& p, const MatrixXd& q,
                           const std::vector<int64_t>& columns,
                           std::vector<Projection>& list, Work& work) {
  // With two columns, they are the pair's sum and difference.
  if (columns.size() < 3) return absl::OkStatus();
  LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd whitening, Whitening(p + q, work));
  LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd half, Multiply(p, whitening, work));
  LOCALMASS_ASSIGN_OR_RETURN(const MatrixXd share,
                             Multiply(whitening.transpose(), half, work));
  // The shift keeps an eigenvalue of 0 from being dropped.
  MatrixXd shifted = (share + share.transpose()) / 2;
  shifted.diagonal().array() += 1;
  LOCALMASS_ASSIGN_OR_RETURN(const PrincipalAxes axes,
                             AxesOfSymmetric(shifted, work));
  Eigen::Index least = 0;
  Eigen::Index greatest = 0;
  axes.scales.minCoeff(&least);
  axes.scales.maxCoeff(&greatest);
  for (const Eigen::Index k : {least, greatest}) {
    list.push_back(Sorted(Projection::kDirection, columns,
                          (whitening * axes.basis.col(k)).normalized()));
  }
  return absl::OkStatus();
}

// One side's choosing rows, scaled so that products of columns are
// correlations, each shrunk for its error.
struct Standardised {
  Standardised(const NormalScores& all, const std::vector<int64_t>& columns,
               const std::vector<double>& errors) {
    const auto rows = static_cast<int64_t>(std::max(
        kFewestScreenedRows,
        kProductsInScreening / Square(static_cast<double>(columns.size()))));
    scores = all.values(EvenPicks(all.choosing_rows, {}, rows), columns);
    spreads = scores;
    ToSpreadScores(spreads);
    for (MatrixXf* matrix : {&scores, &spreads}) {
      for (Eigen::Index j = 0; j < matrix->cols(); ++j) {
        auto column = matrix->col(j);
        column.array() -= column.mean();
        column.normalize();
        column /= static_cast<float>(std::hypot(1, errors[columns[j]]));
      }
    }
  }

  // Shrunk towards the identity, the more so the more columns there are.
  MatrixXd Correlations(const std::vector<int64_t>& some, double ridge) const {
    const MatrixXf part = scores(Eigen::indexing::all, some);
    const MatrixXf products = part.transpose() * part;
    MatrixXd matrix = products.cast<double>();
    matrix.diagonal().setConstant(1 + ridge);
    return matrix;
  }

  MatrixXf scores;
  MatrixXf spreads;
};

struct Screening {
  PairRanking pairs;
  PairRanking funnels;
  Eigen::VectorXd changes;  // For each column, summed over its pairs.
};

Screening ScreenBlock(const Standardised& p, const Standardised& q,
                      const std::vector<int64_t>& columns, int64_t first) {
  const int64_t all = std::ssize(columns);
  const int64_t count = std::min(kColumnsInBlock, all - first);
  const auto products = [&](const MatrixXf& left, int64_t rows,
                            const MatrixXf& right) -> MatrixXf {
    return left.leftCols(rows).transpose() * right.middleCols(first, count);
  };
  const MatrixXf p_pairs = products(p.scores, first + count, p.scores);
  const MatrixXf q_pairs = products(q.scores, first + count, q.scores);
  const MatrixXf p_funnels = products(p.scores, all, p.spreads);
  const MatrixXf q_funnels = products(q.scores, all, q.spreads);
  Screening block{.changes = Eigen::VectorXd::Zero(all)};
  for (int64_t k = 0, j = first; k < count; ++k, ++j) {
    for (int64_t i = 0; i < all; ++i) {
      if (i == j) continue;
      block.funnels.Offer(columns[i], columns[j], p_funnels(i, k),
                          q_funnels(i, k));
      if (i > j) continue;
      const double change = block.pairs.Offer(columns[i], columns[j],
                                              p_pairs(i, k), q_pairs(i, k));
      block.changes[i] += change;
      block.changes[j] += change;
    }
  }
  return block;
}

}  // namespace

MatrixXf Projection::Inputs(MatrixXf scores) const {
  if (kind == kFunnel) ToSpreadScores(scores.rightCols(1));
  return scores;
}

Eigen::VectorXf Projection::Apply(const MatrixXf& inputs) const {
  const MatrixXf factors = weights.cast<float>();
  const MatrixXf combined = inputs * factors;
  if (kind == kRadius) return combined.rowwise().norm();
  return combined.col(0);
}

absl::StatusOr<std::vector<Projection>> ChooseProjections(
    const NormalScores& p, const NormalScores& q,
    const std::vector<double>& errors, Work& work) {
  std::vector<int64_t> columns;
  for (int64_t j = 0; j < std::ssize(errors); ++j) {
    if (errors[j] < kInfinity) columns.push_back(j);
  }
  const int64_t count = std::ssize(columns);
  if (count < 2) return std::vector<Projection>();
  const Standardised of_p(p, columns, errors);
  const Standardised of_q(q, columns, errors);
  std::vector<Screening> blocks((count + kColumnsInBlock - 1) /
                                kColumnsInBlock);
  LOCALMASS_RETURN_IF_ERROR(work.ForEach(
      std::ssize(blocks),
      CostOfProduct(count, of_p.scores.rows() + of_q.scores.rows(),
                    std::min(count, kColumnsInBlock)),
      [&](int64_t k) {
        blocks[k] = ScreenBlock(of_p, of_q, columns, k * kColumnsInBlock);
        return absl::OkStatus();
      }));
  Screening all{.changes = Eigen::VectorXd::Zero(count)};
  for (const Screening& block : blocks) {
    all.pairs.Add(block.pairs);
    all.funnels.Add(block.funnels);
    all.changes += block.changes;
  }
  std::vector<Projection> list;
  all.pairs.AppendTo(Projection::kPair, list);
  all.funnels.AppendTo(Projection::kFunnel, list);

  std::vector<int64_t> changed(count);
  std::iota(changed.begin(), changed.end(), 0);
  std::ranges::stable_sort(changed, std::greater(),
                           [&](int64_t j) { return all.changes[j]; });
  changed.resize(std::min(changed.size(), kMostCombinedColumns));
  const double ridge =
      static_cast<double>(changed.size()) /
      static_cast<double>(std::min(of_p.scores.rows(), of_q.scores.rows()));
  const MatrixXd p_matrix = of_p.Correlations(changed, ridge);
  const MatrixXd q_matrix = of_q.Correlations(changed, ridge);
  for (int64_t& j : changed) j = columns[j];
  LOCALMASS_RETURN_IF_ERROR(
      AddDirections(p_matrix, q_matrix, changed, list, work));
  LOCALMASS_ASSIGN_OR_RETURN(MatrixXd whitening, Whitening(p_matrix, work));
  list.push_back({Projection::kRadius, changed, std::move(whitening)});
  return list;
}

absl::StatusOr<std::vector<Projection>> ChooseProjections(const MatrixXd& p,
                                                          const MatrixXd& q,
                                                          Work& work) {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(static_cast<double>(p.size()) / 4));
  PairRanking pairs;
  for (int64_t j = 1; j < p.cols(); ++j) {
    for (int64_t i = 0; i < j; ++i) pairs.Offer(i, j, p(i, j), q(i, j));
  }
  std::vector<Projection> list;
  pairs.AppendTo(Projection::kPair, list);
  std::vector<int64_t> columns(p.cols());
  std::iota(columns.begin(), columns.end(), 0);
  LOCALMASS_RETURN_IF_ERROR(AddDirections(p, q, columns, list, work));
  return list;
}

}  // namespace localmass::core
