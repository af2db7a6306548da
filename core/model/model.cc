// The analysis of a model: checks the request, and runs its stages in order.
#include "localmass/core/model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/exec/field_error.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"
#include "core/model/asymptotics.h"
#include "core/model/averages.h"
#include "core/model/ladder.h"
#include "core/model/laplace.h"
#include "core/model/marginals.h"
#include "core/model/plug_in.h"
#include "core/model/power_tails.h"
#include "core/model/regularity.h"
#include "core/model/second_opinion.h"
#include "core/model/unbounded_likelihood.h"
#include "core/model/user_analysis.h"
#include "core/posterior/components.h"
#include "core/posterior/normalisation.h"
#include "core/posterior/properness.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

constexpr size_t kMostStarts = 48;
constexpr size_t kLongestName = 256;

absl::StatusOr<size_t> FindData(const std::vector<Factor>& factors) {
  const auto count = std::ranges::count_if(factors, HasData);
  if (count == 1)
    return std::ranges::find_if(factors, HasData) - factors.begin();
  return FieldError(
      "factors", " has ", count,
      " with data; it must have exactly one, a regression or a formula with "
      "columns, unless laplace_only is set");
}

std::vector<std::string> NamesInFormulas(const std::vector<Factor>& factors) {
  for (const Factor& factor : factors) {
    if (const auto* it = std::get_if<Formula>(&factor)) return it->parameters;
  }
  return {};
}

absl::StatusOr<Names> NamesOf(std::vector<std::string> given,
                              size_t dimension) {
  if (given.empty()) {
    for (size_t j = 0; j < dimension; ++j) given.push_back(ElementName("w", j));
  }
  if (given.size() != dimension) {
    return FieldError(
        "parameters", " has ", given.size(),
        " names; it must have none, or one for each of the model's ",
        dimension);
  }
  for (size_t j = 0; j < dimension; ++j) {
    if (given[j].size() > kLongestName) given[j] = ElementName("w", j);
  }
  return Names{std::move(given)};
}

// The modes that were found when the posterior was normalised or fitted.
std::vector<Values> StartsOf(const PosteriorForm& form) {
  std::vector<std::pair<double, Values>> ranked;
  if (form.line) {
    Landmarks landmarks;
    form.line->AddLandmarks(landmarks);
    for (const auto& [place, width, kind] : landmarks) {
      for (const double step : {-0.01 * width, 0.01 * width}) {
        const double log = form.line->LogDensity({place, step});
        if (std::isfinite(log)) ranked.push_back({log, {place.high + step}});
      }
    }
  } else {
    for (const FittedSampler& sampler : form.samplers) {
      // The MAP is a mode of the part that has a density, however light.
      const double rank = sampler.density.component().HasDensity()
                              ? kInfinity
                              : sampler.log_mass;
      for (const ModeExtent& mode : sampler.modes)
        ranked.emplace_back(rank, mode.point);
    }
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto& it) { return it.first; });
  ranked.resize(std::min(ranked.size(), kMostStarts));
  std::vector<Values> starts(ranked.size());
  std::ranges::transform(ranked, starts.begin(),
                         [](const auto& it) { return it.second; });
  return starts;
}

class Analyst {
 public:
  Analyst(PosteriorDefinition definition, std::vector<Component> components,
          Names names, Work& work)
      : definition_(std::move(definition)),
        components_(std::move(components)),
        names_(std::move(names)),
        work_(work) {}

  absl::StatusOr<ModelAnalysis> LaplaceOnly() && {
    if (!HasOneMode(definition_)) {
      std::vector<Component> dense = components_;
      std::erase_if(dense, std::not_fn(&Component::HasDensity));
      LOCALMASS_RETURN_IF_ERROR(definition_.prior.dimension() == 1
                                    ? Normalise()
                                    : FitSamplers(std::move(dense)));
    }
    LOCALMASS_RETURN_IF_ERROR(FindLaplace());
    return std::move(result_);
  }

  // `of_prior` says why the prior has no components, if it has none.
  absl::StatusOr<ModelAnalysis> InFull(const Observations& training,
                                       const Observations* held_out,
                                       std::optional<bool> temper,
                                       const absl::Status& of_prior) && {
    training_ = &training;
    held_out_ = held_out;
    result_.observations = static_cast<int64_t>(training.rows());
    if (held_out)
      result_.held_out_observations = static_cast<int64_t>(held_out->rows());
    absl::Status normalised = of_prior.ok() ? Normalise() : of_prior;
    if (normalised.ok()) {
      LOCALMASS_RETURN_IF_ERROR(FollowForm(temper));
    } else if (temper == false ||
               (of_prior.ok() && !IsFaultOfMethod(normalised))) {
      return normalised;
    } else {
      LOCALMASS_ASSIGN_OR_RETURN(
          SecondOpinion only, TemperInPlaceOf(normalised, definition_, Plan(),
                                              temper == true, work_));
      result_.method = "no search for modes";
      Take(std::move(only));
    }
    LOCALMASS_RETURN_IF_ERROR(DropMomentsOfPowerTails());
    ReportIntegrals();
    LOCALMASS_RETURN_IF_ERROR(AddPlugInLosses());
    return std::move(result_);
  }

 private:
  // A refusal of the model itself names the field that is at fault.
  static bool IsFaultOfMethod(const absl::Status& status) {
    return absl::IsUnimplemented(status) ||
           (absl::IsInvalidArgument(status) && FieldOf(status).empty());
  }

  bool IsOneGaussian() const {
    return form_.closed_form && IsGaussian(*form_.closed_form);
  }

  absl::Status Normalise() {
    LOCALMASS_ASSIGN_OR_RETURN(form_, FindForm(definition_, work_));
    return absl::OkStatus();
  }

  absl::Status FitSamplers(std::vector<Component> components) {
    LOCALMASS_ASSIGN_OR_RETURN(
        form_.samplers,
        FitPosterior(std::move(components), definition_, work_));
    return absl::OkStatus();
  }

  absl::Status FindLaplace() {
    result_.method = HasOneMode(definition_)
                         ? "Newton's method"
                         : "Newton's method from each mode that a search found";
    LOCALMASS_ASSIGN_OR_RETURN(map_, FindMap(definition_, components_,
                                             StartsOf(form_), names_, work_));
    if (!map_) return absl::OkStatus();
    result_.maximum_a_posteriori = {map_->point};
    if (map_->kind == Mode::kRegular) result_.laplace = LaplaceAt(*map_);
    return absl::OkStatus();
  }

  absl::Status JudgeRegularity() {
    // The factors without data either bound the space or belong to the prior.
    const Likelihood& all = *definition_.likelihood;
    Likelihood space{.dimension = all.dimension};
    Likelihood rest{.dimension = all.dimension, .power_logs = all.power_logs};
    for (const Wall& wall : all.walls) {
      (wall.IsHard() ? space : rest).walls.push_back(wall);
    }
    for (const auto& formula : all.formulas) {
      if (formula.name != training_->name()) rest.formulas.push_back(formula);
    }
    LOCALMASS_ASSIGN_OR_RETURN(
        const Optimum optimum,
        MaximiseLikelihood(*training_,
                           std::make_shared<const Likelihood>(space),
                           StartsOf(form_), names_, work_));
    if (optimum.mode && training_->regression() == nullptr) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const bool is_unbounded,
          WarnIfUnbounded(*training_, std::make_shared<const Likelihood>(space),
                          components_, optimum.mode->point, names_, work_));
      if (is_unbounded) {
        result_.regular = false;
        return absl::OkStatus();
      }
    }
    result_.regular = optimum.regular;
    if (optimum.mode) result_.maximum_likelihood = {optimum.mode->point};
    if (result_.regular != true) return absl::OkStatus();
    if (training_->regression() == nullptr &&
        work_.HasWarned("MODES_MAY_BE_MISSING")) {
      work_.Warn(
          "REGULARITY_UNDETERMINED",
          "The search may have missed a mode that fits the data as well as the "
          "estimate does.");
      result_.regular.reset();
      return absl::OkStatus();
    }

    std::vector<Component> prior = components_;
    const auto block = std::make_shared<const Likelihood>(std::move(rest));
    for (Component& component : prior)
      component.likelihoods.push_back({0, block});
    LOCALMASS_ASSIGN_OR_RETURN(const PriorAtOptimum there,
                               JudgePrior(prior, *optimum.mode, names_, work_));
    result_.regular = there.regular;
    if (result_.regular != true) return absl::OkStatus();
    LOCALMASS_ASSIGN_OR_RETURN(
        result_.asymptotics,
        Expand(*training_, *optimum.mode, there.log_density, work_));
    return absl::OkStatus();
  }

  absl::Status FollowForm(std::optional<bool> temper) {
    if (form_.samplers.empty() && !IsOneGaussian()) {
      LOCALMASS_RETURN_IF_ERROR(FitSamplers(components_));
    }
    LOCALMASS_RETURN_IF_ERROR(FindLaplace());
    LOCALMASS_RETURN_IF_ERROR(JudgeRegularity());
    TakeFreeEnergyOfForm();
    LOCALMASS_RETURN_IF_ERROR(Average());
    if (temper == false) return absl::OkStatus();
    // It comes last, and so takes only the work that is left over.
    LOCALMASS_ASSIGN_OR_RETURN(
        SecondOpinion opinion,
        TemperIfOfUse(definition_,
                      {form_, integrals_.free_energy, result_.regular}, Plan(),
                      temper == true, work_));
    Take(std::move(opinion));
    return absl::OkStatus();
  }

  void TakeFreeEnergyOfForm() {
    const bool by_quadrature = form_.line && !form_.closed_form;
    const double value = -form_.log_normaliser.value;
    const double error =
        by_quadrature
            ? kEpsilon * (form_.line->RoundingGain() + 16 * std::abs(value))
            : form_.log_normaliser.error;
    integrals_.free_energy = {value, value - error, value + error};
    integrals_.method = form_.closed_form ? "in closed form"
                        : by_quadrature   ? "by quadrature"
                                          : "by importance sampling";
  }

  void Take(SecondOpinion opinion) {
    result_.tempered = opinion.criteria;
    if (opinion.integrals) integrals_ = *std::move(opinion.integrals);
    if (opinion.found_more_mass && result_.regular == true &&
        training_->regression() == nullptr) {
      work_.Warn(
          "REGULARITY_UNDETERMINED",
          "Tempering found mass that the search for modes missed. A point "
          "there may fit the data as well as the estimate does.");
      result_.regular.reset();
      result_.asymptotics.reset();
    }
  }

  absl::Status DropMomentsOfPowerTails() {
    Averages& averages = integrals_.averages;
    std::vector<Component> dense = components_;
    std::erase_if(dense, std::not_fn(&Component::HasDensity));
    if (averages.mean.empty() || averages.marginals.empty() || dense.empty() ||
        HasOneMode(definition_)) {
      return absl::OkStatus();
    }
    const LogPosterior posterior(definition_.prior.dimension(),
                                 std::move(dense), {definition_.likelihood});
    LOCALMASS_ASSIGN_OR_RETURN(
        const std::vector<size_t> heavy,
        CoordinatesWithoutVariance(
            posterior, result_.laplace ? map_->point : averages.mean,
            averages.marginals, work_));
    if (heavy.empty()) return absl::OkStatus();
    work_.Warn(
        "HEAVY_TAILS",
        absl::StrCat("The posterior's density falls so slowly in ",
                     names_.List(heavy),
                     " that the variance appears infinite. The posterior "
                     "mean may not exist, and is left out; use the "
                     "median and the credible interval."));
    averages.mean.clear();
    averages.mean_error.clear();
    averages.standard_deviation.clear();
    return absl::OkStatus();
  }

  void ReportIntegrals() {
    auto& [free_energy, method, averages] = integrals_;
    result_.free_energy = free_energy;
    if (!averages.mean.empty())
      result_.posterior_mean = {std::move(averages.mean)};
    result_.posterior_mean_error = std::move(averages.mean_error);
    result_.posterior_standard_deviation =
        std::move(averages.standard_deviation);
    result_.marginals = std::move(averages.marginals);
    ConfineToPrior(definition_.prior, result_.marginals);
    result_.losses = averages.losses;
    if (result_.laplace)
      result_.laplace->hellinger_squared = averages.hellinger_squared;
    absl::StrAppend(
        &result_.method, "; the free energy ", method, "; ", averages.method,
        result_.tempered ? "; WBIC, the effective learning coefficient and the "
                           "singular fluctuation by tempering"
                         : "");
    const double value = free_energy.value;
    const double error = ErrorOf(free_energy);
    WarnIfInaccurate(error, work_);
    if (!result_.asymptotics) return;
    const double gap =
        std::abs(result_.asymptotics->free_energy.Total() - value);
    if (gap < kLargestGap + error) return;
    work_.Warn(
        "EXPANSION_INACCURATE",
        absl::StrFormat(
            "The free energy's expansion is off by %.2g. The prior or the "
            "likelihood's shape still matters with this many rows, so "
            "prefer the integrated values.",
            gap));
  }

  AveragingPlan Plan() const {
    return {*training_, held_out_,
            map_ && result_.laplace ? &map_->shape : nullptr, names_};
  }

  absl::Status Average() {
    const AveragingPlan plan = Plan();
    std::optional<Averages> averages;
    if (IsOneGaussian()) {
      LOCALMASS_ASSIGN_OR_RETURN(
          averages, AverageGaussian(*form_.closed_form, plan, work_));
      if (!averages) LOCALMASS_RETURN_IF_ERROR(FitSamplers(components_));
    }
    if (averages) {
      integrals_.averages = *std::move(averages);
      return absl::OkStatus();
    }
    LOCALMASS_ASSIGN_OR_RETURN(
        integrals_.averages,
        AverageBySampling(form_.samplers, form_.log_normaliser, plan, work_));
    return TakeMarginalsOfForm();
  }

  // They replace the sampled ones, where the form gives them and the budget
  // allows.
  absl::Status TakeMarginalsOfForm() {
    constexpr double kDensitiesOfMarginal = 2e4;
    if (!form_.line && !form_.closed_form) return absl::OkStatus();
    std::vector<MarginalSummary> marginals;
    for (int64_t j = 0; j < definition_.prior.dimension(); ++j) {
      const LineMeasure law =
          form_.line ? *form_.line : CoordinateLaw(*form_.closed_form, j);
      if (kDensitiesOfMarginal * law.Cost() > work_.left())
        return absl::OkStatus();
      LOCALMASS_ASSIGN_OR_RETURN(
          const MarginalSummary marginal,
          MarginalOfLaw(law, 2 * ErrorOf(integrals_.free_energy), work_));
      marginals.push_back(marginal);
    }
    integrals_.averages.marginals = std::move(marginals);
    absl::StrAppend(&integrals_.averages.method, "; the quantiles and P(> 0) ",
                    integrals_.method);
    return absl::OkStatus();
  }

  absl::Status AddPlugInLosses() {
    for (auto* estimate :
         {&result_.maximum_likelihood, &result_.maximum_a_posteriori,
          &result_.posterior_mean}) {
      if (!*estimate) continue;
      const Values errors = estimate == &result_.posterior_mean
                                ? result_.posterior_mean_error
                                : Values();
      LOCALMASS_ASSIGN_OR_RETURN(
          (*estimate)->losses, PlugIn(*training_, held_out_, (*estimate)->point,
                                      errors, result_.asymptotics, work_));
    }
    if (result_.asymptotics && result_.maximum_likelihood->losses) {
      // As the training loss exceeds its plug-in, so does the held-out one.
      const PlugInLosses& plug_in = *result_.maximum_likelihood->losses;
      Losses& losses = result_.asymptotics->losses;
      if (plug_in.generalization) {
        losses.generalization =
            Shifted(*plug_in.generalization,
                    losses.training.value - plug_in.training.value);
      }
    }
    return absl::OkStatus();
  }

  PosteriorDefinition definition_;
  PosteriorForm form_;                 // As much of it as has been needed.
  std::vector<Component> components_;  // Of the prior.
  Names names_;
  Work& work_;
  const Observations* training_ = nullptr;
  const Observations* held_out_ = nullptr;
  std::optional<Mode> map_;
  Integrals integrals_;
  ModelAnalysis result_;
};

absl::StatusOr<ModelAnalysis> Analyze(const Measure& prior,
                                      std::vector<Factor> factors,
                                      ModelOptions options, Work& work) {
  if (As<ModelNode>(prior) != nullptr && factors.empty()) {
    return AnalyzeUserModel(prior, options, work);
  }
  const bool in_full = !options.laplace_only;
  if (options.held_out && !in_full) {
    return FieldError("held_out",
                      " is given with laplace_only, which finds no losses");
  }
  size_t index = 0;
  Factor data;
  if (in_full) {
    LOCALMASS_ASSIGN_OR_RETURN(index, FindData(factors));
    data = factors[index];
  }
  if (options.parameters.empty()) options.parameters = NamesInFormulas(factors);
  LOCALMASS_ASSIGN_OR_RETURN(PosteriorDefinition definition,
                             DefinePosterior(prior, std::move(factors), work));
  LOCALMASS_ASSIGN_OR_RETURN(
      Names names,
      NamesOf(std::move(options.parameters), definition.prior.dimension()));
  LOCALMASS_RETURN_IF_ERROR(NormalisePosteriors(prior, work.context()));
  LOCALMASS_RETURN_IF_ERROR(CheckProperness(definition, work));
  WarnOfPosteriors(prior, work);
  // A mixture on the line is stretched to all coordinates only by now.
  if (const auto shared = SharedComponentWarning(definition.prior))
    work.Warn(shared->code, shared->message);
  const absl::StatusOr<std::vector<Component>> components =
      PriorComponents(definition, work);
  // Tempering does not need them, and so serves a prior that has too many.
  if (!in_full || !absl::IsInvalidArgument(components.status())) {
    LOCALMASS_RETURN_IF_ERROR(components.status());
  }
  Analyst analyst(std::move(definition),
                  components.value_or(std::vector<Component>()),
                  std::move(names), work);
  if (!in_full) return std::move(analyst).LaplaceOnly();

  std::optional<Observations> held_out;
  if (options.held_out) {
    LOCALMASS_RETURN_IF_ERROR(CheckSameLikelihood(data, *options.held_out));
    LOCALMASS_ASSIGN_OR_RETURN(
        held_out,
        Observations::Of(*std::move(options.held_out), "held_out", work));
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const Observations training,
      Observations::Of(std::move(data), ElementName("factors", index), work));
  return std::move(analyst).InFull(training, held_out ? &*held_out : nullptr,
                                   options.temper, components.status());
}

}  // namespace

absl::StatusOr<ModelAnalysis> AnalyzeModel(const Measure& prior,
                                           std::vector<Factor> factors,
                                           ModelOptions options,
                                           const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  Work work(context);
  absl::StatusOr<ModelAnalysis> analysis =
      Analyze(prior, std::move(factors), std::move(options), work);
  if (analysis.ok()) analysis->warnings = work.TakeWarnings();
  return analysis;
}

}  // namespace localmass::core
