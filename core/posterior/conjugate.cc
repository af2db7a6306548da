#include "core/posterior/conjugate.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/density/likelihood.h"
#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"
#include "core/numerics/decompositions.h"
#include "core/posterior/posterior_law.h"
#include "core/prepare/gaussian_form.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// A weighted Gaussian, as a product of these factors.
struct WeightedGaussian {
  double log_weight = 0;
  std::vector<Measure> factors;
};
using GaussianMixture = std::vector<WeightedGaussian>;

bool Append(double log_weight, GaussianMixture part, GaussianMixture& all) {
  if (log_weight == kLogZero) return true;
  for (WeightedGaussian& one : part)
    all.emplace_back(std::move(one)).log_weight += log_weight;
  return !part.empty() && all.size() <= kMostComponents;
}

GaussianMixture Joined(const GaussianMixture& heads,
                       const GaussianMixture& tails) {
  GaussianMixture all;
  if (heads.size() * tails.size() > kMostComponents) return all;
  for (const WeightedGaussian& head : heads) {
    for (const WeightedGaussian& tail : tails) {
      WeightedGaussian& both = all.emplace_back(head);
      both.log_weight += tail.log_weight;
      both.factors.insert(both.factors.end(), tail.factors.begin(),
                          tail.factors.end());
    }
  }
  return all;
}

GaussianMixture Expand(const Measure& measure);

GaussianMixture ExpandSpikes(const SpikeAndSlabNode& node, int64_t dimension) {
  GaussianMixture all(1);
  for (int64_t i = 0; i < dimension; ++i) {
    const double spike = Broadcast(node.spike_weight)[i];
    const auto slab = Marginal(node.slab, {node.slab.dimension() == 1 ? 0 : i});
    GaussianMixture line;
    Append(std::log(spike), {{0, {*Atom({})}}}, line);
    if (!slab.ok() || !Append(std::log1p(-spike), Expand(*slab), line))
      return {};
    all = Joined(all, line);
  }
  return all;
}

// Empty where the measure is no mixture of Gaussians, or one of too many.
GaussianMixture Expand(const Measure& measure) {
  if (IsGaussian(measure)) return {{0, {measure}}};
  return Visit(
      measure,
      [&](const PosteriorNode&) {
        const std::optional<Measure>& form =
            AsPosterior(measure)->form().closed_form;
        return form ? Expand(*form) : GaussianMixture();
      },
      [](const MixtureNode& node) {
        GaussianMixture all;
        for (size_t i = 0; i < node.components.size(); ++i) {
          if (!Append(node.log_weights[i], Expand(node.components[i]), all))
            return GaussianMixture();
        }
        return all;
      },
      [](const ProductNode& node) {
        GaussianMixture all(1);
        for (const Measure& factor : node.factors)
          all = Joined(all, Expand(factor));
        return all;
      },
      [&](const SpikeAndSlabNode& node) {
        return ExpandSpikes(node, measure.dimension());
      },
      [&](const IndependentNode& node) {
        if (node.IsTruncated()) return GaussianMixture();
        const GaussianMixture line = Expand(node.source);
        GaussianMixture all(1);
        for (int64_t i = 0; i < measure.dimension(); ++i)
          all = Joined(all, line);
        return all;
      },
      [](const OneOf<FamilyNode, AtomNode, GaussianNode, LowRankNode,
                     RadialNode, PooledNode, DrawsNode, ModelNode, DerivedNode,
                     TabulatedNode> auto&) { return GaussianMixture(); });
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
  const RowMajorMatrix rows = spread;
  return GaussianFromFactor({mean.begin(), mean.end()},
                            {d, k, {rows.data(), rows.data() + rows.size()}},
                            work.context());
}

}  // namespace

absl::StatusOr<PosteriorForm> ConjugateForm(
    const PosteriorDefinition& posterior, Work& work) {
  PosteriorForm form;
  const Likelihood& likelihood = *posterior.likelihood;
  if (!likelihood.formulas.empty() || !likelihood.power_logs.empty() ||
      !likelihood.walls.empty() ||
      !std::ranges::all_of(likelihood.regressions,
                           &RegressionLikelihood::IsGaussian)) {
    return form;
  }
  const Index side = posterior.prior.dimension() + 1;
  MatrixXd root(side * std::ssize(likelihood.regressions), side);
  double constant = 0;
  for (Index i = 0; i < std::ssize(likelihood.regressions); ++i) {
    const RegressionLikelihood& regression = likelihood.regressions[i];
    root.middleRows(i * side, side) =
        Eigen::Map<const RowMajorMatrix>(regression.root().data(), side, side);
    constant += regression.constant();
  }
  MixtureNode mixture;
  Scaled total;
  int depth = 1;
  for (auto& [log_weight, factors] : Expand(posterior.prior)) {
    LOCALMASS_ASSIGN_OR_RETURN(const Measure prior,
                               Product(std::move(factors)));
    LOCALMASS_ASSIGN_OR_RETURN(Measure updated,
                               UpdateGaussian(prior, root, log_weight, work));
    depth = std::max(depth, updated.node().depth + 1);
    mixture.components.push_back(std::move(updated));
    mixture.log_weights.push_back(std::max(log_weight, kLogFloor));
    total += Scaled::FromLog(mixture.log_weights.back());
  }
  if (mixture.components.empty()) return form;
  for (double& log_weight : mixture.log_weights) log_weight -= total.Log();
  form.log_normaliser = {
      constant + total.Log(),
      16 * kEpsilon * (likelihood.Rows() + std::abs(total.Log()))};
  form.closed_form = mixture.components.size() == 1
                         ? mixture.components[0]
                         : MakeMeasure({side - 1, depth, std::move(mixture)});
  return form;
}

}  // namespace localmass::core
