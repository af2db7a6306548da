#include "server/convert/response.h"

#include <cmath>
#include <string>
#include <vector>

namespace localmass::server {

void ToProto(const core::Estimate& from, v1::Estimate& to) {
  to.set_value(from.value);
  to.set_lower(from.lower);
  to.set_upper(from.upper);
}

void ToProto(const std::vector<core::Warning>& from,
             google::protobuf::RepeatedPtrField<v1::Warning>& to) {
  for (const core::Warning& warning : from) {
    v1::Warning& added = *to.Add();
    added.set_code(warning.code);
    added.set_message(warning.message);
  }
}

namespace {

v1::Basis ToProto(core::Basis basis) {
  switch (basis) {
    case core::Basis::kDerived:
      return v1::BASIS_DERIVED;
    case core::Basis::kNumerical:
      return v1::BASIS_NUMERICAL;
    case core::Basis::kStatistical:
      return v1::BASIS_STATISTICAL;
  }
  return v1::BASIS_UNSPECIFIED;
}

v1::EstimateMassIndexResponse::Regime ToProto(core::Regime regime) {
  using Response = v1::EstimateMassIndexResponse;
  switch (regime) {
    case core::Regime::kPowerLaw:
      return Response::REGIME_POWER_LAW;
    case core::Regime::kHole:
      return Response::REGIME_HOLE;
    case core::Regime::kSuperPolynomial:
      return Response::REGIME_SUPER_POLYNOMIAL;
    case core::Regime::kAtom:
      return Response::REGIME_ATOM;
    case core::Regime::kSubPolynomial:
      return Response::REGIME_SUB_POLYNOMIAL;
    case core::Regime::kOscillating:
      return Response::REGIME_OSCILLATING;
    case core::Regime::kUndetermined:
      return Response::REGIME_UNDETERMINED;
  }
  return Response::REGIME_UNSPECIFIED;
}

void ToProto(const core::BallMass& from, v1::BallMass& to) {
  to.set_radius(from.radius);
  to.set_mass(std::exp(from.log_mass.value));
  to.set_log_mass(from.log_mass.value);
  to.set_log_mass_lower(from.log_mass.lower);
  to.set_log_mass_upper(from.log_mass.upper);
  if (from.slope) to.set_slope(*from.slope);
  if (from.draws_inside) to.set_draws_inside(*from.draws_inside);
  if (from.effective_draws) to.set_effective_draws(*from.effective_draws);
  to.set_undetermined(from.undetermined);
}

void ToProto(const core::DirectedReKl& from, v1::DirectedReKl& to) {
  to.set_divergence(std::exp(from.log_divergence));
  to.set_log_divergence(from.log_divergence);
  to.set_singular_part(from.singular_part);
  to.set_relative_error(from.relative_error);
  to.set_absolute_bound(std::exp(from.log_absolute_bound));
  to.set_log_absolute_bound(from.log_absolute_bound);
  to.set_from_cells(from.from_cells);
  if (!from.normalized) return;
  to.set_normalized(std::exp(from.normalized->log_divergence));
  to.set_log_normalized(from.normalized->log_divergence);
  to.set_relative_bound(from.normalized->relative_bound);
  to.set_ratio_lower(from.normalized->ratio_lower);
  to.set_ratio_upper(from.normalized->ratio_upper);
}

void ToProto(const core::Tempering& from, v1::Tempering& to) {
  for (const core::Tempering::Level& level : from.levels) {
    v1::Tempering::Level& added = *to.add_levels();
    added.set_excess(level.excess);
    server::ToProto(level.effective_coefficient,
                    *added.mutable_effective_coefficient());
    server::ToProto(level.log_mass, *added.mutable_log_mass());
    added.set_fitted(level.fitted);
  }
  to.set_scale(from.scale);
  to.set_gradients(from.gradients);
}

}  // namespace

v1::ScaleOrder ToProto(core::ScaleOrder order) {
  switch (order) {
    case core::ScaleOrder::kSame:
      return v1::SCALE_ORDER_SAME;
    case core::ScaleOrder::kThinner:
      return v1::SCALE_ORDER_THINNER;
    case core::ScaleOrder::kThicker:
      return v1::SCALE_ORDER_THICKER;
    case core::ScaleOrder::kUndetermined:
      return v1::SCALE_ORDER_UNDETERMINED;
  }
  return v1::SCALE_ORDER_UNSPECIFIED;
}

void ToProto(const core::ReKlAtRadius& from, v1::ReKlAtRadius& to) {
  to.set_radius(from.radius);
  ToProto(from.target, *to.mutable_target());
  ToProto(from.approximation, *to.mutable_approximation());
  ToProto(from.approximation_to_target, *to.mutable_approximation_to_target());
  ToProto(from.target_to_approximation, *to.mutable_target_to_approximation());
  if (from.log_mass_ratio) {
    ToProto(*from.log_mass_ratio, *to.mutable_log_mass_ratio());
  }
}

void ToProto(const core::BallMasses& from, v1::ComputeBallMassResponse& to) {
  to.mutable_masses()->Reserve(static_cast<int>(from.masses.size()));
  for (const core::BallMass& mass : from.masses) {
    ToProto(mass, *to.add_masses());
  }
  to.set_method(from.method);
  ToProto(from.warnings, *to.mutable_warnings());
}

void ToProto(const core::CoordinateMasses& from,
             v1::ComputeCoordinateMassesResponse& to) {
  const auto copy = [](const auto& list, auto* field) {
    field->Add(list.begin(), list.end());
  };
  copy(from.log_masses, to.mutable_log_masses());
  copy(from.lower, to.mutable_log_masses_lower());
  copy(from.upper, to.mutable_log_masses_upper());
  copy(from.draws_inside, to.mutable_draws_inside());
  copy(from.effective_draws, to.mutable_effective_draws());
  if (from.log_error) to.set_log_error(*from.log_error);
  to.set_undetermined(from.undetermined);
  to.set_method(from.method);
  ToProto(from.warnings, *to.mutable_warnings());
}

void ToProto(const core::MassIndex& from, v1::EstimateMassIndexResponse& to) {
  to.set_regime(ToProto(from.regime));
  to.set_basis(ToProto(from.basis));
  to.set_dimension(from.dimension);
  if (from.power_index) ToProto(*from.power_index, *to.mutable_power_index());
  if (from.exponent) ToProto(*from.exponent, *to.mutable_exponent());
  if (from.log_index) ToProto(*from.log_index, *to.mutable_log_index());
  if (from.upper_power_index) to.set_upper_power_index(*from.upper_power_index);
  if (from.lower_power_index) to.set_lower_power_index(*from.lower_power_index);
  if (from.atom_mass) ToProto(*from.atom_mass, *to.mutable_atom_mass());
  if (from.exponent_upper_bound)
    to.set_exponent_upper_bound(*from.exponent_upper_bound);
  if (from.tempering) ToProto(*from.tempering, *to.mutable_tempering());
  for (const std::string& step : from.derivation) to.add_derivation(step);
  ToProto(from.warnings, *to.mutable_warnings());
}

void ToProto(const core::ReKlBounds& from, v1::ComputeReKlBoundsResponse& to) {
  for (const core::ReKlAtRadius& ball : from.balls) {
    ToProto(ball, *to.add_balls());
  }
  to.set_order(ToProto(from.order));
  to.set_basis(ToProto(from.basis));
  if (from.approximation_to_target_limit) {
    to.set_approximation_to_target_limit(*from.approximation_to_target_limit);
  }
  if (from.target_to_approximation_limit) {
    to.set_target_to_approximation_limit(*from.target_to_approximation_limit);
  }
  if (from.log_density_ratio) {
    ToProto(*from.log_density_ratio, *to.mutable_log_density_ratio());
  }
  for (const std::string& step : from.derivation) to.add_derivation(step);
  to.set_method(from.method);
  ToProto(from.warnings, *to.mutable_warnings());
}

}  // namespace localmass::server
