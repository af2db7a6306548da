#include "core/null_draws/local_likelihood.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numerics/decompositions.h"
#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

constexpr int kCellsOnSide = 40;
constexpr int kMostNewtonSteps = 40;

// Where cell i begins, as a fraction of its side.
double CellStart(int i) {
  return Square(static_cast<double>(i) / kCellsOnSide);
}

double TermAt(LocalTerm term, double u) {
  switch (term) {
    case LocalTerm::kOne:
      return 1;
    case LocalTerm::kLinear:
      return u;
    case LocalTerm::kSquare:
      return u * u;
    case LocalTerm::kCube:
      return u * u * u;
    case LocalTerm::kAbsolute:
      return std::abs(u);
    case LocalTerm::kLogAbsolute:
      return std::log(std::abs(u));
  }
  return 0;
}

}  // namespace

NullWindow::NullWindow(const SortedDraws& offsets, double reach, bool use_below,
                       bool use_above)
    : radius(reach),
      below(use_below ? std::clamp(-offsets.least(), 0.0, reach) : 0),
      above(use_above ? std::clamp(offsets.greatest(), 0.0, reach) : 0) {
  for (const double end : {-below, above}) {
    if (end == 0) continue;
    double passed = 0;
    for (int i = 0; i < kCellsOnSide; ++i) {
      const double from = end * CellStart(i);
      const double to = end * CellStart(i + 1);
      const double within =
          offsets.ShareBetween(std::min(to, 0.0), std::max(to, 0.0));
      cells.push_back({(from + to) / 2 / radius, std::abs(to - from) / radius,
                       within - passed});
      passed = within;
    }
    share += passed;
  }
}

std::optional<LocalLikelihood> LocalLikelihood::Fit(
    const NullWindow& window, std::vector<LocalTerm> terms) {
  if (!(window.share > 0)) return std::nullopt;
  const Eigen::Index cells = std::ssize(window.cells);
  const Eigen::Index size = std::ssize(terms);
  Eigen::MatrixXd design(cells, size);
  Eigen::VectorXd widths(cells);
  Eigen::VectorXd shares(cells);
  for (Eigen::Index i = 0; i < cells; ++i) {
    widths[i] = window.cells[i].width;
    shares[i] = window.cells[i].share;
    for (Eigen::Index j = 0; j < size; ++j)
      design(i, j) = TermAt(terms[j], window.cells[i].middle);
  }
  Eigen::VectorXd fitted(cells);
  const auto evaluate = [&](const Eigen::VectorXd& point) {
    const Eigen::VectorXd logs = design.lazyProduct(point);
    fitted = widths.array() * logs.array().exp();
    return shares.dot(logs) - fitted.sum();
  };

  Eigen::VectorXd point = Eigen::VectorXd::Zero(size);
  point[0] = std::log(window.share / widths.sum());
  double height = evaluate(point);
  // The gradient, and the unit vector that picks out the level.
  Eigen::MatrixXd right = Eigen::MatrixXd::Zero(size, 2);
  right(0, 1) = 1;
  Eigen::MatrixXd information(size, size);
  for (int iteration = 0; iteration < kMostNewtonSteps; ++iteration) {
    for (Eigen::Index j = 0; j < size; ++j) {
      right(j, 0) = design.col(j).dot(shares - fitted);
      for (Eigen::Index k = 0; k <= j; ++k) {
        information(j, k) = information(k, j) =
            design.col(j).cwiseProduct(fitted).dot(design.col(k));
      }
    }
    const Eigen::MatrixXd solved = Solve(information, right);
    if (!solved.allFinite() || !(solved(0, 1) > 0)) return std::nullopt;
    Eigen::VectorXd step = solved.col(0);
    if (step.dot(right.col(0)) < 1e-10 * window.share) {
      LocalLikelihood fit;
      fit.terms_ = std::move(terms);
      fit.coefficients_.assign(point.begin(), point.end());
      fit.influence_.assign(solved.col(1).begin(), solved.col(1).end());
      fit.log_likelihood_ = height;
      return fit;
    }
    double next = evaluate(point + step);
    for (int halvings = 0; !(next >= height); ++halvings) {
      if (halvings == kMostNewtonSteps) return std::nullopt;
      step /= 2;
      next = evaluate(point + step);
    }
    point += step;
    height = next;
  }
  return std::nullopt;
}

double LocalLikelihood::ShareTo(double u) const {
  if (u == 0) return 0;
  constexpr int kStride = 2;
  double share = 0;
  for (int i = 0; i < kCellsOnSide; i += kStride) {
    const double from = u * CellStart(i);
    const double to = u * CellStart(i + kStride);
    share += std::abs(to - from) * std::exp(LogDensityAt((from + to) / 2));
  }
  return share;
}

double LocalLikelihood::Sum(const std::vector<double>& factors,
                            double u) const {
  double sum = 0;
  for (size_t j = 0; j < terms_.size(); ++j)
    sum += factors[j] * TermAt(terms_[j], u);
  return sum;
}

}  // namespace localmass::core
