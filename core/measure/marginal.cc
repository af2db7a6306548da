// The joint law of some of a measure's coordinates.

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/exec/work.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"

namespace localmass::core {
namespace {

using Coordinates = absl::Span<const int64_t>;

// A copy of a node, in evaluations.
constexpr double kCostOfNode = 10;

absl::Status CheckCoordinates(Coordinates coordinates, int64_t dimension) {
  if (coordinates.empty()) {
    return FieldError("coordinates",
                      " is empty; it must have at least one value");
  }
  const auto refuse = [&](size_t i, const auto&... requirement) {
    return FieldError(ElementName("coordinates", i), " is ", coordinates[i],
                      "; it must ", requirement...);
  };
  for (size_t i = 0; i < coordinates.size(); ++i) {
    if (coordinates[i] < 0 || coordinates[i] >= dimension) {
      return refuse(i, "lie between 0 and ", dimension - 1);
    }
  }
  if (std::ranges::adjacent_find(coordinates, std::greater_equal()) ==
      coordinates.end()) {
    return absl::OkStatus();
  }
  std::vector<size_t> order(coordinates.size());
  std::iota(order.begin(), order.end(), 0);
  const auto at = [&](size_t i) { return coordinates[i]; };
  std::ranges::stable_sort(order, {}, at);
  const auto twin = std::ranges::adjacent_find(order, {}, at);
  if (twin == order.end()) return absl::OkStatus();
  return refuse(twin[1], "differ from ", ElementName("coordinates", twin[0]));
}

// A list for all coordinates at once stays as it is.
template <typename T>
std::vector<T> Pick(const std::vector<T>& list, Coordinates coordinates) {
  if (list.size() <= 1) return list;
  std::vector<T> picked(coordinates.size());
  std::ranges::transform(coordinates, picked.begin(),
                         [&](int64_t i) { return list[i]; });
  return picked;
}

class Selector {
 public:
  using Result = absl::StatusOr<Measure>;

  explicit Selector(Work& work) : work_(work) {}

  Result Select(const Measure& measure, Coordinates coordinates) {
    if (measure.dimension() == 1) return measure;
    const int64_t count = std::ssize(coordinates);
    LOCALMASS_RETURN_IF_ERROR(
        work_.Spend(kCostOfNode + static_cast<double>(count) / 4));
    if (count == measure.dimension() && std::ranges::is_sorted(coordinates)) {
      return measure;
    }
    const auto make = [&](MeasureNode::Kind kind) -> Result {
      return MakeMeasure({.dimension = count,
                          .depth = measure.node().depth,
                          .kind = std::move(kind)});
    };
    const Result marginal = Visit(
        measure,
        [&](const FamilyNode& node) {
          FamilyNode picked{.family = node.family};
          for (const Values& list : node.parameters) {
            picked.parameters.push_back(Pick(list, coordinates));
          }
          return make(std::move(picked));
        },
        [&](const SpikeAndSlabNode& node) -> Result {
          LOCALMASS_ASSIGN_OR_RETURN(Measure slab,
                                     Select(node.slab, coordinates));
          return make(SpikeAndSlabNode{Pick(node.spike_weight, coordinates),
                                       std::move(slab)});
        },
        [&](const AtomNode& node) {
          return make(AtomNode{Pick(node.location, coordinates)});
        },
        [&](const GaussianNode& node) {
          return OfGaussian(measure, node, coordinates);
        },
        [&](const LowRankNode& node) {
          return LowRankMarginal(node, Pick(node.mean, coordinates),
                                 coordinates, work_);
        },
        [&](const RadialNode& node) -> Result {
          if (count < measure.dimension()) {
            return WithField("measure",
                             CheckCoordinateLaws("measure", measure));
          }
          return make(RadialNode{Pick(node.center, coordinates), node.profile});
        },
        [&](const MixtureNode& node) -> Result {
          MixtureNode picked = node;
          for (Measure& component : picked.components) {
            LOCALMASS_ASSIGN_OR_RETURN(component,
                                       Select(component, coordinates));
          }
          return make(std::move(picked));
        },
        [&](const ProductNode& node) { return OfProduct(node, coordinates); },
        [&](const OneOf<PooledNode, TabulatedNode> auto& node) {
          return make(node);
        },
        [&](const IndependentNode& node) -> Result {
          if (count == 1 && !node.IsTruncated()) return node.source;
          LOCALMASS_ASSIGN_OR_RETURN(Measure source,
                                     Select(node.source, coordinates));
          return make(IndependentNode{
              std::move(source), Pick(node.lower, coordinates),
              Pick(node.upper, coordinates), Pick(node.laws, coordinates)});
        },
        [&](const ModelNode& node) {
          if (!node.quantities)
            return make(ModelNode{node.model, Pick(node.columns, coordinates)});
          return make(ModelNode{node.model,
                                node.columns,
                                {},
                                node.quantities->Select(coordinates)});
        },
        [&](const DerivedNode& node) {
          return make(
              DerivedNode{node.source, node.quantities->Select(coordinates)});
        },
        [&](const PosteriorNode&) -> Result {
          return WithField("measure", CheckCoordinateLaws("measure", measure));
        },
        [&](const DrawsNode& node) {
          return make(DrawsNode{.sample = node.sample,
                                .columns = Pick(node.columns, coordinates),
                                .warnings = node.warnings});
        });
    LOCALMASS_RETURN_IF_ERROR(marginal.status());
    return WithWarningsOfInput(*marginal, measure.node().warnings);
  }

 private:
  Result OfGaussian(const Measure& measure, const GaussianNode& node,
                    Coordinates coordinates) {
    const int64_t dimension = measure.dimension();
    Values mean = Pick(node.mean, coordinates);
    const int64_t count = std::ssize(coordinates);
    if (count > 1 && !node.independent_scales.empty()) {
      return IndependentGaussian(std::move(mean),
                                 Pick(node.independent_scales, coordinates));
    }
    if (count == 1) {
      LOCALMASS_RETURN_IF_ERROR(work_.Spend(
          node.basis.empty() ? 1 : static_cast<double>(node.rank()) / 4));
      // The error of a matrix in double precision is that of its least axis,
      // which says little of a coordinate's.
      return RoundedNormal(
          std::move(mean), node.ScaleOf(coordinates[0]),
          measure.node().warnings.empty() ? 0 : node.relative_error);
    }
    LOCALMASS_RETURN_IF_ERROR(
        work_.Spend(static_cast<double>(count * node.rank()) / 4));
    // The rows of a factor, unlike those of the covariance, keep their digits.
    Matrix factor{.rows = count, .columns = std::max<int64_t>(node.rank(), 1)};
    factor.values.resize(factor.rows * factor.columns);
    for (int64_t k = 0; k < node.rank(); ++k) {
      for (int64_t row = 0; row < count; ++row) {
        factor.values[row * factor.columns + k] =
            node.scales[k] * node.basis[k * dimension + coordinates[row]];
      }
    }
    return RoundedGaussian(std::move(mean), factor, node.relative_error,
                           work_.context());
  }

  // Each run of coordinates from one factor becomes a factor.
  Result OfProduct(const ProductNode& node, Coordinates coordinates) {
    std::vector<Measure> factors;
    std::vector<size_t> dependent;
    for (size_t i = 0; i < coordinates.size();) {
      const size_t k = node.FactorOf(coordinates[i]);
      std::vector<int64_t> run;
      for (; i < coordinates.size() && node.FactorOf(coordinates[i]) == k;
           ++i) {
        run.push_back(coordinates[i] - node.starts[k]);
      }
      if (!IsIndependent(node.factors[k])) dependent.push_back(k);
      LOCALMASS_ASSIGN_OR_RETURN(factors.emplace_back(node.factors[k]),
                                 Select(node.factors[k], run));
    }
    std::ranges::sort(dependent);
    if (const auto split = std::ranges::adjacent_find(dependent);
        split != dependent.end()) {
      return WithField(
          "coordinates",
          absl::UnimplementedError(absl::StrCat(
              "coordinates separates those of a dependent factor, ",
              Describe(node.factors[*split]),
              "; list them next to one another")));
    }
    return Product(std::move(factors));
  }

  bool IsIndependent(const Measure& measure) {
    const auto* product = As<ProductNode>(measure);
    if (product == nullptr) return IsCoordinatewise(measure);
    const auto [known, is_new] = independent_.try_emplace(product);
    if (is_new) {
      known->second = std::ranges::all_of(
          product->factors,
          [&](const Measure& factor) { return IsIndependent(factor); });
    }
    return known->second;
  }

  Work& work_;
  // A factor may be met once for each coordinate.
  std::map<const ProductNode*, bool> independent_;
};

}  // namespace

absl::StatusOr<Measure> Marginal(const Measure& measure,
                                 const std::vector<int64_t>& coordinates,
                                 const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  LOCALMASS_RETURN_IF_ERROR(CheckCoordinates(coordinates, measure.dimension()));
  if (std::ssize(coordinates) == measure.dimension() &&
      std::ranges::is_sorted(coordinates)) {
    return measure;
  }
  // Some derived quantities can still be followed into small balls.
  LOCALMASS_ASSIGN_OR_RETURN(
      const Measure whole,
      As<DerivedNode>(measure) ? measure : ForMarginals(measure, context));
  Work work(context);
  return Selector(work).Select(whole, coordinates);
}

}  // namespace localmass::core
