// The public call: it checks the input, pairs the parameters, and tests each.

#include "localmass/core/bayes_factor.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/bayes/cost.h"
#include "core/bayes/null_reader.h"
#include "core/bayes/own_prior.h"
#include "core/bayes/pairing.h"
#include "core/bayes/ratio.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"

namespace localmass::core {
namespace {

// Of a log Bayes factor that does not come from draws.
constexpr double kUsualToleranceOfFactor = 0.02;

absl::Status CheckNulls(const BayesFactorOptions& options, int64_t dimension) {
  LOCALMASS_RETURN_IF_ERROR(CheckPoint("center", options.center, dimension));
  LOCALMASS_RETURN_IF_ERROR(CheckPoint("radius", options.radius, dimension));
  for (size_t i = 0; i < options.radius.size(); ++i) {
    if (options.radius[i] < 0) {
      return BadValue(ElementName("radius", i), options.radius[i],
                      "be 0 for a point null, or positive");
    }
  }
  return absl::OkStatus();
}

// Tests the parameters of one call.
class NullTester {
 public:
  NullTester(NullReader prior, NullReader posterior, bool knows_own_prior,
             Work& work)
      : prior_(std::move(prior)),
        posterior_(std::move(posterior)),
        knows_own_prior_(knows_own_prior),
        work_(work) {}

  // The given prior should be one of these.
  void Expect(NullReader own_prior) {
    own_priors_.emplace_back(std::move(own_prior));
  }

  bool MustTakeTurns() const {
    return prior_.MustTakeTurns() || posterior_.MustTakeTurns() ||
           std::ranges::any_of(own_priors_, [](const OwnPrior& own) {
             return own.reader.MustTakeTurns();
           });
  }

  absl::StatusOr<BayesFactor> Test(const TestedParameter& parameter,
                                   const std::string& name,
                                   const NullHypothesis& null) {
    LOCALMASS_ASSIGN_OR_RETURN(
        const NullReading prior,
        prior_.Read(parameter.in_prior, null, nullptr, work_));
    for (OwnPrior& own : own_priors_) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const bool differs,
          PriorsDiffer(prior, own.reader, parameter.in_posterior, null, work_));
      if (differs) own.differs = true;
    }
    NullReading posterior;
    if (ObstacleInPrior(prior, null).empty()) {
      LOCALMASS_ASSIGN_OR_RETURN(
          posterior,
          posterior_.Read(parameter.in_posterior, null, &prior, work_));
    }
    LOCALMASS_ASSIGN_OR_RETURN(
        const bool supports_differ,
        SupportsDiffer(prior, posterior, posterior_.measure(),
                       parameter.in_posterior, null.center, work_));
    if (supports_differ && !knows_own_prior_) {
      work_.Warn("PRIOR_DIFFERS",
                 "The prior and the posterior have different supports, so the "
                 "ratio may be no Bayes factor. Give the prior that the model "
                 "used, with its bounds.");
      if (null.IsPoint() && posterior.is_from_draws) {
        posterior = NullReading::Unknown(
            "The draws have other bounds than the prior. Give the prior that "
            "the model used, such as half_normal for a positive parameter.");
      }
    }
    PassOnWarnings(prior, "prior", name);
    PassOnWarnings(posterior, "posterior", name);
    BayesFactor row = RatioOfReadings(prior, posterior, null);
    if (!prior.is_from_draws && !posterior.is_from_draws) CheckAccuracy(row);
    return row;
  }

  // Once every parameter has been tested.
  void Conclude(BayesFactors& answer) const {
    if (!own_priors_.empty() &&
        std::ranges::all_of(own_priors_, [](const OwnPrior& own) {
          return own.differs.load();
        })) {
      work_.Warn("PRIOR_DIFFERS",
                 "The posterior was made with another prior than the one "
                 "given, so the ratio is no Bayes factor. Leave the prior out "
                 "to use the posterior's own.");
    }
    answer.method = absl::StrCat(
        "the prior's density or odds at the null over the posterior's; the "
        "prior by ",
        prior_.Method(), ", and the posterior by ", posterior_.Method());
  }

 private:
  struct OwnPrior {
    explicit OwnPrior(NullReader own) : reader(std::move(own)) {}

    NullReader reader;
    std::atomic<bool> differs = false;
  };

  // Only one warning of each code is kept.
  void PassOnWarnings(const NullReading& reading, const char* measure,
                      const std::string& name) const {
    for (const auto& [code, message] : reading.weight.warnings) {
      work_.Warn(code, absl::StrCat("In the ", measure, " of ", name,
                                    ", and perhaps of others: ", message));
    }
  }

  void CheckAccuracy(const BayesFactor& row) const {
    if (!row.log_bayes_factor) return;
    const double tolerance =
        work_.context().relative_tolerance.value_or(kUsualToleranceOfFactor);
    // A huge logarithm keeps only so many digits.
    if ((row.log_upper - row.log_lower) / 2 >
        tolerance + 1e-9 * std::abs(*row.log_bayes_factor)) {
      work_.Warn("TOLERANCE_NOT_MET",
                 "A Bayes factor is less accurate than the tolerance asks; its "
                 "interval shows by how much.");
    }
  }

  NullReader prior_;
  NullReader posterior_;
  std::deque<OwnPrior> own_priors_;
  // If so, the priors are compared, and only the data can narrow the support.
  bool knows_own_prior_;
  Work& work_;
};

bool IsOneOf(const Measure& prior, const std::vector<Measure>& own_priors) {
  return std::ranges::any_of(own_priors, [&](const Measure& own) {
    const auto stretched = WithDimension(prior, own.dimension());
    return stretched.ok() && AreIdentical(*stretched, own);
  });
}

}  // namespace

absl::StatusOr<BayesFactors> ComputeBayesFactors(
    const std::optional<Measure>& prior, const Measure& posterior,
    const BayesFactorOptions& options, const Context& context) {
  LOCALMASS_RETURN_IF_ERROR(CheckContext(context));
  // Intervals take the two sides' sampling errors to be independent.
  Context of_prior = context;
  of_prior.seed = ~context.seed;
  const std::vector<Measure> own_priors = PriorsBehind(posterior, of_prior);
  if (!prior && own_priors.empty()) {
    return FieldError("prior",
                      " is missing; it must be given unless the posterior is "
                      "a prior times factors, as a saved fit is");
  }
  Work work(context);
  LOCALMASS_ASSIGN_OR_RETURN(Pairing pairing,
                             PairParameters(prior, posterior, options, work));
  LOCALMASS_RETURN_IF_ERROR(CheckNulls(options, pairing.dimension));
  const int64_t tests = std::ssize(pairing.parameters);

  LOCALMASS_ASSIGN_OR_RETURN(
      NullReader of_posterior,
      NullReader::Of(posterior, "posterior", context.seed, tests, work));
  const auto read_prior = [&](const Measure& measure) {
    return NullReader::Of(measure, "prior", of_prior.seed, tests, work);
  };
  LOCALMASS_ASSIGN_OR_RETURN(NullReader of_given,
                             read_prior(prior ? *prior : own_priors[0]));
  NullTester tester(std::move(of_given), std::move(of_posterior),
                    !own_priors.empty(), work);
  const bool is_in_order =
      std::ranges::all_of(pairing.parameters, [&](const TestedParameter& it) {
        return !prior || prior->dimension() == 1 ||
               it.in_prior == it.in_posterior;
      });
  if (prior && !(is_in_order && IsOneOf(*prior, own_priors))) {
    for (const Measure& own : own_priors) {
      LOCALMASS_ASSIGN_OR_RETURN(NullReader reader, read_prior(own));
      tester.Expect(std::move(reader));
    }
  }
  if (!prior) WarnOfPriorInFormula(posterior, work);

  BayesFactors answer{.factors = std::vector<BayesFactor>(tests)};
  const auto test = [&](int64_t i) -> absl::Status {
    const TestedParameter& parameter = pairing.parameters[i];
    const int64_t at = parameter.coordinate;
    BayesFactor& row = answer.factors[i];
    std::string name = pairing.matching.NameOf(at);
    LOCALMASS_ASSIGN_OR_RETURN(
        row,
        tester.Test(
            parameter, name.empty() ? absl::StrCat("coordinate ", at) : name,
            {Broadcast(options.center)[at], Broadcast(options.radius)[at]}));
    row.coordinate = at;
    row.name = std::move(name);
    row.label = pairing.matching.LabelOf(at);
    return absl::OkStatus();
  };
  if (tester.MustTakeTurns()) {
    // An integral has its own parallel loops, and a model needs this thread.
    for (int64_t i = 0; i < tests; ++i) LOCALMASS_RETURN_IF_ERROR(test(i));
  } else {
    LOCALMASS_RETURN_IF_ERROR(work.ForEach(tests, kCostOfBayesFactor, test));
  }
  tester.Conclude(answer);
  answer.method += pairing.matching.ClauseOnPositions();
  answer.posterior_only = std::move(pairing.matching.target_only);
  answer.prior_only = std::move(pairing.matching.approximation_only);
  answer.warnings = work.TakeWarnings();
  return answer;
}

}  // namespace localmass::core
