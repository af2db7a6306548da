#include "core/update/conjugate.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exec/status_macros.h"
#include "core/likelihood/likelihood.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"
#include "core/numerics/decompositions.h"
#include "core/prepare/gaussian_form.h"
#include "core/prepare/gaussian_spectrum.h"
#include "core/sampling/term.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A weighted Gaussian, as a product of these factors.
struct Component {
  double log_weight = 0;
  std::vector<Measure> factors;
};
using Components = std::vector<Component>;

bool Append(double log_weight, Components part, Components& all) {
  if (log_weight == kLogZero) return true;
  for (Component& one : part)
    all.emplace_back(std::move(one)).log_weight += log_weight;
  return !part.empty() && all.size() <= kMostTerms;
}

Components Joined(const Components& heads, const Components& tails) {
  Components all;
  if (heads.size() * tails.size() > kMostTerms) return all;
  for (const Component& head : heads) {
    for (const Component& tail : tails) {
      Component& both = all.emplace_back(head);
      both.log_weight += tail.log_weight;
      both.factors.insert(both.factors.end(), tail.factors.begin(),
                          tail.factors.end());
    }
  }
  return all;
}

// Empty where the measure is no mixture of Gaussians, or one of too many.
Components Expand(const Measure& measure) {
  if (IsGaussian(measure)) return {{0, {measure}}};
  if (const auto* node = As<PosteriorNode>(measure);
      node && node->update->closed_form) {
    return Expand(*node->update->closed_form);
  }
  if (const auto* node = As<MixtureNode>(measure)) {
    Components all;
    for (size_t i = 0; i < node->components.size(); ++i) {
      if (!Append(node->log_weights[i], Expand(node->components[i]), all))
        return {};
    }
    return all;
  }
  Components all(1);
  if (const auto* node = As<ProductNode>(measure)) {
    for (const Measure& factor : node->factors)
      all = Joined(all, Expand(factor));
    return all;
  }
  const auto* node = As<SpikeAndSlabNode>(measure);
  if (node == nullptr) return {};
  for (int64_t i = 0; i < measure.dimension(); ++i) {
    const double spike = Broadcast(node->spike_weight)[i];
    const auto slab =
        Marginal(node->slab, {node->slab.dimension() == 1 ? 0 : i});
    Components line;
    Append(std::log(spike), {{0, {*Atom({})}}}, line);
    if (!slab.ok() || !Append(std::log1p(-spike), Expand(*slab), line))
      return {};
    all = Joined(all, line);
  }
  return all;
}

// With w = mean + F y and y standard normal, the posterior of y is a least
// squares problem, whose triangular factor gives its spread and the evidence.
absl::StatusOr<Measure> UpdateGaussian(const Measure& prior,
                                       const MatrixXd& root, double& log_weight,
                                       Work& work) {
  const Index d = prior.dimension();
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(500 + static_cast<double>(root.size() * d)));
  LOCALMASS_ASSIGN_OR_RETURN(const GaussianForm form,
                             FormOf(prior, /*with_basis=*/true));
  const Index k = RankOf(prior);
  const VectorXd misfit = root.col(d) - root.leftCols(d) * form.mean;
  if (k == 0) {
    log_weight -= misfit.squaredNorm() / 2;
    return Atom({form.mean.begin(), form.mean.end()});
  }
  const MatrixXd factor = form.basis * form.scales.asDiagonal();
  MatrixXd stack(root.rows() + k, k + 1);
  stack << MatrixProduct(root.leftCols(d), factor), misfit,
      MatrixXd::Identity(k, k + 1);
  const MatrixXd solved = TriangularFactor(stack);
  log_weight -= Square(solved(k, k)) / 2 +
                solved.diagonal().head(k).array().abs().log().sum();
  const MatrixXd spread =
      SolveLowerTriangular(solved.topLeftCorner(k, k).transpose(),
                           factor.transpose())
          .transpose();
  const VectorXd mean = form.mean + spread * solved.col(k).head(k);
  const RowMajor rows = spread;
  return GaussianFromFactor({mean.begin(), mean.end()},
                            {d, k, {rows.data(), rows.data() + rows.size()}},
                            work.context());
}

}  // namespace

absl::Status UpdateIfConjugate(Update& update, Work& work) {
  const Likelihood& likelihood = *update.likelihood;
  if (!likelihood.formulas.empty() || !likelihood.power_logs.empty() ||
      !likelihood.walls.empty() ||
      !std::ranges::all_of(likelihood.regressions,
                           &RegressionLikelihood::IsGaussian)) {
    return absl::OkStatus();
  }
  const Index side = update.prior.dimension() + 1;
  MatrixXd root(side * std::ssize(likelihood.regressions), side);
  double constant = 0;
  for (Index i = 0; i < std::ssize(likelihood.regressions); ++i) {
    const RegressionLikelihood& regression = likelihood.regressions[i];
    root.middleRows(i * side, side) =
        Eigen::Map<const RowMajor>(regression.root().data(), side, side);
    constant += regression.constant();
  }
  MixtureNode mixture;
  Scaled total;
  int depth = 1;
  for (auto& [log_weight, factors] : Expand(update.prior)) {
    LOCALMASS_ASSIGN_OR_RETURN(const Measure prior,
                               Product(std::move(factors)));
    LOCALMASS_ASSIGN_OR_RETURN(Measure posterior,
                               UpdateGaussian(prior, root, log_weight, work));
    depth = std::max(depth, posterior.node().depth + 1);
    mixture.components.push_back(std::move(posterior));
    mixture.log_weights.push_back(std::max(log_weight, kLogFloor));
    total += Scaled::FromLog(mixture.log_weights.back());
  }
  if (mixture.components.empty()) return absl::OkStatus();
  for (double& log_weight : mixture.log_weights) log_weight -= total.Log();
  update.log_normaliser = {
      constant + total.Log(),
      16 * kEpsilon * (likelihood.Rows() + std::abs(total.Log()))};
  update.closed_form = mixture.components.size() == 1
                           ? mixture.components[0]
                           : MakeMeasure({side - 1, depth, std::move(mixture)});
  return absl::OkStatus();
}

}  // namespace localmass::core
