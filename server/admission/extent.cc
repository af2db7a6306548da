#include "server/admission/extent.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/measure/low_rank_limits.h"
#include "core/posterior/cost.h"
#include "core/tempering/cost.h"
#include "core/user_model/cost.h"
#include "server/admission/names_cost.h"
#include "server/convert/family_message.h"

namespace localmass::server {
namespace {

using core::kCostByClosedForm;
using core::LawCount;

constexpr double kBytesPerPooledNormal = 100;
constexpr double kBytesPerPooledLaw = 300;

MeasureSize Coordinatewise(double interval_work, absl::Span<const int> sizes) {
  MeasureSize size;
  for (const double length : sizes) {
    size.dimension = std::max(size.dimension, length);
    size.listed_values += length;
  }
  size.rank = size.dimension;
  size.one_law = size.dimension == 1;
  size.distinct = size.expanded = LawCount{1, interval_work} * size.dimension;
  return size;
}

MeasureSize OfFamily(const v1::Measure& measure) {
  const FamilyMessage message(measure);
  std::array<int, core::Family::kMaxParameters> lengths = {};
  for (int k = 0; k < message.parameters(); ++k) lengths[k] = message.Length(k);
  MeasureSize size = Coordinatewise(message.family().interval_cost, lengths);
  size.normal = &message.family() == &core::kNormalFamily ||
                &message.family() == &core::kNormalOrAtomFamily;
  return size;
}

MeasureSize WithAtoms(MeasureSize size, double atoms) {
  size.spiked += atoms * size.dimension;
  return size;
}

// Adds a factor's lists and work, and returns its dimension.
double AddFactor(const v1::Factor& factor, MeasureSize& size) {
  const v1::Constraint& constraint = factor.constraint();
  const v1::Formula& formula = factor.formula();
  const v1::Regression& regression = factor.regression();
  const auto text =
      static_cast<double>(formula.log_likelihood().size() +
                          constraint.inequality().expression().size());
  const double values =
      regression.design().values_size() + regression.response_size();
  const double names = formula.parameters_size() + formula.columns_size() +
                       constraint.inequality().parameters_size();
  size.nodes += 1 + names;
  size.listed_values += 2 * values + formula.data().values_size() +
                        factor.power_log().center_size() +
                        constraint.half_space().normal_size() + text;
  size.likelihood_work +=
      1 + formula.data().values_size() / 50.0 +
      (regression.family() == v1::Regression::FAMILY_GAUSSIAN ? 0
                                                              : values / 300);
  size.posterior_bytes += core::FactorBytes(text);
  return std::max<double>(
      {static_cast<double>(regression.design().columns()),
       static_cast<double>(std::max(
           {formula.parameters_size(), factor.power_log().center_size(),
            constraint.half_space().normal_size(),
            constraint.inequality().parameters_size()}))});
}

MeasureSize Posterior(MeasureSize size, const v1::Posterior& law,
                      double stated_dimension) {
  double dimension = stated_dimension;
  for (const v1::Factor& factor : law.factors())
    dimension = std::max(dimension, AddFactor(factor, size));
  // The core refuses more at once, and says why.
  size.Stretch(law.factors().empty()
                   ? dimension
                   : std::min<double>(dimension, core::kMostSampledDimensions));
  if (law.factors().empty()) return size;
  size.one_law = size.dimension == 1;
  size.normal = false;
  size.distinct = size.expanded;
  size.factorisation_work += core::NormalisingWork(size);
  size.posterior_bytes += SamplingBytes(size);
  return size;
}

MeasureSize Draws(const v1::Draws& draws) {
  const v1::Matrix& matrix = draws.values();
  const auto rows = static_cast<double>(matrix.rows());
  const auto columns = static_cast<double>(matrix.columns());
  const double values = matrix.values_size();
  MeasureSize size{.one_law = false,
                   .listed_values = values + draws.log_weights_size() +
                                    draws.chain_lengths_size()};
  // The core names what is wrong with a misshapen matrix, at no cost.
  if (rows > 0 && columns > 0 && rows * columns == values) {
    size.dimension = columns;
    size.draws = rows;
    size.drawn_values = values;
  }
  return size;
}

MeasureSize Pooled(MeasureSize size) {
  size.posterior_bytes += DrawingBytes(size);
  size.pooled_laws += size.distinct.count;
  size.pooled_bytes +=
      size.distinct.count *
      (size.normal ? kBytesPerPooledNormal : kBytesPerPooledLaw);
  size.distinct = size.expanded = {1, kCostByClosedForm};
  size.dimension = size.rank = 1;
  size.one_law = true;
  size.draws = size.drawn_values;
  ++size.nodes;
  return size;
}

// Every distinct law is normalised and kept, with each law and atom of a pool.
MeasureSize Truncated(MeasureSize size, const v1::Truncated& law) {
  const double ends = std::max(law.lower_size(), law.upper_size());
  double copies = 1;
  if (ends > 1) {
    if (size.dimension == 1) copies = ends;
    size.Stretch(ends);
    size.one_law = false;
  }
  if (!size.one_law) {
    size.distinct = size.expanded;
    if (copies == 1) copies = size.dimension;
  }
  const double laws = size.distinct.count + copies * size.pooled_laws;
  size.factorisation_work +=
      size.distinct.interval_work + kCostByClosedForm * laws;
  size.posterior_bytes += 2 * core::kBytesPerLaw * laws;
  size.listed_values += law.lower_size() + law.upper_size();
  size.normal = false;
  ++size.nodes;
  return size;
}

MeasureSize Marginal(MeasureSize size, double coordinates) {
  size.posterior_bytes += DrawingBytes(size);
  const double share =
      std::min(1.0, coordinates / std::max(size.dimension, 1.0));
  // The kept values are copied, and the kept rows factorised again.
  size.listed_values += coordinates + share * size.listed_values;
  size.factorisation_work += share * size.factorisation_work;
  size.drawn_values *= share;
  // Picking from a product's factors in turn makes a factor of each pick.
  size.nodes += 1 + size.products * coordinates;
  size.expanded = size.expanded * share;
  if (!size.one_law) size.distinct = size.expanded;
  size.dimension = std::max(coordinates, 1.0);
  size.rank = std::min(size.rank, size.dimension);
  return size;
}

MeasureSize Contrast(MeasureSize size, double weights) {
  size.listed_values += weights + 2 * size.draws;
  size.drawn_values = size.draws;
  size.distinct = size.expanded = {1, kCostByClosedForm};
  size.dimension = size.rank = 1;
  size.one_law = true;
  ++size.nodes;
  return size;
}

// The message does not show whether the formulas are affine, so all but a plain
// sample counts as sampled.
MeasureSize Derived(MeasureSize size, const v1::Derived& law) {
  // The core refuses more quantities, or a longer formula, at once.
  const double quantities =
      std::clamp<double>(law.quantities_size(), 1, core::kMostQuantities);
  double text = 0;
  for (const v1::Derived::Quantity& quantity : law.quantities()) {
    text +=
        static_cast<double>(quantity.name().size() + quantity.formula().size());
  }
  size.listed_values += text;
  size.nodes += 1 + law.quantities_size();
  size.posterior_bytes += core::FactorBytes(text) + LabelBytes(law.measure());

  if (size.draws == 0 || size.factorisation_work > 0) {
    const int64_t most = size.draws > 0 ? core::kMostModelDimensions
                                        : core::kMostSampledDimensions;
    const double sampled = std::min(size.dimension, static_cast<double>(most));
    const double named = std::min(size.dimension, text);
    const core::Demand demand = core::TemperingDemand(sampled, text);
    size.factorisation_work += demand.evaluations;
    size.posterior_bytes += demand.working_bytes + kBytesOfAlgebra +
                            DrawingBytes(size) + 4 * 8 * quantities * named;
    if (size.draws == 0) {
      size.draws = core::kPosteriorDraws;
      size.posterior_bytes += 8 * size.draws * sampled;
    }
  }
  size.factorisation_work += size.draws * text / 50;
  size.listed_values += size.draws * (quantities + 1);
  size.drawn_values = size.draws * quantities;
  size.distinct = size.expanded = LawCount{1, kCostByClosedForm} * quantities;
  size.dimension = size.rank = quantities;
  size.one_law = quantities == 1;
  size.spiked = 0;
  return size;
}

// A model counts as the corrected draws that it yields, and the work of getting
// them.
MeasureSize LogDensity(const v1::LogDensity& law, const MeasureSize& start) {
  // The core refuses sizes outside these ranges at once, and says why.
  const double dimension = std::clamp<double>(
      static_cast<double>(law.dimension()), 1, core::kMostModelDimensions);
  const double mapped =
      static_cast<double>(law.mapping().parameters()) +
      static_cast<double>(law.mapping().transformed_parameters());
  const double values =
      law.has_mapping() ? std::clamp<double>(mapped, 1, core::kMostModelValues)
                        : dimension;
  const core::Demand demand = core::DemandOfUserModel(dimension, values);
  const double rows = core::CorrectedRows(values);
  // A block exists as a query or a reply, as bytes, and in gRPC's buffers.
  const double block_bytes =
      3 * 8 *
      std::min<double>(
          core::kMostNumbersInBlock,
          core::CorrectedRows(1) * (1 + std::max(dimension, values)));
  MeasureSize size{
      .dimension = values,
      .rank = values,
      .one_law = false,
      .listed_values = values + law.lower_size() + law.upper_size(),
      .factorisation_work = demand.evaluations,
      .draws = rows,
      .drawn_values = rows * values,
      .posterior_bytes = demand.working_bytes + block_bytes};
  size.Include(start);
  return size;
}

// From the least of the positive, finite values to the greatest.
double OctavesOf(absl::Span<const double> values) {
  double least = std::numeric_limits<double>::max();
  double most = 0;
  for (const double value : values) {
    if (!(value > 0 && std::isfinite(value))) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  return most > 0 ? std::log2(most) - std::log2(least) : 0;
}

class Surveyor {
 public:
  explicit Surveyor(const Limits& limits) : limits_(limits) {}

  absl::StatusOr<MeasureSize> Measure(const v1::Measure& measure,
                                      const FieldPath& path) const {
    const auto stated = static_cast<double>(measure.dimension());
    LOCALMASS_RETURN_IF_ERROR(
        CheckCoordinates(path.Field("dimension"), "is", stated, ""));
    LOCALMASS_ASSIGN_OR_RETURN(MeasureSize size, Kind(measure, path));
    LOCALMASS_RETURN_IF_ERROR(
        CheckCoordinates(path, "has", size.dimension, " coordinates"));
    size.Stretch(stated);
    size.nodes += measure.variables_size();
    return size;
  }

 private:
  absl::Status CheckCoordinates(const FieldPath& path, absl::string_view verb,
                                double count, absl::string_view unit) const {
    return CheckCount(path, verb, count, unit, limits_.max_coordinates,
                      "max-coordinates");
  }

  absl::StatusOr<MeasureSize> Kind(const v1::Measure& m,
                                   const FieldPath& path) const {
    switch (m.kind_case()) {
    LOCALMASS_FAMILY_CASES:
      return OfFamily(m);
      case v1::Measure::kHardConcrete:
        return WithAtoms(
            Coordinatewise(kCostByClosedForm, {m.hard_concrete().logit_size(),
                                               m.hard_concrete().scale_size()}),
            2);
      case v1::Measure::kAtom:
        return Coordinatewise(1, {m.atom().location_size()});
      case v1::Measure::kRadial:
        return Coordinatewise(kCostByClosedForm, {m.radial().center_size()});
      case v1::Measure::kSpikeAndSlab:
        return SpikeAndSlab(m.spike_and_slab(), path.Field("spike_and_slab"));
      case v1::Measure::kGaussian:
        return Gaussian(m.gaussian(), path.Field("gaussian"));
      case v1::Measure::kMixture:
        return Mixture(m.mixture(), static_cast<double>(m.dimension()),
                       path.Field("mixture"));
      case v1::Measure::kProduct:
        return Product(m.product(), path.Field("product"));
      case v1::Measure::kDraws:
        return Draws(m.draws());
      case v1::Measure::kLogDensity: {
        LOCALMASS_ASSIGN_OR_RETURN(
            const MeasureSize start,
            Measure(m.log_density().start(), path.Field("log_density.start")));
        return LogDensity(m.log_density(), start);
      }
      case v1::Measure::kContrast: {
        LOCALMASS_ASSIGN_OR_RETURN(
            const MeasureSize whole,
            Measure(m.contrast().measure(), path.Field("contrast.measure")));
        return Contrast(whole, m.contrast().weights_size());
      }
      case v1::Measure::kDerived: {
        LOCALMASS_ASSIGN_OR_RETURN(
            const MeasureSize source,
            Measure(m.derived().measure(), path.Field("derived.measure")));
        return Derived(source, m.derived());
      }
      case v1::Measure::kPooled: {
        LOCALMASS_ASSIGN_OR_RETURN(const MeasureSize whole,
                                   Measure(m.pooled(), path.Field("pooled")));
        return Pooled(whole);
      }
      case v1::Measure::kMarginal: {
        LOCALMASS_ASSIGN_OR_RETURN(
            const MeasureSize whole,
            Measure(m.marginal().measure(), path.Field("marginal.measure")));
        return Marginal(whole, m.marginal().coordinates_size());
      }
      case v1::Measure::kPosterior: {
        LOCALMASS_ASSIGN_OR_RETURN(
            const MeasureSize prior,
            Measure(m.posterior().prior(), path.Field("posterior.prior")));
        return Posterior(prior, m.posterior(),
                         static_cast<double>(m.dimension()));
      }
      case v1::Measure::kTruncated: {
        LOCALMASS_ASSIGN_OR_RETURN(
            const MeasureSize whole,
            Measure(m.truncated().measure(), path.Field("truncated.measure")));
        return Truncated(whole, m.truncated());
      }
      case v1::Measure::kIndependent: {
        LOCALMASS_ASSIGN_OR_RETURN(
            MeasureSize law,
            Measure(m.independent(), path.Field("independent")));
        ++law.nodes;
        return law;
      }
      case v1::Measure::KIND_NOT_SET:
        break;
    }
    return MeasureSize();
  }

  absl::StatusOr<MeasureSize> SpikeAndSlab(const v1::SpikeAndSlab& law,
                                           const FieldPath& path) const {
    LOCALMASS_ASSIGN_OR_RETURN(MeasureSize size,
                               Measure(law.slab(), path.Field("slab")));
    const double weights = law.spike_weight_size();
    if (weights > 1) {
      size.Stretch(weights);
      size.distinct = size.expanded;
      size.one_law = false;
    }
    size.listed_values += weights;
    ++size.nodes;
    return WithAtoms(size, 1);
  }

  absl::StatusOr<MeasureSize> Gaussian(const v1::Gaussian& law,
                                       const FieldPath& path) const {
    if (law.has_low_rank_covariance()) {
      return LowRank(law.low_rank_covariance(), law.mean_size(),
                     path.Field("low_rank_covariance"));
    }
    if (law.has_low_rank_precision()) {
      return LowRank(law.low_rank_precision(), law.mean_size(),
                     path.Field("low_rank_precision"));
    }
    const bool factor = law.has_factor();
    const v1::Matrix& matrix = factor                ? law.factor()
                               : law.has_precision() ? law.precision()
                                                     : law.covariance();
    const FieldPath place = path.Field(factor                ? "factor"
                                       : law.has_precision() ? "precision"
                                                             : "covariance");
    const auto rows = static_cast<double>(matrix.rows());
    const auto columns = static_cast<double>(matrix.columns());
    const double side = std::min(rows, columns);
    LOCALMASS_RETURN_IF_ERROR(CheckCount(place, "has a side of", side, "",
                                         limits_.max_matrix_side,
                                         "max-matrix-side"));
    const double values = matrix.values_size();
    // The core names what is wrong with a misshapen matrix, at no cost.
    const bool shaped = side > 0 && rows * columns == values;
    MeasureSize size =
        Coordinatewise(kCostByClosedForm,
                       {law.mean_size(), shaped ? static_cast<int>(rows) : 0});
    size.listed_values += values;
    size.normal = true;
    if (shaped) {
      size.rank = side;
      size.matrix_values = values;
      size.factorisation_work =
          core::FactorisationWork(std::max(rows, columns), side);
    }
    return size;
  }

  absl::StatusOr<MeasureSize> LowRank(const v1::LowRank& matrix,
                                      int mean_values,
                                      const FieldPath& path) const {
    const auto rows = static_cast<double>(matrix.factor().rows());
    const auto columns = static_cast<double>(matrix.factor().columns());
    LOCALMASS_RETURN_IF_ERROR(CheckCount(path.Field("factor"), "has", columns,
                                         " columns", limits_.max_matrix_side,
                                         "max-matrix-side"));
    const double values = matrix.factor().values_size();
    // The core names what is wrong with a misshapen matrix, at no cost.
    const bool shaped = rows > 0 && columns > 0 && rows * columns == values;
    MeasureSize size = Coordinatewise(kCostByClosedForm,
                                      {mean_values, matrix.diagonal_size(),
                                       shaped ? static_cast<int>(rows) : 0});
    size.listed_values += values + matrix.middle().values_size();
    size.normal = true;
    if (!shaped) return size;
    // Past the dense form's limit, what needs that form is refused at once.
    size.rank = rows <= core::kMostDenseDimensions ? rows : 1;
    size.matrix_values = values + columns * columns;
    const core::Demand demand =
        core::DemandOfLowRank(rows, columns, OctavesOf(matrix.diagonal()));
    size.factorisation_work = demand.evaluations;
    size.posterior_bytes = demand.working_bytes;
    return size;
  }

  absl::StatusOr<MeasureSize> Mixture(const v1::Mixture& law,
                                      double stated_dimension,
                                      const FieldPath& path) const {
    MeasureSize size{.normal = true};
    size.listed_values = law.weights_size();
    for (int i = 0; i < law.components_size(); ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(
          MeasureSize part,
          Measure(law.components(i), path.Field("components", i)));
      part.Stretch(stated_dimension);
      size.dimension = std::max(size.dimension, part.dimension);
      size.Include(part);
    }
    return size;
  }

  absl::StatusOr<MeasureSize> Product(const v1::Product& law,
                                      const FieldPath& path) const {
    MeasureSize size{.dimension = 0,
                     .rank = 0,
                     .one_law = false,
                     .normal = true,
                     .products = 1};
    for (int i = 0; i < law.factors_size(); ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const MeasureSize part,
          Measure(law.factors(i), path.Field("factors", i)));
      size.dimension += part.dimension;
      size.rank += part.rank;
      size.Include(part);
    }
    return size;
  }

  const Limits& limits_;
};

}  // namespace

absl::StatusOr<MeasureSize> Survey(const v1::Measure& measure,
                                   const FieldPath& path,
                                   const Limits& limits) {
  return Surveyor(limits).Measure(measure, path);
}

absl::StatusOr<MeasureSize> Survey(const v1::AnalyzeModelRequest& request,
                                   const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const MeasureSize prior,
      Survey(request.model().prior(), FieldPath("model.prior"), limits));
  MeasureSize size = Posterior(prior, request.model(), 0);
  if (request.has_held_out()) AddFactor(request.held_out(), size);
  size.nodes += request.parameters_size();
  return size;
}

}  // namespace localmass::server
