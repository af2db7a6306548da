// The law of a coordinate picked at random.

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/family/law_pool.h"
#include "core/family/normal_pool.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"

namespace localmass::core {
namespace {

// Each takes about 100 bytes, and every operation visits them one by one.
constexpr size_t kMostSeparateLaws = 4'000'000;
// Fewer laws would leave most of a packed block empty.
constexpr int64_t kFewestToPack = 16;

// Gathers coordinates' laws into one measure on the line.
class Pool {
 public:
  // Adds each coordinate i with the weight e^log_weight * shares[i].
  absl::Status Add(const Measure& measure, double log_weight,
                   const Values& shares = {1}) {
    const int64_t dimension = measure.dimension();
    return Visit(
        measure,
        [&](const MixtureNode& node) -> absl::Status {
          for (size_t k = 0; k < node.components.size(); ++k) {
            LOCALMASS_RETURN_IF_ERROR(Add(
                node.components[k], log_weight + node.log_weights[k], shares));
          }
          return absl::OkStatus();
        },
        [&](const ProductNode& node) -> absl::Status {
          for (const Measure& factor : node.factors)
            LOCALMASS_RETURN_IF_ERROR(Add(factor, log_weight));
          return absl::OkStatus();
        },
        [&](const SpikeAndSlabNode& node) {
          return AddSpikeAndSlab(node, dimension, log_weight, shares);
        },
        [&](const FamilyNode& node) {
          if (node.family == &kNormalFamily ||
              node.family == &kNormalOrAtomFamily) {
            return AddNormals(node.parameters[0], node.parameters[1], dimension,
                              log_weight, shares);
          }
          return dimension < kFewestToPack || HasOneLaw(measure)
                     ? AddEachCoordinate(measure, log_weight, shares)
                     : AddFamily(node, dimension, log_weight, shares);
        },
        [&](const GaussianNode& node) {
          Values scales(dimension);
          for (int64_t i = 0; i < dimension; ++i) scales[i] = node.ScaleOf(i);
          return AddNormals(node.mean, scales, dimension, log_weight, shares);
        },
        [&](const LowRankNode& node) {
          return AddNormals(node.mean, node.coordinate_scales, dimension,
                            log_weight, shares);
        },
        [&](const OneOf<AtomNode, RadialNode, PooledNode, DrawsNode,
                        PosteriorNode, ModelNode, DerivedNode, TabulatedNode,
                        IndependentNode> auto&) {
          return AddEachCoordinate(measure, log_weight, shares);
        });
  }

  LineMeasure Finish() && {
    std::move(normals_).AddTo(line_);
    std::move(packed_).Finish();
    line_.AddAtom(static_cast<double>(std::log(pruned_)), 0);
    line_.MergeAtoms();
    return std::move(line_);
  }

 private:
  static double Total(const Values& shares, int64_t dimension) {
    if (shares.size() == 1) return shares[0] * static_cast<double>(dimension);
    long double total = 0;
    for (const double share : shares) total += share;
    return static_cast<double>(total);
  }

  absl::Status AddEachCoordinate(const Measure& measure, double log_weight,
                                 const Values& shares) {
    if (HasOneLaw(measure)) {
      return AddLine(CoordinateLaw(measure, 0),
                     log_weight + std::log(Total(shares, measure.dimension())));
    }
    for (int64_t i = 0; i < measure.dimension(); ++i) {
      LOCALMASS_RETURN_IF_ERROR(
          AddLine(CoordinateLaw(measure, i),
                  log_weight + std::log(Broadcast(shares)[i])));
    }
    return absl::OkStatus();
  }

  absl::Status CheckSize() const {
    if (line_.parts().size() <= kMostSeparateLaws) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        "measure has more laws to pool one by one than the limit of ",
        kMostSeparateLaws,
        ", which does not count atoms, or normal, Laplace, Student, Cauchy and "
        "hard-concrete laws with ordinary parameters"));
  }

  absl::Status AddLine(const LineMeasure& line, double log_weight) {
    if (log_weight > kLogZero) line_.Add(log_weight, line);
    return CheckSize();
  }

  // A scale of 0 is an atom.
  absl::Status AddNormals(const Values& loc_list, const Values& scale_list,
                          int64_t dimension, double log_weight,
                          const Values& shares) {
    const Broadcast locs(loc_list);
    const Broadcast scales(scale_list);
    const bool alike = locs.IsConstant() && scales.IsConstant();
    const double weight = std::exp(log_weight);
    normals_.Reserve(scale_list);
    for (int64_t i = 0; i < (alike ? 1 : dimension); ++i) {
      const double share =
          alike ? Total(shares, dimension) : Broadcast(shares)[i];
      if (normals_.TryAdd(locs[i], scales[i], weight * share)) continue;
      if (scales[i] == 0 && locs[i] == 0 && weight * share > kSmallestScale) {
        pruned_ += weight * share;
        continue;
      }
      kNormalOrAtomFamily.add({locs[i], scales[i]},
                              log_weight + std::log(share), line_);
      LOCALMASS_RETURN_IF_ERROR(CheckSize());
    }
    return absl::OkStatus();
  }

  absl::Status AddFamily(const FamilyNode& node, int64_t dimension,
                         double log_weight, const Values& shares) {
    const double weight = std::exp(log_weight);
    for (int64_t i = 0; i < dimension; ++i) {
      const double share = Broadcast(shares)[i];
      const Family::Arguments arguments = node.ArgumentsAt(i);
      if (packed_.TryAdd(*node.family, arguments, weight * share)) continue;
      node.family->add(arguments, log_weight + std::log(share), line_);
      LOCALMASS_RETURN_IF_ERROR(CheckSize());
    }
    return absl::OkStatus();
  }

  absl::Status AddSpikeAndSlab(const SpikeAndSlabNode& node, int64_t dimension,
                               double log_weight, const Values& shares) {
    const Broadcast spike(node.spike_weight);
    const Broadcast share(shares);
    Values parts(std::max(shares.size(), node.spike_weight.size()));
    const int64_t count = std::ssize(parts);
    for (int64_t i = 0; i < count; ++i) parts[i] = share[i] * spike[i];
    line_.AddAtom(log_weight + std::log(Total(parts, dimension)), 0);
    for (int64_t i = 0; i < count; ++i) parts[i] = share[i] * (1 - spike[i]);
    if (node.slab.dimension() == 1) parts = {Total(parts, dimension)};
    return Add(node.slab, log_weight, parts);
  }

  LineMeasure line_;
  NormalPool normals_;
  LawPool packed_{line_};
  // The atoms at 0 of a pruned network, which need not be listed and sorted.
  long double pruned_ = 0;
};

}  // namespace

absl::StatusOr<Measure> Pooled(const Measure& whole, const Context& context) {
  if (whole.dimension() == 1) return whole;
  LOCALMASS_ASSIGN_OR_RETURN(const Measure measure,
                             ForMarginals(whole, context));
  if (const auto* draws = As<DrawsNode>(measure)) {
    return MakeMeasure({.dimension = 1,
                        .kind = DrawsNode{draws->sample, draws->columns,
                                          /*pooled=*/true, draws->warnings}});
  }
  LOCALMASS_RETURN_IF_ERROR(CheckCoordinateLaws("measure", measure));
  if (HasOneLaw(measure)) return Marginal(measure, {0});
  Pool pool;
  LOCALMASS_RETURN_IF_ERROR(
      pool.Add(measure, -std::log(static_cast<double>(measure.dimension()))));
  return MakeMeasure({.dimension = 1,
                      .depth = measure.node().depth + 1,
                      .kind = PooledNode{measure, std::move(pool).Finish()}});
}

}  // namespace localmass::core
