#include "server/admission/cost.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/exec/status_macros.h"
#include "server/field_path.h"

namespace localmass::server {
namespace {

// Evaluations for the mass of one interval.
constexpr double kClosedForm = 10;
constexpr double kSeries = 50;
constexpr double kQuadrature = 300;

constexpr double kBytesPerNode = 400;
constexpr double kBytesPerRadius = 1200;
constexpr double kBytesPerPiece = 4000;
constexpr double kBytesPerTerm = 300;
constexpr double kBytesPerGaussianTerm = 48;
constexpr double kMassBytesOnWire = 56;
constexpr double kComparisonBytesOnWire = 370;
constexpr double kTextBytesOnWire = 200;

double FactorisationWork(double long_side, double short_side) {
  return long_side * short_side * short_side / 15;
}

// Scalar laws that an operation must visit one by one.
struct Terms {
  double count = 0;
  double interval_work = 0;  // For one interval's mass under each of them.

  Terms& operator+=(const Terms& other) {
    count += other.count;
    interval_work += other.interval_work;
    return *this;
  }
  Terms operator*(double factor) const {
    return {count * factor, interval_work * factor};
  }
};

// The size of a measure's tree.
struct Extent {
  double dimension = 1;
  double rank = 1;      // At least that of its covariance, if it is a Gaussian.
  Terms distinct;       // Coordinates that share every parameter count once.
  Terms expanded;       // Every coordinate counts.
  bool one_law = true;  // All coordinates have the same law.
  double nodes = 1;
  double listed_values = 0;
  double matrix_values = 0;
  double factorisation_work = 0;

  // Takes in everything but the dimension and the rank.
  void Include(const Extent& part) {
    distinct += part.distinct;
    expanded += part.expanded;
    one_law = one_law && part.one_law;
    nodes += part.nodes;
    listed_values += part.listed_values;
    matrix_values += part.matrix_values;
    factorisation_work += part.factorisation_work;
  }

  // Shares one-value parameters among `coordinates`, if they are all it has.
  void Stretch(double coordinates) {
    if (dimension != 1 || coordinates <= 1) return;
    dimension = coordinates;
    rank *= coordinates;
    expanded = expanded * coordinates;
  }

  // A center that differs by coordinate sets equal coordinates apart.
  const Terms& At(const google::protobuf::RepeatedField<double>& center) const {
    return center.size() > 1 ? expanded : distinct;
  }
};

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

absl::Status CheckCount(const FieldPath& path, absl::string_view verb,
                        double count, absl::string_view unit, int64_t limit,
                        absl::string_view limit_name) {
  if (count <= static_cast<double>(limit)) return absl::OkStatus();
  return OverLimit(
      absl::StrFormat("%s %s %.0f%s", path.ToString(), verb, count, unit),
      absl::StrCat(limit), limit_name);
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
        return Coordinatewise(kClosedForm, m.normal());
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
        return Coordinatewise(kClosedForm, {m.hard_concrete().logit_size(),
                                            m.hard_concrete().scale_size()});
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
    return extent;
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
    Extent extent;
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
    Extent extent{.dimension = 0, .rank = 0, .one_law = false};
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

absl::StatusOr<double> CountRadii(const v1::Balls& balls,
                                  const Limits& limits) {
  const FieldPath path("balls");
  LOCALMASS_RETURN_IF_ERROR(CheckCount(path.Field("radii"), "has",
                                       balls.radii_size(), " values",
                                       limits.max_radii, "max-radii"));
  LOCALMASS_RETURN_IF_ERROR(CheckCount(path.Field("automatic_radii"), "is",
                                       balls.automatic_radii(), "",
                                       limits.max_radii, "max-radii"));
  return std::max(balls.radii_size(), balls.automatic_radii());
}

// The cost of making the measure and copying the center.
Cost Preparation(const Extent& extent, int center_values) {
  return {.evaluations = 10 * extent.nodes + extent.listed_values / 4 +
                         extent.factorisation_work,
          .working_bytes = kBytesPerNode * extent.nodes +
                           8 * (extent.listed_values + center_values) +
                           8 * 8 * extent.matrix_values,
          .response_bytes = kTextBytesOnWire};
}

// A mixture's components take turns, so only one is spread out at a time.
double SpectrumBytes(const Extent& extent, const Terms& terms) {
  return kBytesPerGaussianTerm * std::min(terms.count, extent.dimension);
}

}  // namespace

absl::StatusOr<Cost> EstimateCost(const v1::ComputeBallMassRequest& request,
                                  const Limits& limits) {
  const v1::Balls& balls = request.balls();
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent extent,
      Surveyor(limits).Measure(request.measure(), FieldPath("measure")));
  LOCALMASS_ASSIGN_OR_RETURN(const double radii, CountRadii(balls, limits));
  const Terms& terms = extent.At(balls.center());
  Cost cost = Preparation(extent, balls.center_size());
  if (extent.dimension == 1 || balls.norm() == v1::Balls::NORM_MAXIMUM) {
    cost.evaluations += terms.interval_work * radii;
  } else {
    cost.evaluations += 2 * terms.count * radii;
  }
  cost.working_bytes += SpectrumBytes(extent, terms) + kBytesPerRadius * radii;
  cost.response_bytes += kMassBytesOnWire * radii;
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::EstimateMassIndexRequest& request,
                                  const Limits& limits) {
  if (request.has_curve()) {
    const v1::MassCurve& curve = request.curve();
    LOCALMASS_RETURN_IF_ERROR(CheckCount(
        FieldPath("curve").Field("log_radii"), "has", curve.log_radii_size(),
        " values", limits.max_radii, "max-radii"));
    const double points = curve.log_radii_size();
    return Cost{
        .evaluations = 100 * points,
        .working_bytes = kBytesPerTerm * points + 8.0 * curve.log_masses_size(),
        .response_bytes = kTextBytesOnWire};
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent extent,
      Surveyor(limits).Measure(request.measure(), FieldPath("measure")));
  const Terms& terms = extent.At(request.center());
  Cost cost = Preparation(extent, request.center_size());
  cost.evaluations += 10 * terms.count;
  cost.working_bytes += SpectrumBytes(extent, terms);
  return cost;
}

absl::StatusOr<Cost> EstimateCost(const v1::ComputeReKlBoundsRequest& request,
                                  const Limits& limits) {
  const v1::Balls& balls = request.balls();
  const Surveyor surveyor(limits);
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent p, surveyor.Measure(request.target(), FieldPath("target")));
  LOCALMASS_ASSIGN_OR_RETURN(
      const Extent q,
      surveyor.Measure(request.approximation(), FieldPath("approximation")));
  LOCALMASS_ASSIGN_OR_RETURN(const double radii, CountRadii(balls, limits));
  Extent both = p;
  both.Include(q);
  Cost cost = Preparation(both, balls.center_size());
  cost.evaluations += 300 * radii;
  cost.working_bytes += 2 * kBytesPerRadius * radii;
  cost.response_bytes += kComparisonBytesOnWire * radii;
  // The core refuses this at once, and says why.
  if (p.dimension != q.dimension) return cost;

  if (p.dimension == 1 || balls.norm() == v1::Balls::NORM_MAXIMUM) {
    // Each line is cut at every radius and component, and every component's
    // density is needed on every piece.
    const double components = both.expanded.count / p.dimension;
    const bool alike = both.one_law && balls.center_size() <= 1;
    cost.evaluations +=
        p.dimension == 1
            ? 100 * components * (radii + components)
            : 100 * components * components * radii * (alike ? 1 : p.dimension);
    cost.working_bytes += kBytesPerPiece * (radii + components);
    return cost;
  }

  cost.evaluations += 20 * p.dimension * radii;
  cost.working_bytes += kBytesPerTerm * p.dimension;
  if (both.matrix_values > 0) {
    // One dense block makes the whole comparison dense. Gaussians of different
    // ranks have different supports, and need no matrices.
    const double side = std::min(p.rank, q.rank);
    LOCALMASS_RETURN_IF_ERROR(
        CheckCount(FieldPath("the dense comparison"), "has a side of", side, "",
                   limits.max_matrix_side, "max-matrix-side"));
    cost.evaluations += 3 * FactorisationWork(p.dimension, side);
    cost.working_bytes += 20 * 8 * p.dimension * side;
  }
  return cost;
}

absl::Status CheckCost(const Cost& cost, double parsed_bytes,
                       const Limits& limits) {
  LOCALMASS_RETURN_IF_ERROR(CheckResponseSize(cost.response_bytes, limits));
  LOCALMASS_RETURN_IF_ERROR(CheckWork(cost.evaluations, limits));
  return CheckMemory(parsed_bytes + cost.memory_bytes(),
                     limits.max_memory_bytes);
}

}  // namespace localmass::server
