#ifndef CORE_MEASURE_NODE_H_
#define CORE_MEASURE_NODE_H_

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "core/family/family.h"
#include "core/family/radial.h"
#include "core/measure/posterior_node.h"
#include "localmass/core/answer.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// Reads a list that has one value for each coordinate, one for all, or none
// for 0.
class Broadcast {
 public:
  Broadcast() = default;
  explicit Broadcast(absl::Span<const double> values) : values_(values) {}

  double operator[](int64_t i) const {
    if (values_.empty()) return 0;
    return values_[values_.size() == 1 ? 0 : i];
  }
  bool IsConstant() const { return values_.size() <= 1; }
  Broadcast Slice(int64_t first, int64_t count) const {
    return IsConstant() ? *this : Broadcast(values_.subspan(first, count));
  }

 private:
  absl::Span<const double> values_;
};

struct FamilyNode {
  Family::Arguments ArgumentsAt(int64_t coordinate) const {
    Family::Arguments arguments = {};
    for (size_t k = 0; k < parameters.size(); ++k) {
      arguments[k] = Broadcast(parameters[k])[coordinate];
    }
    return arguments;
  }

  const Family* family = nullptr;
  std::vector<Values> parameters;  // In the family's order; none is empty.
};

struct SpikeAndSlabNode {
  Values spike_weight;
  Measure slab;  // Coordinatewise, or on the line.
};

struct AtomNode {
  Values location;
};

// A Gaussian that is correlated or singular. The others are FamilyNodes.
struct GaussianNode {
  int64_t rank() const { return static_cast<int64_t>(scales.size()); }
  // One coordinate's standard deviation.
  double ScaleOf(int64_t coordinate) const;

  Values mean;
  // The principal axes, one after another. Empty where the coordinates are
  // independent.
  std::vector<double> basis;
  std::vector<double> scales;  // The standard deviation along each.
  double relative_error = 0;   // Of the scales.
  // Each coordinate's standard deviation, where they are independent.
  std::vector<double> independent_scales;
};

struct LowRankCovariance;

// A Gaussian whose covariance is a diagonal matrix plus one of low rank.
struct LowRankNode {
  Values mean;
  Values coordinate_scales;  // Each coordinate's standard deviation.
  std::shared_ptr<const LowRankCovariance> covariance;
};

struct RadialNode {
  Values center;
  RadialProfile profile;
};

struct MixtureNode {
  std::vector<double> log_weights;  // Normalised.
  std::vector<Measure> components;
  // Whether it was given on the line, and may have been meant for each
  // coordinate separately.
  bool stretched = false;
};

struct ProductNode {
  size_t FactorOf(int64_t coordinate) const {
    return std::ranges::upper_bound(starts, coordinate) - starts.begin() - 1;
  }

  std::vector<Measure> factors;  // At least two.
  std::vector<int64_t> starts;   // Each factor's first coordinate.
};

// The law of a random coordinate of `source`, which is not draws.
struct PooledNode {
  Measure source;
  LineMeasure law;
};

// Independent coordinates, each with its law under `source` conditioned on
// lying between the ends. A source on the line serves every coordinate.
struct IndependentNode {
  bool IsTruncated() const { return !lower.empty(); }

  Measure source;
  Values lower;  // Both are empty where nothing is cut off, or else neither is.
  Values upper;
  std::vector<LineMeasure> laws;  // One for each coordinate, or one for all.
};

struct Sample;

// A view of a sample's columns.
struct DrawsNode {
  std::shared_ptr<const Sample> sample;
  std::vector<int64_t> columns;
  bool pooled = false;  // If so, all the columns are draws of one coordinate.
  std::vector<Warning> warnings;  // Of the posterior that they were drawn from.
};

struct UserModel;

// Formulas of some coordinates. A higher layer has the one implementation.
class AbstractQuantities {
 public:
  virtual ~AbstractQuantities() = default;

  // For each row of the coordinates, a row of the quantities. It refuses a row
  // at which one has no value.
  virtual absl::StatusOr<Matrix> Of(const Matrix& coordinates,
                                    const Context& context) const = 0;
  // Those of a known measure's independent draws.
  virtual absl::StatusOr<Measure> DrawsUnder(const Measure& source,
                                             const Context& context) const = 0;
  // Some of the quantities, in this order.
  virtual std::shared_ptr<const AbstractQuantities> Select(
      absl::Span<const int64_t> quantities) const = 0;
};

// The law of formulas of a known measure, where it has no closed form.
struct DerivedNode {
  Measure source;
  std::shared_ptr<const AbstractQuantities> quantities;
};

// Some coordinates of a model that the caller evaluates.
struct ModelNode {
  std::shared_ptr<const UserModel> model;
  std::vector<int64_t> columns;
  Values weights;  // If given, the measure is the columns' weighted sum.
  // If given, the measure is these of the columns, and there are no weights.
  std::shared_ptr<const AbstractQuantities> quantities;
};

// A law on the line that a method has tabulated.
struct TabulatedNode {
  LineMeasure law;
  double log_error = 0;  // Of the masses that an audit reads.
};

struct MeasureNode {
  using Kind =
      std::variant<FamilyNode, SpikeAndSlabNode, AtomNode, GaussianNode,
                   LowRankNode, RadialNode, MixtureNode, ProductNode,
                   PooledNode, DrawsNode, PosteriorNode, ModelNode,
                   TabulatedNode, DerivedNode, IndependentNode>;

  int64_t dimension = 0;
  int depth = 1;
  Kind kind;
  // Of the numbers that it was made from. Every answer about it repeats them.
  std::vector<Warning> warnings;
};

inline Measure MakeMeasure(MeasureNode node) {
  return Measure(std::make_shared<const MeasureNode>(std::move(node)));
}

// With a list for each of the family's parameters, in order.
absl::StatusOr<Measure> MeasureOfFamily(const Family& family,
                                        std::vector<Values> parameters);

// The measure's node if it is of this kind, else null.
template <typename Node>
const Node* As(const Measure& measure) {
  return std::get_if<Node>(&measure.node().kind);
}

// Lets one case of Visit take several kinds of node.
template <typename Node, typename... Kinds>
concept OneOf = (std::same_as<Node, Kinds> || ...);

// Calls the one of `cases` that takes the measure's kind of node. Cases name
// their kinds, so that a new kind fails to compile until it is handled.
template <typename... Cases>
decltype(auto) Visit(const Measure& measure, const Cases&... cases) {
  struct Overloads : Cases... {
    using Cases::operator()...;
  };
  return std::visit(Overloads{cases...}, measure.node().kind);
}

}  // namespace localmass::core

#endif  // CORE_MEASURE_NODE_H_
