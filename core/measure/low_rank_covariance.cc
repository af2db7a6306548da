#include "core/measure/low_rank_covariance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/measure/single_precision.h"
#include "core/numerics/decompositions.h"
#include "core/numerics/log_math.h"
#include "core/numerics/principal_axes.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Eigen::indexing::all;

// Keeps the reciprocal's products with squared radii in range.
constexpr double kLeastRaisedDiagonal = 1e-100;

// a' b, summed by halves: the rounding of a long sum of like terms does not
// cancel.
MatrixXd InnerProducts(const Eigen::Ref<const MatrixXd>& a,
                       const Eigen::Ref<const MatrixXd>& b) {
  if (a.rows() <= 64) return MatrixProduct(a.transpose(), b);
  const Index half = a.rows() / 2;
  const Index rest = a.rows() - half;
  return InnerProducts(a.topRows(half), b.topRows(half)) +
         InnerProducts(a.bottomRows(rest), b.bottomRows(rest));
}

// Sets the regular form to the rows that span the support, as far as the
// diagonal's zeros bound it.
absl::Status DropFlatDirections(LowRankCovariance& covariance, Work& work) {
  const SignedLowRank& entries = covariance.entries;
  for (Index i = 0; i < entries.diagonal.size(); ++i) {
    if (entries.diagonal[i] > 0) {
      covariance.kept.push_back(i);
    } else {
      (entries.factor.row(i).isZero(0) ? covariance.fixed : covariance.flat)
          .push_back(i);
    }
  }
  MatrixXd turned(0, entries.factor.cols());
  if (!covariance.flat.empty()) {
    const MatrixXd rows = entries.factor(covariance.flat, all);
    LOCALMASS_ASSIGN_OR_RETURN(PrincipalAxes axes, AxesOfFactor(rows, work));
    if (axes.scales.size() == rows.rows()) {
      covariance.kept.insert(covariance.kept.end(), covariance.flat.begin(),
                             covariance.flat.end());
      covariance.flat.clear();
    } else {
      turned = InnerProducts(axes.basis, rows);
      covariance.flat_axes = std::move(axes.basis);
      covariance.relative_error +=
          axes.relative_error +
          kEpsilon * axes.scales.maxCoeff() / axes.scales.minCoeff();
    }
  }
  SignedLowRank& regular = covariance.regular = entries.Rows(covariance.kept);
  const Index size = regular.diagonal.size() + turned.rows();
  regular.diagonal.conservativeResize(size);
  regular.diagonal.tail(turned.rows()).setZero();
  regular.factor.conservativeResize(size, Eigen::NoChange);
  regular.factor.bottomRows(turned.rows()) = turned;
  return absl::OkStatus();
}

// Turns the positive columns to be orthogonal, so that sums of their products
// keep the digits of the weak directions.
void OrthogonalisePositive(SignedLowRank& whitened) {
  if (whitened.positive < 2) return;
  auto columns = whitened.factor.leftCols(whitened.positive);
  const Eigensystem system = EigensystemOf(InnerProducts(columns, columns));
  if (system.converged)
    columns = MatrixProduct(columns, system.vectors.rowwise().reverse());
}

// What the negative columns N leave of S = I + P P'.
struct Remainder {
  Eigensystem shares;  // Of I - N' S^-1 N.
  MatrixXd solution;   // S^-1 N
  double noise = 0;    // Of the shares.
};

Remainder RemainderOf(const SignedLowRank& whitened) {
  const auto negative = whitened.factor.rightCols(whitened.negative());
  Remainder remainder{.solution = negative};
  MatrixXd left = MatrixXd::Identity(negative.cols(), negative.cols());
  if (whitened.positive > 0) {
    const auto positive = whitened.factor.leftCols(whitened.positive);
    MatrixXd gram = InnerProducts(positive, positive);
    gram.diagonal().array() += 1;
    const MatrixXd fit = Solve(gram, InnerProducts(positive, negative));
    remainder.solution -= MatrixProduct(positive, fit);
    left -= MatrixProduct(fit.transpose(), fit);
  }
  // As sums of squares, these cancel nothing but the identity.
  left -= InnerProducts(remainder.solution, remainder.solution);
  remainder.shares = EigensystemOf(left);
  remainder.noise = RoundoffOfRows(negative.rows()) + whitened.rounding +
                    2 * kEpsilon * negative.norm();
  return remainder;
}

// Makes the first `count` shares exactly 0, and then gives their directions a
// variance, which the methods take out again.
void FillNullAxes(const Remainder& remainder, Index count,
                  LowRankCovariance& covariance) {
  SignedLowRank& regular = covariance.regular;
  const VectorXd inverse_roots = regular.diagonal.cwiseSqrt().cwiseInverse();
  const Eigensystem& shares = remainder.shares;
  covariance.null_axes = ThinQrOf(inverse_roots.asDiagonal() *
                                  MatrixProduct(remainder.solution,
                                                shares.vectors.leftCols(count)))
                             .q;
  MatrixXd filler = inverse_roots.asDiagonal() * covariance.null_axes;
  // It must not be the largest variance, which bounds the contour.
  covariance.null_variance =
      std::min(static_cast<double>(count) / filler.squaredNorm(),
               covariance.trace / static_cast<double>(regular.diagonal.size()));
  filler *= std::sqrt(covariance.null_variance);

  MatrixXd negative = MatrixProduct(
      regular.factor.rightCols(regular.negative()), shares.vectors);
  for (Index j = 0; j < count; ++j)
    negative.col(j) /= std::sqrt(1 - shares.values[j]);
  MatrixXd factor(filler.rows(), regular.factor.cols() + count);
  factor << regular.factor.leftCols(regular.positive), filler, negative;
  regular.factor = std::move(factor);
  regular.positive += count;
}

absl::Status CheckNegativeColumns(LowRankCovariance& covariance) {
  SignedLowRank& regular = covariance.regular;
  Remainder remainder = RemainderOf(regular);
  const double least = remainder.shares.values[0];
  if (!(least >= -std::max(kSingleRounding, 4 * remainder.noise))) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it has a negative eigenvalue (in one direction, its negative part is ",
        1 - least,
        " times its positive part); it must be positive semi-definite"));
  }
  if (-least > 4 * remainder.noise) covariance.excess = -least;
  const double noise = std::max(remainder.noise, -least);
  if (const Index count =
          (remainder.shares.values.array() <= 4 * noise).count();
      count > 0) {
    if (count >= regular.diagonal.size() || covariance.trace <= 0) {
      // Nothing is left, and the caller makes an atom.
      regular = {};
      return absl::OkStatus();
    }
    FillNullAxes(remainder, count, covariance);
    remainder = RemainderOf(regular);
  }
  covariance.least_share = remainder.shares.values[0];
  if (!(covariance.least_share > remainder.noise)) {
    return absl::InvalidArgumentError(
        "its positive and negative parts cancel so far that rounding hides its "
        "rank");
  }
  covariance.relative_error +=
      (covariance.null_axes.cols() > 0 ? noise : regular.rounding) /
      covariance.least_share;
  return absl::OkStatus();
}

}  // namespace

double RoundoffOfRows(Index rows) {
  return kEpsilon * (8 + std::log2(static_cast<double>(rows) + 1));
}

VectorXd SignedLowRank::Diagonal() const {
  VectorXd sums = diagonal;
  for (Index j = 0; j < factor.cols(); ++j)
    sums += (j < positive ? 1 : -1) * factor.col(j).cwiseAbs2();
  return sums;
}

MatrixXd SignedLowRank::Dense() const {
  MatrixXd across = factor.transpose();
  across.bottomRows(negative()) *= -1;
  MatrixXd dense = MatrixProduct(factor, across);
  dense.diagonal() += diagonal;
  return dense;
}

SignedLowRank SignedLowRank::Rows(const std::vector<Index>& rows) const {
  return {diagonal(rows), factor(rows, all), positive, rounding,
          relative_error};
}

bool SignedLowRank::operator==(const SignedLowRank& other) const {
  return factor.rows() == other.factor.rows() && positive == other.positive &&
         negative() == other.negative() && diagonal == other.diagonal &&
         factor == other.factor;
}

void RaiseTinyDiagonal(SignedLowRank& matrix) {
  const Index rows = matrix.factor.rows();
  const Index columns = matrix.factor.cols();
  const VectorXd squares = matrix.factor.rowwise().squaredNorm();
  const VectorXd ratios =
      (squares.array() > 0).select(squares.cwiseQuotient(matrix.diagonal), 0);
  std::vector<Index> order(rows);
  std::iota(order.begin(), order.end(), 0);
  const auto rest = order.begin() + std::min(rows, columns);
  std::partial_sort(order.begin(), rest, order.end(), [&](Index a, Index b) {
    return std::pair(ratios[a], b) > std::pair(ratios[b], a);
  });
  // The other rows' weight in a typical direction of the factor.
  double typical = 1;
  for (auto i = rest; i != order.end(); ++i)
    typical += ratios[*i] / static_cast<double>(columns);
  order.erase(rest, order.end());
  std::erase_if(order, [&](Index i) { return ratios[i] <= 100 * typical; });

  const Index count = std::ssize(order);
  matrix.factor.conservativeResize(Eigen::NoChange, columns + count);
  matrix.factor.rightCols(count).setZero();
  for (Index j = 0; j < count; ++j) {
    const Index i = order[j];
    const double raised = std::max(squares[i] / typical, kLeastRaisedDiagonal);
    matrix.factor(i, columns + j) =
        std::sqrt(std::max(raised - matrix.diagonal[i], 0.0));
    matrix.diagonal[i] = std::max(raised, matrix.diagonal[i]);
  }
}

absl::StatusOr<LowRankCovariance> PrepareLowRank(SignedLowRank entries,
                                                 Work& work) {
  LOCALMASS_RETURN_IF_ERROR(work.Spend(
      8 * CostOfProduct(entries.factor.rows() + 4 * entries.factor.cols(),
                        entries.factor.cols(), entries.factor.cols() + 8)));
  LowRankCovariance covariance{.entries = std::move(entries)};
  covariance.trace = covariance.entries.Diagonal().sum();
  covariance.relative_error = covariance.entries.relative_error;
  LOCALMASS_RETURN_IF_ERROR(DropFlatDirections(covariance, work));
  SignedLowRank& regular = covariance.regular;
  if (regular.diagonal.size() == 0) return covariance;
  RaiseTinyDiagonal(regular);
  regular.factor.array().colwise() /= regular.diagonal.array().sqrt();
  OrthogonalisePositive(regular);
  const double least_diagonal = regular.diagonal.minCoeff();
  if (regular.negative() > 0) {
    LOCALMASS_RETURN_IF_ERROR(CheckNegativeColumns(covariance));
  } else {
    covariance.relative_error += regular.rounding;
  }
  covariance.finest_scale = std::sqrt(least_diagonal * covariance.least_share);
  return covariance;
}

}  // namespace localmass::core
