// The factory of derived measures: compiles the formulas, and finds their law
// where it is exact.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/derived/affine_image.h"
#include "core/derived/derived_draws.h"
#include "core/derived/element_names.h"
#include "core/derived/forms.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/formula/program_builder.h"
#include "core/measure/gaussian_forms.h"
#include "core/measure/structure.h"
#include "core/naming/variable_check.h"
#include "core/posterior/posterior_law.h"
#include "localmass/core/derived.h"
#include "localmass/core/log_density.h"

namespace localmass::core {
namespace {

// Compiles formulas of a measure's coordinates into programs of its source's.
// The two differ where the measure is itself derived, or a model's contrast.
class QuantityCompiler {
 public:
  QuantityCompiler(const Measure& measure,
                   const std::vector<Variable>& variables)
      : names_(variables), source_(measure) {
    if (const auto* derived = As<DerivedNode>(measure)) {
      source_ = derived->source;
      inner_ = derived->quantities;
    } else if (const auto* model = As<ModelNode>(measure)) {
      source_ = MakeMeasure({.dimension = std::ssize(model->columns),
                             .kind = ModelNode{model->model, model->columns}});
      inner_ = model->quantities;
      weights_ = model->weights;
    }
  }

  const Measure& source() const { return source_; }

  absl::Status Add(const Quantity& quantity, const std::string& field) {
    if (!IsIdentifier(quantity.name) || earlier_.contains(quantity.name)) {
      return FieldError(
          field + ".name",
          " must be ASCII letters, digits and underscores, with no digit "
          "first, and differ from every other quantity's");
    }
    LOCALMASS_ASSIGN_OR_RETURN(
        const int result,
        Translate(
            field + ".formula", quantity.formula,
            [&](absl::string_view name) { return Resolve(name); }, builder_));
    earlier_[quantity.name] = result;
    results_.emplace_back(&quantity, result);
    return absl::OkStatus();
  }

  // Those of the source that some formula uses, in rising order, and at least
  // one.
  std::vector<int64_t> UsedCoordinates() const {
    std::vector<int64_t> used = coordinates_;
    std::ranges::sort(used);
    if (used.empty()) used = {0};
    return used;
  }

  // Their parameters are these coordinates, which rise and include the used
  // ones.
  std::shared_ptr<const Quantities> Finish(
      const std::vector<int64_t>& coordinates) const {
    const auto place_of = [&](int parameter) {
      return static_cast<int>(
          std::ranges::lower_bound(coordinates, coordinates_[parameter]) -
          coordinates.begin());
    };
    std::vector<std::string> parameters;
    parameters.reserve(coordinates.size());
    for (const int64_t coordinate : coordinates)
      parameters.push_back(ElementName("w", coordinate));
    for (int k = 0; k < std::ssize(spellings_); ++k) {
      if (!spellings_[k].empty()) parameters[place_of(k)] = spellings_[k];
    }
    std::vector<Quantities::Named> formulas;
    for (const auto& [quantity, result] : results_) {
      Program program{quantity->formula, parameters, builder_.Finish(result)};
      for (Instruction& it : program.instructions) {
        if (it.operation == nullptr && it.on_parameters) it.a = place_of(it.a);
      }
      formulas.push_back(
          {quantity->name, Expression(std::move(program), {.rows = 1})});
    }
    return std::make_shared<const Quantities>(std::move(formulas));
  }

 private:
  absl::StatusOr<int> Resolve(absl::string_view name) {
    if (const auto found = earlier_.find(name); found != earlier_.end())
      return found->second;
    LOCALMASS_ASSIGN_OR_RETURN(const int64_t coordinate, names_.Find(name));
    if (inner_)
      return Inline(static_cast<const Quantities&>(*inner_)
                        .formulas()[coordinate]
                        .expression.program());
    if (weights_.empty()) return Coordinate(coordinate, name);
    int sum = builder_.Constant(0, 0);
    for (int64_t k = 0; k < std::ssize(weights_); ++k) {
      const int weight = builder_.Constant(weights_[k], 0);
      sum = builder_.Apply(
          *FindOperation("+"), sum,
          builder_.Apply(*FindOperation("*"), weight, Coordinate(k, ""), 0), 0);
    }
    return sum;
  }

  int Coordinate(int64_t coordinate, absl::string_view spelling) {
    const auto [entry, is_new] = parameters_.try_emplace(
        coordinate, static_cast<int>(coordinates_.size()));
    if (is_new) {
      coordinates_.push_back(coordinate);
      spellings_.emplace_back(spelling);
    }
    return builder_.Parameter(entry->second);
  }

  int Inline(const Program& program) {
    const auto [entry, is_new] = inlined_.try_emplace(&program);
    if (is_new)
      entry->second = builder_.Include(
          program, [&](int k) { return Coordinate(k, program.parameters[k]); });
    return entry->second;
  }

  ElementNames names_;
  Measure source_;
  std::shared_ptr<const AbstractQuantities> inner_;
  Values weights_;
  ProgramBuilder builder_;
  std::map<absl::string_view, int> earlier_;
  std::map<const Program*, int> inlined_;
  std::vector<std::pair<const Quantity*, int>> results_;
  std::map<int64_t, int> parameters_;  // By coordinate.
  // For each parameter of the builder.
  std::vector<int64_t> coordinates_;
  std::vector<std::string> spellings_;
};

// Absent unless every quantity has one.
std::optional<std::vector<AffineForm>> AffineFormsOf(
    const Quantities& quantities) {
  std::vector<AffineForm> forms;
  for (const Quantities::Named& formula : quantities.formulas()) {
    std::optional<AffineForm> form = AffineFormOf(formula.expression.program());
    if (!form) return std::nullopt;
    forms.push_back(*std::move(form));
  }
  return forms;
}

// Empty unless the forms are distinct coordinates.
std::vector<int64_t> CoordinatesIn(const std::vector<AffineForm>& forms) {
  std::vector<int64_t> coordinates;
  for (const AffineForm& form : forms) {
    if (!form.IsCoordinate() ||
        std::ranges::count(coordinates, form.weights.begin()->first) > 0)
      return {};
    coordinates.push_back(form.weights.begin()->first);
  }
  return coordinates;
}

absl::StatusOr<Measure> LawOf(std::shared_ptr<const Quantities> quantities,
                              Measure source, Work& work) {
  const std::optional<std::vector<AffineForm>> forms =
      AffineFormsOf(*quantities);
  if (forms && !AsPosterior(source)) {
    // Where a marginal is refused, as a radial law's is, sampling still serves.
    absl::StatusOr<Measure> marginal =
        Marginal(source, CoordinatesIn(*forms), work.context());
    if (marginal.ok()) return marginal;
  }
  if (const auto* draws = As<DrawsNode>(source))
    return TransformDraws(*quantities, *draws, work);
  LOCALMASS_ASSIGN_OR_RETURN(
      source, WithDenseGaussians(source, "a derived quantity", work));
  if (forms && HasAffineImage(source)) return AffineImage(source, *forms, work);
  const int64_t dimension = std::ssize(quantities->formulas());
  const auto* model = As<ModelNode>(source);
  if (model == nullptr)
    return MakeMeasure({.dimension = dimension,
                        .kind = DerivedNode{source, std::move(quantities)}});
  // Slices follow a contrast far into small balls.
  if (forms && dimension == 1 && forms->front().offset == 0 &&
      !forms->front().weights.empty()) {
    Values weights(source.dimension());
    for (const auto& [coordinate, weight] : forms->front().weights)
      weights[coordinate] = weight;
    return Contrast(source, weights);
  }
  return MakeMeasure(
      {.dimension = dimension,
       .kind =
           ModelNode{model->model, model->columns, {}, std::move(quantities)}});
}

}  // namespace

absl::StatusOr<Measure> Derive(const Measure& measure,
                               const std::vector<Variable>& variables,
                               const std::vector<Quantity>& quantities,
                               const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  if (quantities.empty() || std::ssize(quantities) > kMostQuantities)
    return FieldError("quantities", " has ", quantities.size(),
                      " items; it must have between 1 and ", kMostQuantities);
  LOCALMASS_RETURN_IF_ERROR(
      CheckVariablesCover("measure.variables", variables, measure.dimension()));
  if (const auto* draws = As<DrawsNode>(measure); draws && draws->pooled)
    return WithField("measure", absl::UnimplementedError(
                                    "measure is pooled draws; derive the "
                                    "quantities first, and pool those"));
  const std::vector<Variable> unnamed = {{"w", {measure.dimension()}}};
  QuantityCompiler compiler(measure, variables.empty() ? unnamed : variables);
  for (size_t k = 0; k < quantities.size(); ++k)
    LOCALMASS_RETURN_IF_ERROR(
        compiler.Add(quantities[k], ElementName("quantities", k)));

  Measure source = compiler.source();
  LOCALMASS_RETURN_IF_ERROR(NormalisePosteriors(source, context));
  if (const PosteriorLaw* posterior = AsPosterior(source);
      posterior && posterior->form().closed_form)
    source = posterior->form().closed_form.value();
  std::vector<int64_t> coordinates = compiler.UsedCoordinates();
  // A posterior's marginal would be draws, which reach no small ball.
  absl::StatusOr<Measure> used = AsPosterior(source)
                                     ? absl::UnimplementedError("")
                                     : Marginal(source, coordinates, context);
  if (absl::IsUnimplemented(used.status())) {
    if (source.dimension() > kMostModelDimensions) return used;
    coordinates.resize(source.dimension());
    std::iota(coordinates.begin(), coordinates.end(), 0);
    used = source;
  }
  LOCALMASS_RETURN_IF_ERROR(used.status());
  Work work(context);
  return LawOf(compiler.Finish(coordinates), *used, work);
}

}  // namespace localmass::core
