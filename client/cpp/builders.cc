#include "localmass/builders.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "google/protobuf/reflection.h"

namespace localmass {
namespace {

void Fill(google::protobuf::RepeatedField<double>* field,
          const Numbers& numbers) {
  field->Add(numbers.begin(), numbers.end());
}

void FillLowRank(v1::LowRank& matrix, const Numbers& diagonal,
                 v1::Matrix factor, std::optional<v1::Matrix> middle) {
  Fill(matrix.mutable_diagonal(), diagonal);
  *matrix.mutable_factor() = std::move(factor);
  if (middle) *matrix.mutable_middle() = *std::move(middle);
}

v1::Factor Regression(v1::Regression::Family family, v1::Matrix design,
                      const Numbers& response) {
  v1::Factor factor;
  v1::Regression& regression = *factor.mutable_regression();
  regression.set_family(family);
  *regression.mutable_design() = std::move(design);
  Fill(regression.mutable_response(), response);
  return factor;
}

}  // namespace

v1::Measure internal::OfFamily(int kind,
                               std::initializer_list<const Numbers*> lists) {
  v1::Measure measure;
  google::protobuf::Message& family =
      *v1::Measure::GetReflection()->MutableMessage(
          &measure, v1::Measure::descriptor()->FindFieldByNumber(kind));
  int position = 0;
  for (const Numbers* list : lists) {
    const auto field =
        family.GetReflection()->GetMutableRepeatedFieldRef<double>(
            &family, family.GetDescriptor()->field(position++));
    for (const double value : *list) field.Add(value);
  }
  return measure;
}

v1::Measure Atom(const Numbers& location) {
  v1::Measure measure;
  Fill(measure.mutable_atom()->mutable_location(), location);
  return measure;
}

v1::Measure SpikeAndSlab(const Numbers& spike_weight, v1::Measure slab) {
  v1::Measure measure;
  Fill(measure.mutable_spike_and_slab()->mutable_spike_weight(), spike_weight);
  *measure.mutable_spike_and_slab()->mutable_slab() = std::move(slab);
  return measure;
}

v1::Measure Radial(const Numbers& center, double exponent, double log_exponent,
                   double max_radius) {
  v1::Measure measure;
  v1::Radial& radial = *measure.mutable_radial();
  Fill(radial.mutable_center(), center);
  radial.set_exponent(exponent);
  radial.set_log_exponent(log_exponent);
  radial.set_max_radius(max_radius);
  return measure;
}

v1::Measure GaussianFromCovariance(const Numbers& mean, v1::Matrix covariance) {
  v1::Measure measure;
  Fill(measure.mutable_gaussian()->mutable_mean(), mean);
  *measure.mutable_gaussian()->mutable_covariance() = std::move(covariance);
  return measure;
}

v1::Measure GaussianFromPrecision(const Numbers& mean, v1::Matrix precision) {
  v1::Measure measure;
  Fill(measure.mutable_gaussian()->mutable_mean(), mean);
  *measure.mutable_gaussian()->mutable_precision() = std::move(precision);
  return measure;
}

v1::Measure GaussianFromFactor(const Numbers& mean, v1::Matrix factor) {
  v1::Measure measure;
  Fill(measure.mutable_gaussian()->mutable_mean(), mean);
  *measure.mutable_gaussian()->mutable_factor() = std::move(factor);
  return measure;
}

v1::Measure GaussianFromLowRankCovariance(const Numbers& mean,
                                          const Numbers& diagonal,
                                          v1::Matrix factor,
                                          std::optional<v1::Matrix> middle) {
  v1::Measure measure;
  Fill(measure.mutable_gaussian()->mutable_mean(), mean);
  FillLowRank(*measure.mutable_gaussian()->mutable_low_rank_covariance(),
              diagonal, std::move(factor), std::move(middle));
  return measure;
}

v1::Measure GaussianFromLowRankPrecision(const Numbers& mean,
                                         const Numbers& diagonal,
                                         v1::Matrix factor,
                                         std::optional<v1::Matrix> middle) {
  v1::Measure measure;
  Fill(measure.mutable_gaussian()->mutable_mean(), mean);
  FillLowRank(*measure.mutable_gaussian()->mutable_low_rank_precision(),
              diagonal, std::move(factor), std::move(middle));
  return measure;
}

v1::Measure Mixture(const Numbers& weights,
                    std::vector<v1::Measure> components) {
  v1::Measure measure;
  v1::Mixture& mixture = *measure.mutable_mixture();
  Fill(mixture.mutable_weights(), weights);
  for (v1::Measure& component : components) {
    *mixture.add_components() = std::move(component);
  }
  return measure;
}

v1::Measure Product(std::vector<v1::Measure> factors) {
  v1::Measure measure;
  v1::Product& product = *measure.mutable_product();
  for (v1::Measure& factor : factors)
    *product.add_factors() = std::move(factor);
  return measure;
}

v1::Measure Truncated(v1::Measure measure, const Numbers& lower,
                      const Numbers& upper) {
  v1::Measure truncated;
  v1::Truncated& law = *truncated.mutable_truncated();
  *law.mutable_measure() = std::move(measure);
  Fill(law.mutable_lower(), lower);
  Fill(law.mutable_upper(), upper);
  return truncated;
}

v1::Measure Independent(v1::Measure law) {
  v1::Measure independent;
  *independent.mutable_independent() = std::move(law);
  return independent;
}

v1::Measure Draws(v1::Matrix values, const std::vector<int64_t>& chain_lengths,
                  const Numbers& log_weights) {
  v1::Measure measure;
  v1::Draws& draws = *measure.mutable_draws();
  *draws.mutable_values() = std::move(values);
  draws.mutable_chain_lengths()->Add(chain_lengths.begin(),
                                     chain_lengths.end());
  Fill(draws.mutable_log_weights(), log_weights);
  return measure;
}

v1::Measure Pooled(v1::Measure measure) {
  v1::Measure pooled;
  *pooled.mutable_pooled() = std::move(measure);
  return pooled;
}

v1::Measure Marginal(v1::Measure measure,
                     const std::vector<int64_t>& coordinates) {
  v1::Measure result;
  v1::Marginal& marginal = *result.mutable_marginal();
  *marginal.mutable_measure() = std::move(measure);
  marginal.mutable_coordinates()->Add(coordinates.begin(), coordinates.end());
  return result;
}

v1::Measure Contrast(v1::Measure measure, const Numbers& weights) {
  v1::Measure result;
  *result.mutable_contrast()->mutable_measure() = std::move(measure);
  Fill(result.mutable_contrast()->mutable_weights(), weights);
  return result;
}

v1::Measure Derived(
    v1::Measure measure,
    const std::vector<std::pair<std::string, std::string>>& quantities) {
  v1::Measure result;
  v1::Derived& derived = *result.mutable_derived();
  *derived.mutable_measure() = std::move(measure);
  for (const auto& [name, formula] : quantities) {
    v1::Derived::Quantity& quantity = *derived.add_quantities();
    quantity.set_name(name);
    quantity.set_formula(formula);
  }
  return result;
}

v1::Measure LogDensity(int64_t dimension, v1::Measure start,
                       const Numbers& lower, const Numbers& upper,
                       uint32_t model) {
  v1::Measure measure;
  v1::LogDensity& law = *measure.mutable_log_density();
  law.set_model(model);
  law.set_dimension(dimension);
  Fill(law.mutable_lower(), lower);
  Fill(law.mutable_upper(), upper);
  if (start.kind_case() != v1::Measure::KIND_NOT_SET)
    *law.mutable_start() = std::move(start);
  return measure;
}

v1::Measure Posterior(v1::Measure prior, std::vector<v1::Factor> factors) {
  v1::Measure measure;
  v1::Posterior& posterior = *measure.mutable_posterior();
  *posterior.mutable_prior() = std::move(prior);
  for (v1::Factor& factor : factors)
    *posterior.add_factors() = std::move(factor);
  return measure;
}

v1::Factor GaussianRegression(v1::Matrix design, const Numbers& response,
                              double noise_scale) {
  v1::Factor factor =
      Regression(v1::Regression::FAMILY_GAUSSIAN, std::move(design), response);
  factor.mutable_regression()->set_noise_scale(noise_scale);
  return factor;
}

v1::Factor LogisticRegression(v1::Matrix design, const Numbers& response) {
  return Regression(v1::Regression::FAMILY_LOGISTIC, std::move(design),
                    response);
}

v1::Factor PoissonRegression(v1::Matrix design, const Numbers& response) {
  return Regression(v1::Regression::FAMILY_POISSON, std::move(design),
                    response);
}

v1::Factor Formula(const std::string& log_likelihood,
                   const std::vector<std::string>& parameters,
                   const std::vector<std::string>& columns, v1::Matrix data) {
  v1::Factor factor;
  v1::Formula& formula = *factor.mutable_formula();
  formula.set_log_likelihood(log_likelihood);
  formula.mutable_parameters()->Add(parameters.begin(), parameters.end());
  formula.mutable_columns()->Add(columns.begin(), columns.end());
  *formula.mutable_data() = std::move(data);
  return factor;
}

v1::Factor PowerLog(const Numbers& center, double power, double log_power) {
  v1::Factor factor;
  Fill(factor.mutable_power_log()->mutable_center(), center);
  factor.mutable_power_log()->set_power(power);
  factor.mutable_power_log()->set_log_power(log_power);
  return factor;
}

v1::Factor HalfSpace(const Numbers& normal, double offset, double temperature) {
  v1::Factor factor;
  v1::Constraint& constraint = *factor.mutable_constraint();
  Fill(constraint.mutable_half_space()->mutable_normal(), normal);
  constraint.mutable_half_space()->set_offset(offset);
  constraint.set_temperature(temperature);
  return factor;
}

v1::Factor Inequality(const std::string& expression,
                      const std::vector<std::string>& parameters,
                      double temperature) {
  v1::Factor factor;
  v1::Constraint& constraint = *factor.mutable_constraint();
  constraint.mutable_inequality()->set_expression(expression);
  constraint.mutable_inequality()->mutable_parameters()->Add(parameters.begin(),
                                                             parameters.end());
  constraint.set_temperature(temperature);
  return factor;
}

v1::Loss FormulaLoss(const std::string& formula,
                     const std::vector<std::string>& parameters, double scale) {
  v1::Loss loss;
  loss.mutable_formula()->set_text(formula);
  loss.mutable_formula()->mutable_parameters()->Add(parameters.begin(),
                                                    parameters.end());
  loss.set_scale(scale);
  return loss;
}

v1::Loss ModelLoss(int64_t dimension, double scale, uint32_t model) {
  v1::Loss loss;
  loss.mutable_log_density()->set_model(model);
  loss.mutable_log_density()->set_dimension(dimension);
  loss.set_scale(scale);
  return loss;
}

void AddVariable(v1::Measure& measure, const std::string& name,
                 const std::vector<int64_t>& shape) {
  v1::Variable& variable = *measure.add_variables();
  variable.set_name(name);
  variable.mutable_shape()->Add(shape.begin(), shape.end());
}

v1::Measure WithDimension(v1::Measure measure, int64_t dimension) {
  measure.set_dimension(dimension);
  return measure;
}

v1::Balls BallsAt(const Numbers& center, const Numbers& radii) {
  v1::Balls balls;
  Fill(balls.mutable_center(), center);
  Fill(balls.mutable_radii(), radii);
  return balls;
}

std::vector<double> GeometricRadii(double first, double last, int count) {
  std::vector<double> radii(std::max(count, 0), first);
  if (count < 2) return radii;
  // In logarithms, because last / first can overflow, and in base 10, so that
  // round radii come out round.
  const double start = std::log10(first);
  const double span = std::log10(last) - start;
  for (int i = 1; i + 1 < count; ++i) {
    radii[i] = std::pow(10, start + span * i / (count - 1));
  }
  radii.back() = last;
  return radii;
}

}  // namespace localmass
