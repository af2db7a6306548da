#include "server/admission/extent.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "core/exec/status_macros.h"

namespace localmass::server {
namespace {

// Evaluations for the mass of one interval.
constexpr double kClosedForm = 10;
constexpr double kSeries = 50;
constexpr double kQuadrature = 300;

constexpr double kBytesPerPooledNormal = 100;
constexpr double kBytesPerPooledLaw = 300;

// The core's own limits on what it samples.
constexpr double kMostSampledDimensions = 64;
constexpr double kMostSampledTerms = 4096;
constexpr double kLongestFormula = 65'536;

constexpr double kPointsToNormalise = 2000;
constexpr double kBytesPerFactor = 40'000;
constexpr double kBytesPerCharacter =
    1000;  // Vector registers, for the most part.

Extent Coordinatewise(double interval_work, std::initializer_list<int> sizes) {
  Extent extent;
  for (const double size : sizes) {
    extent.dimension = std::max(extent.dimension, size);
    extent.listed_values += size;
  }
  extent.rank = extent.dimension;
  extent.one_law = extent.dimension == 1;
  extent.distinct = extent.expanded =
      Terms{1, interval_work} * extent.dimension;
  return extent;
}

Extent Coordinatewise(double interval_work, const v1::LocationScale& family) {
  return Coordinatewise(interval_work,
                        {family.loc_size(), family.scale_size()});
}

Extent Normal(const v1::LocationScale& family) {
  Extent extent = Coordinatewise(kClosedForm, family);
  extent.normal = true;
  return extent;
}

Extent WithAtoms(Extent extent, double atoms) {
  extent.spiked += atoms * extent.dimension;
  return extent;
}

// Adds a factor's lists and work, and returns its dimension.
double AddFactor(const v1::Factor& factor, Extent& extent) {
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
  extent.nodes += 1 + names;
  extent.listed_values += 2 * values + formula.data().values_size() +
                          factor.power_log().center_size() +
                          constraint.half_space().normal_size() + text;
  extent.likelihood_work +=
      1 + formula.data().values_size() / 50.0 +
      (regression.family() == v1::Regression::FAMILY_GAUSSIAN ? 0
                                                              : values / 300);
  extent.posterior_bytes +=
      kBytesPerFactor + kBytesPerCharacter * std::min(text, kLongestFormula);
  return std::max<double>(
      {static_cast<double>(regression.design().columns()),
       static_cast<double>(std::max(
           {formula.parameters_size(), factor.power_log().center_size(),
            constraint.half_space().normal_size(),
            constraint.inequality().parameters_size()}))});
}

Extent Posterior(Extent extent, const v1::Posterior& law,
                 double stated_dimension) {
  double dimension = stated_dimension;
  for (const v1::Factor& factor : law.factors())
    dimension = std::max(dimension, AddFactor(factor, extent));
  // The core refuses more at once, and says why.
  extent.Stretch(law.factors().empty()
                     ? dimension
                     : std::min(dimension, kMostSampledDimensions));
  if (law.factors().empty()) return extent;
  extent.one_law = extent.dimension == 1;
  extent.normal = false;
  extent.distinct = extent.expanded;
  extent.factorisation_work +=
      kPointsToNormalise * (20 + extent.likelihood_work);
  extent.posterior_bytes += extent.SamplingBytes();
  return extent;
}

Extent Draws(const v1::Draws& draws) {
  const v1::Matrix& matrix = draws.values();
  const auto rows = static_cast<double>(matrix.rows());
  const auto columns = static_cast<double>(matrix.columns());
  const double values = matrix.values_size();
  Extent extent{.one_law = false,
                .listed_values = values + draws.log_weights_size() +
                                 draws.chain_lengths_size()};
  // The core names what is wrong with a misshapen matrix, at no cost.
  if (rows > 0 && columns > 0 && rows * columns == values) {
    extent.dimension = columns;
    extent.draws = rows;
    extent.drawn_values = values;
  }
  return extent;
}

Extent Pooled(Extent extent) {
  extent.posterior_bytes += extent.DrawingBytes();
  extent.pooled_laws += extent.distinct.count;
  extent.pooled_bytes +=
      extent.distinct.count *
      (extent.normal ? kBytesPerPooledNormal : kBytesPerPooledLaw);
  extent.distinct = extent.expanded = {1, kClosedForm};
  extent.dimension = extent.rank = 1;
  extent.one_law = true;
  extent.draws = extent.drawn_values;
  ++extent.nodes;
  return extent;
}

Extent Marginal(Extent extent, double coordinates) {
  extent.posterior_bytes += extent.DrawingBytes();
  const double share =
      std::min(1.0, coordinates / std::max(extent.dimension, 1.0));
  // The kept values are copied, and the kept rows factorised again.
  extent.listed_values += coordinates + share * extent.listed_values;
  extent.factorisation_work += share * extent.factorisation_work;
  extent.drawn_values *= share;
  // Picking from a product's factors in turn makes a factor of each pick.
  extent.nodes += 1 + extent.products * coordinates;
  extent.expanded = extent.expanded * share;
  if (!extent.one_law) extent.distinct = extent.expanded;
  extent.dimension = std::max(coordinates, 1.0);
  extent.rank = std::min(extent.rank, extent.dimension);
  return extent;
}

class Surveyor {
 public:
  explicit Surveyor(const Limits& limits) : limits_(limits) {}

  absl::StatusOr<Extent> Measure(const v1::Measure& measure,
                                 const FieldPath& path) const {
    const auto stated = static_cast<double>(measure.dimension());
    LOCALMASS_RETURN_IF_ERROR(
        CheckCoordinates(path.Field("dimension"), "is", stated, ""));
    LOCALMASS_ASSIGN_OR_RETURN(Extent extent, Kind(measure, path));
    LOCALMASS_RETURN_IF_ERROR(
        CheckCoordinates(path, "has", extent.dimension, " coordinates"));
    extent.Stretch(stated);
    extent.nodes += measure.variables_size();
    return extent;
  }

 private:
  absl::Status CheckCoordinates(const FieldPath& path, absl::string_view verb,
                                double count, absl::string_view unit) const {
    return CheckCount(path, verb, count, unit, limits_.max_coordinates,
                      "max-coordinates");
  }

  absl::StatusOr<Extent> Kind(const v1::Measure& m,
                              const FieldPath& path) const {
    switch (m.kind_case()) {
      case v1::Measure::kNormal:
        return Normal(m.normal());
      case v1::Measure::kLaplace:
        return Coordinatewise(kClosedForm, m.laplace());
      case v1::Measure::kCauchy:
        return Coordinatewise(kClosedForm, m.cauchy());
      case v1::Measure::kHorseshoe:
        return Coordinatewise(kQuadrature, m.horseshoe());
      case v1::Measure::kLogNormal:
        return Coordinatewise(kClosedForm, m.log_normal());
      case v1::Measure::kStudentT:
        return Coordinatewise(
            kSeries, {m.student_t().dof_size(), m.student_t().loc_size(),
                      m.student_t().scale_size()});
      case v1::Measure::kUniform:
        return Coordinatewise(
            kClosedForm, {m.uniform().lower_size(), m.uniform().upper_size()});
      case v1::Measure::kGamma:
        return Coordinatewise(kSeries,
                              {m.gamma().shape_size(), m.gamma().rate_size()});
      case v1::Measure::kBeta:
        return Coordinatewise(kSeries,
                              {m.beta().alpha_size(), m.beta().beta_size()});
      case v1::Measure::kHardConcrete:
        return WithAtoms(
            Coordinatewise(kClosedForm, {m.hard_concrete().logit_size(),
                                         m.hard_concrete().scale_size()}),
            2);
      case v1::Measure::kAtom:
        return Coordinatewise(1, {m.atom().location_size()});
      case v1::Measure::kRadial:
        return Coordinatewise(kClosedForm, {m.radial().center_size()});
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
      case v1::Measure::kPooled: {
        LOCALMASS_ASSIGN_OR_RETURN(const Extent whole,
                                   Measure(m.pooled(), path.Field("pooled")));
        return Pooled(whole);
      }
      case v1::Measure::kMarginal: {
        LOCALMASS_ASSIGN_OR_RETURN(
            const Extent whole,
            Measure(m.marginal().measure(), path.Field("marginal.measure")));
        return Marginal(whole, m.marginal().coordinates_size());
      }
      case v1::Measure::kPosterior: {
        LOCALMASS_ASSIGN_OR_RETURN(
            const Extent prior,
            Measure(m.posterior().prior(), path.Field("posterior.prior")));
        return Posterior(prior, m.posterior(),
                         static_cast<double>(m.dimension()));
      }
      case v1::Measure::KIND_NOT_SET:
        break;
    }
    return Extent();
  }

  absl::StatusOr<Extent> SpikeAndSlab(const v1::SpikeAndSlab& law,
                                      const FieldPath& path) const {
    LOCALMASS_ASSIGN_OR_RETURN(Extent extent,
                               Measure(law.slab(), path.Field("slab")));
    const double weights = law.spike_weight_size();
    if (weights > 1) {
      extent.Stretch(weights);
      extent.distinct = extent.expanded;
      extent.one_law = false;
    }
    extent.listed_values += weights;
    ++extent.nodes;
    return WithAtoms(extent, 1);
  }

  absl::StatusOr<Extent> Gaussian(const v1::Gaussian& law,
                                  const FieldPath& path) const {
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
    Extent extent = Coordinatewise(
        kClosedForm, {law.mean_size(), shaped ? static_cast<int>(rows) : 0});
    extent.listed_values += values;
    extent.normal = true;
    if (shaped) {
      extent.rank = side;
      extent.matrix_values = values;
      extent.factorisation_work =
          FactorisationWork(std::max(rows, columns), side);
    }
    return extent;
  }

  absl::StatusOr<Extent> Mixture(const v1::Mixture& law,
                                 double stated_dimension,
                                 const FieldPath& path) const {
    Extent extent{.normal = true};
    extent.listed_values = law.weights_size();
    for (int i = 0; i < law.components_size(); ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(
          Extent part, Measure(law.components(i), path.Field("components", i)));
      part.Stretch(stated_dimension);
      extent.dimension = std::max(extent.dimension, part.dimension);
      extent.Include(part);
    }
    return extent;
  }

  absl::StatusOr<Extent> Product(const v1::Product& law,
                                 const FieldPath& path) const {
    Extent extent{.dimension = 0,
                  .rank = 0,
                  .one_law = false,
                  .normal = true,
                  .products = 1};
    for (int i = 0; i < law.factors_size(); ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const Extent part, Measure(law.factors(i), path.Field("factors", i)));
      extent.dimension += part.dimension;
      extent.rank += part.rank;
      extent.Include(part);
    }
    return extent;
  }

  const Limits& limits_;
};

}  // namespace

double Extent::SamplingBytes() const {
  if (dimension <= 1 || dimension > kMostSampledDimensions) return 0;
  const double terms =
      std::min(std::exp2(spiked) * std::ceil(expanded.count / dimension),
               kMostSampledTerms);
  // Each term's proposals, and one pilot's points.
  return terms * (20'000 + dimension * (1500 + 100 * dimension)) +
         150'000 * dimension;
}

double Extent::DrawingBytes() const {
  return likelihood_work == 0
             ? 0
             : 65'536 * (64 + 16 * std::min(dimension, kMostSampledDimensions));
}

absl::StatusOr<Extent> Survey(const v1::Measure& measure, const FieldPath& path,
                              const Limits& limits) {
  return Surveyor(limits).Measure(measure, path);
}

absl::StatusOr<Extent> Survey(const v1::AnalyzeModelRequest& request,
                              const Limits& limits) {
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent prior,
      Survey(request.model().prior(), FieldPath("model.prior"), limits));
  Extent extent = Posterior(prior, request.model(), 0);
  if (request.has_held_out()) AddFactor(request.held_out(), extent);
  extent.nodes += request.parameters_size();
  return extent;
}

}  // namespace localmass::server
