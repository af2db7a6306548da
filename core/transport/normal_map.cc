#include "core/transport/normal_map.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"
#include "core/posterior/posterior_law.h"
#include "core/transport/quantile_table.h"

namespace localmass::core {
namespace {

// A table takes some 50 kB.
constexpr size_t kMostTables = 2048;
constexpr int64_t kMostMappedCoordinates = 1 << 20;
// In evaluations.
constexpr double kCostOfLookUp = 2;
constexpr double kCostOfProduct = 0.05;

// The map of one part of a measure, at one point.
class PartMap {
 public:
  virtual ~PartMap() = default;

  virtual void Apply(const double* z, double* w) const = 0;
  // `in_z` starts at 0.
  virtual void PullBack(const double* z, const double* in_w,
                        double* in_z) const = 0;

  size_t inputs = 0;
  size_t outputs = 0;
  double error = 0;
  double cost = 0;
};
using PartMapPointer = std::unique_ptr<const PartMap>;
using SharedTable = std::shared_ptr<const QuantileTable>;

class CoordinatewiseMap final : public PartMap {
 public:
  // loc + scale * the table's quantile, or z itself where there is none. A
  // scale of 0 takes no input.
  struct Coordinate {
    double loc = 0;
    double scale = 1;
    SharedTable table;
  };

  explicit CoordinatewiseMap(std::vector<Coordinate> coordinates)
      : coordinates_(std::move(coordinates)) {
    outputs = coordinates_.size();
    for (const Coordinate& coordinate : coordinates_) {
      inputs += coordinate.scale != 0;
      cost += coordinate.table ? kCostOfLookUp : 2 * kCostOfProduct;
      if (coordinate.table) error += QuantileTable::kRelativeError;
    }
  }

  void Apply(const double* z, double* w) const override {
    for (const auto& [loc, scale, table] : coordinates_) {
      *w = loc;
      if (scale != 0) {
        *w += scale * (table ? table->At(*z).value : *z);
        ++z;
      }
      ++w;
    }
  }

  void PullBack(const double* z, const double* in_w,
                double* in_z) const override {
    for (const auto& [loc, scale, table] : coordinates_) {
      if (scale != 0) {
        const double slope = table ? table->At(*z).slope : 1;
        // On an atom, even a gradient that is not finite counts for nothing.
        if (slope != 0) *in_z = scale * slope * *in_w;
        ++z;
        ++in_z;
      }
      ++in_w;
    }
  }

 private:
  std::vector<Coordinate> coordinates_;
};

class GaussianMap final : public PartMap {
 public:
  explicit GaussianMap(Measure gaussian)
      : gaussian_(std::move(gaussian)), node_(*As<GaussianNode>(gaussian_)) {
    inputs = node_.scales.size();
    outputs = gaussian_.dimension();
    error = node_.relative_error * static_cast<double>(inputs);
    cost = kCostOfProduct * static_cast<double>((inputs + 1) * outputs);
  }

  void Apply(const double* z, double* w) const override {
    std::fill_n(w, outputs, 0);
    for (size_t k = 0; k < inputs; ++k) {
      const double length = node_.scales[k] * z[k];
      const double* axis = &node_.basis[k * outputs];
      for (size_t j = 0; j < outputs; ++j) w[j] += length * axis[j];
    }
    for (size_t j = 0; j < outputs; ++j) {
      w[j] += Broadcast(node_.mean)[static_cast<int64_t>(j)];
    }
  }

  void PullBack(const double* /*z*/, const double* in_w,
                double* in_z) const override {
    for (size_t k = 0; k < inputs; ++k) {
      in_z[k] =
          node_.scales[k] * std::inner_product(in_w, in_w + outputs,
                                               &node_.basis[k * outputs], 0.0);
    }
  }

 private:
  Measure gaussian_;
  const GaussianNode& node_;
};

// The law of the distance from a radial law's center.
class RadialDistanceLaw final : public ScalarLaw {
 public:
  explicit RadialDistanceLaw(const RadialProfile& profile) {
    AddRadialLaw(profile, 0, kLog2, both_sides_);
  }

  double LogDensity(const LinePoint& x) const override {
    return x.Minus({0}) > 0 ? both_sides_.LogDensity(x) : kLogZero;
  }
  void AddLandmarks(Landmarks& landmarks) const override {
    both_sides_.AddLandmarks(landmarks);
  }

 private:
  LineMeasure both_sides_;
};

// The first input gives the distance, and the others the direction.
class RadialMap final : public PartMap {
 public:
  RadialMap(Values center, size_t dimension, QuantileTable distance)
      : center_(std::move(center)), distance_(std::move(distance)) {
    inputs = dimension + 1;
    outputs = dimension;
    error = QuantileTable::kRelativeError;
    cost = kCostOfLookUp + 4 * kCostOfProduct * static_cast<double>(dimension);
  }

  void Apply(const double* z, double* w) const override {
    const double stretch = distance_.At(z[0]).value / LengthOf(z + 1);
    for (size_t j = 0; j < outputs; ++j) {
      w[j] = Broadcast(center_)[static_cast<int64_t>(j)] + stretch * z[j + 1];
    }
  }

  void PullBack(const double* z, const double* in_w,
                double* in_z) const override {
    const QuantileTable::Point distance = distance_.At(z[0]);
    const double length = LengthOf(z + 1);
    const double outward =
        std::inner_product(in_w, in_w + outputs, z + 1, 0.0) / length;
    in_z[0] = outward * distance.slope;
    for (size_t j = 0; j < outputs; ++j) {
      in_z[j + 1] =
          distance.value / length * (in_w[j] - outward * z[j + 1] / length);
    }
  }

 private:
  double LengthOf(const double* direction) const {
    return std::max(std::sqrt(std::inner_product(direction, direction + outputs,
                                                 direction, 0.0)),
                    1e-150);
  }

  Values center_;
  QuantileTable distance_;
};

class ProductMap final : public PartMap {
 public:
  explicit ProductMap(std::vector<PartMapPointer> factors)
      : factors_(std::move(factors)) {
    for (const PartMapPointer& factor : factors_) {
      inputs += factor->inputs;
      outputs += factor->outputs;
      error += factor->error;
      cost += factor->cost;
    }
  }

  void Apply(const double* z, double* w) const override {
    for (const PartMapPointer& factor : factors_) {
      factor->Apply(z, w);
      z += factor->inputs;
      w += factor->outputs;
    }
  }

  void PullBack(const double* z, const double* in_w,
                double* in_z) const override {
    for (const PartMapPointer& factor : factors_) {
      factor->PullBack(z, in_w, in_z);
      z += factor->inputs;
      in_z += factor->inputs;
      in_w += factor->outputs;
    }
  }

 private:
  std::vector<PartMapPointer> factors_;
};

// The first input picks a component, and the components share the others.
class MixtureMap final : public PartMap {
 public:
  MixtureMap(const Values& log_weights, std::vector<PartMapPointer> components)
      : components_(std::move(components)) {
    std::vector<long double> above(components_.size() + 1);
    for (size_t k = components_.size(); k-- > 0;) {
      above[k] = above[k + 1] + std::exp(log_weights[k]);
    }
    long double below = 0;
    for (size_t k = 0; k < components_.size(); ++k) {
      const PartMap& component = *components_[k];
      inputs = std::max(inputs, component.inputs + 1);
      outputs = component.outputs;
      error = std::max(error, component.error);
      cost = std::max(cost, component.cost + 1);
      if (k > 0) {
        borders_.push_back(
            NormalScoreBetween(below / above[0], above[k] / above[0]));
      }
      below += std::exp(log_weights[k]);
    }
  }

  void Apply(const double* z, double* w) const override {
    Picked(z[0]).Apply(z + 1, w);
  }

  void PullBack(const double* z, const double* in_w,
                double* in_z) const override {
    Picked(z[0]).PullBack(z + 1, in_w, in_z + 1);
  }

 private:
  const PartMap& Picked(double z) const {
    return *components_[std::ranges::upper_bound(borders_, z) -
                        borders_.begin()];
  }

  std::vector<PartMapPointer> components_;
  Values borders_;
};

// Makes the parts' maps, with one table for each distinct law.
class MapBuilder {
 public:
  explicit MapBuilder(Work& work) : work_(work) {}

  absl::StatusOr<PartMapPointer> Of(const Measure& measure) {
    using Result = absl::StatusOr<PartMapPointer>;
    const PosteriorLaw* posterior = AsPosterior(measure);
    if (posterior != nullptr && posterior->form().closed_form) {
      return Of(*posterior->form().closed_form);
    }
    if (IsCoordinatewise(measure)) return OfCoordinates(measure);
    return Visit(
        measure,
        [&](const GaussianNode&) -> Result {
          return std::make_unique<GaussianMap>(measure);
        },
        [&](const RadialNode& node) -> Result {
          LineMeasure distance;
          distance.AddLaw<RadialDistanceLaw>(0, node.profile);
          LOCALMASS_ASSIGN_OR_RETURN(QuantileTable table, Tabulate(distance));
          return std::make_unique<RadialMap>(node.center, measure.dimension(),
                                             std::move(table));
        },
        [&](const MixtureNode& node) -> Result {
          LOCALMASS_ASSIGN_OR_RETURN(auto parts, OfEach(node.components));
          return std::make_unique<MixtureMap>(node.log_weights,
                                              std::move(parts));
        },
        [&](const ProductNode& node) -> Result {
          LOCALMASS_ASSIGN_OR_RETURN(auto parts, OfEach(node.factors));
          return std::make_unique<ProductMap>(std::move(parts));
        },
        [&](const OneOf<FamilyNode, SpikeAndSlabNode, AtomNode, PooledNode,
                        LowRankNode, TabulatedNode, DrawsNode, PosteriorNode,
                        ModelNode, DerivedNode, IndependentNode> auto&)
            -> Result {
          return absl::UnimplementedError(absl::StrCat(
              "no method maps a normal law onto ", Describe(measure)));
        });
  }

 private:
  using Coordinate = CoordinatewiseMap::Coordinate;
  // A family or a node, its arguments, and the weights of spikes on it.
  using LawKey = std::tuple<const void*, Family::Arguments, Values>;

  absl::StatusOr<std::vector<PartMapPointer>> OfEach(
      absl::Span<const Measure> measures) {
    std::vector<PartMapPointer> parts;
    for (const Measure& measure : measures) {
      LOCALMASS_ASSIGN_OR_RETURN(parts.emplace_back(), Of(measure));
    }
    return parts;
  }

  absl::StatusOr<PartMapPointer> OfCoordinates(const Measure& measure) {
    LOCALMASS_RETURN_IF_ERROR(CheckCoordinateLaws("the measure", measure));
    mapped_ += measure.dimension();
    if (mapped_ > kMostMappedCoordinates) {
      return absl::UnimplementedError(
          absl::StrCat("no method samples a measure whose parts have over ",
                       kMostMappedCoordinates, " coordinates"));
    }
    std::vector<Coordinate> coordinates(measure.dimension());
    for (int64_t i = 0; i < measure.dimension(); ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(coordinates[i], CoordinateOf(measure, i));
    }
    return std::make_unique<CoordinatewiseMap>(std::move(coordinates));
  }

  static LawKey KeyOf(const Measure& measure, int64_t i) {
    if (measure.dimension() == 1) i = 0;
    if (const auto* node = As<FamilyNode>(measure)) {
      return {node->family, node->ArgumentsAt(i), {}};
    }
    if (const auto* node = As<SpikeAndSlabNode>(measure)) {
      LawKey key = KeyOf(node->slab, i);
      std::get<Values>(key).push_back(Broadcast(node->spike_weight)[i]);
      return key;
    }
    return {
        &measure.node(), {HasOneLaw(measure) ? 0 : static_cast<double>(i)}, {}};
  }

  // Where the family's location is, if its next argument is a scale and the two
  // only shift and stretch it.
  static std::optional<size_t> PlaceOfLocation(std::string_view family) {
    if (family == "student_t") return 1;
    if (family == "normal" || family == "laplace" || family == "cauchy" ||
        family == "horseshoe") {
      return 0;
    }
    return std::nullopt;
  }

  // Where the family's scale is, if it has no location.
  static std::optional<size_t> PlaceOfLoneScale(std::string_view family) {
    if (family == "half_student_t" || family == "inverse_gamma") return 1;
    if (family == "half_normal" || family == "half_cauchy") return 0;
    return std::nullopt;
  }

  absl::StatusOr<Coordinate> CoordinateOf(const Measure& measure, int64_t i) {
    if (const auto* atom = As<AtomNode>(measure)) {
      return Coordinate{.loc = Broadcast(atom->location)[i], .scale = 0};
    }
    if (const auto* gaussian = As<GaussianNode>(measure)) {
      return Coordinate{.loc = Broadcast(gaussian->mean)[i],
                        .scale = gaussian->ScaleOf(i)};
    }
    Coordinate coordinate;
    LawKey key = KeyOf(measure, i);
    auto& arguments = std::get<Family::Arguments>(key);
    const auto* node = As<FamilyNode>(measure);
    if (node != nullptr) {
      if (node->family == &kNormalOrAtomFamily) {
        return Coordinate{.loc = arguments[0], .scale = arguments[1]};
      }
      if (const auto place = PlaceOfLocation(node->family->name)) {
        coordinate.loc = std::exchange(arguments[*place], 0);
        coordinate.scale = std::exchange(arguments[*place + 1], 1);
      }
      if (const auto place = PlaceOfLoneScale(node->family->name))
        coordinate.scale = std::exchange(arguments[*place], 1);
      if (node->family == &kNormalFamily) return coordinate;
    }
    SharedTable& table = tables_[key];
    if (table == nullptr) {
      LineMeasure law;
      if (node != nullptr) {
        node->family->add(arguments, 0, law);
      } else {
        law = CoordinateLaw(measure, i);
      }
      LOCALMASS_ASSIGN_OR_RETURN(QuantileTable made, Tabulate(law));
      table = std::make_shared<const QuantileTable>(std::move(made));
    }
    coordinate.table = table;
    return coordinate;
  }

  absl::StatusOr<QuantileTable> Tabulate(const LineMeasure& law) {
    if (++tabulated_ > kMostTables) {
      return absl::UnimplementedError(
          absl::StrCat("no method samples a measure with over ", kMostTables,
                       " distinct laws that are not normal"));
    }
    return QuantileTable::Of(law, work_);
  }

  Work& work_;
  std::map<LawKey, SharedTable> tables_;
  size_t tabulated_ = 0;
  int64_t mapped_ = 0;
};

class WholeMap final : public NormalMap {
 public:
  explicit WholeMap(PartMapPointer root) : root_(std::move(root)) {}

  size_t inputs() const override { return std::max<size_t>(root_->inputs, 1); }
  size_t outputs() const override { return root_->outputs; }
  double error() const override { return root_->error; }
  double cost() const override { return root_->cost; }

  void Apply(absl::Span<const double> z, absl::Span<double> w) const override {
    for (size_t i = 0; i < z.size() / inputs(); ++i) {
      root_->Apply(&z[i * inputs()], &w[i * outputs()]);
    }
  }

  void PullBack(absl::Span<const double> z,
                absl::Span<const double> gradients_in_w,
                absl::Span<double> gradients_in_z) const override {
    std::fill_n(gradients_in_z.begin(), z.size(), 0);
    for (size_t i = 0; i < z.size() / inputs(); ++i) {
      root_->PullBack(&z[i * inputs()], &gradients_in_w[i * outputs()],
                      &gradients_in_z[i * inputs()]);
    }
  }

 private:
  PartMapPointer root_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const NormalMap>> NormalMap::Of(
    const Measure& measure, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(PartMapPointer root, MapBuilder(work).Of(measure));
  return std::make_shared<const WholeMap>(std::move(root));
}

}  // namespace localmass::core
