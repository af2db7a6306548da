#include "client/report/bayes_factor.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/report/ball_text.h"
#include "client/report/number_text.h"
#include "client/report/report.h"

namespace localmass::report {
namespace {

using FactorsResponse = v1::ComputeBayesFactorsResponse;

constexpr int kFactorDigits = 3;
// The null is what the user typed, and must not be rounded to another.
constexpr int kNullDigits = 12;

// In the order in which a conclusion counts them.
enum class Leaning { kAgainstNull, kForNull, kWeak, kUndetermined };

struct Grade {
  Leaning leaning;
  const char* strength = "";
};

Grade GradeOf(const v1::BayesFactor& factor) {
  switch (factor.evidence()) {
    case v1::EVIDENCE_WEAK:
      return {Leaning::kWeak};
    case v1::EVIDENCE_MODERATE_FOR_NULL:
      return {Leaning::kForNull, "moderate"};
    case v1::EVIDENCE_STRONG_FOR_NULL:
      return {Leaning::kForNull, "strong"};
    case v1::EVIDENCE_VERY_STRONG_FOR_NULL:
      return {Leaning::kForNull, "very strong"};
    case v1::EVIDENCE_EXTREME_FOR_NULL:
      return {Leaning::kForNull, "extreme"};
    case v1::EVIDENCE_MODERATE_AGAINST_NULL:
      return {Leaning::kAgainstNull, "moderate"};
    case v1::EVIDENCE_STRONG_AGAINST_NULL:
      return {Leaning::kAgainstNull, "strong"};
    case v1::EVIDENCE_VERY_STRONG_AGAINST_NULL:
      return {Leaning::kAgainstNull, "very strong"};
    case v1::EVIDENCE_EXTREME_AGAINST_NULL:
      return {Leaning::kAgainstNull, "extreme"};
    default:
      return {Leaning::kUndetermined};
  }
}

const char* LeaningWords(Leaning leaning) {
  if (leaning == Leaning::kAgainstNull) return "against the null";
  if (leaning == Leaning::kForNull) return "for the null";
  return leaning == Leaning::kWeak ? "weak" : kUndetermined;
}

// A bound is rounded outwards, so that what is printed still holds.
std::string BoundText(double log_bound, bool is_lower) {
  const double decimal = log_bound / std::numbers::ln10;
  // Beyond this, the logarithm's own rounding reaches the digits shown.
  if (std::abs(decimal) > 1e6) return FromLog(log_bound, kFactorDigits);
  const double last_place = std::floor(decimal) - (kFactorDigits - 1);
  const double digits = std::pow(10, decimal - last_place);
  return FromLog(std::log(is_lower ? std::floor(digits) : std::ceil(digits)) +
                     last_place * std::numbers::ln10,
                 kFactorDigits);
}

// An interval that is open at one end is a bound at the other.
std::string LowerText(double log_lower, double log_upper) {
  return std::isinf(log_upper) ? BoundText(log_lower, /*is_lower=*/true)
                               : FromLog(log_lower, kFactorDigits);
}

std::string UpperText(double log_lower, double log_upper) {
  return std::isinf(log_lower) ? BoundText(log_upper, /*is_lower=*/false)
                               : FromLog(log_upper, kFactorDigits);
}

// A bound may understate the evidence by any number of grades.
std::string StrengthOf(const v1::BayesFactor& factor) {
  const absl::string_view strength = GradeOf(factor).strength;
  const bool may_be_more =
      !factor.has_log_bayes_factor() && strength != "extreme";
  return absl::StrCat(may_be_more ? "at least " : "", strength);
}

bool IsUnknown(const v1::BayesFactor& factor) {
  return !factor.has_log_bayes_factor() && std::isinf(factor.log_lower()) &&
         std::isinf(factor.log_upper());
}

std::string IntervalCell(const v1::BayesFactor& factor) {
  if (IsUnknown(factor)) return "";
  return absl::StrCat("[", LowerText(factor.log_lower(), factor.log_upper()),
                      ", ", UpperText(factor.log_lower(), factor.log_upper()),
                      "]");
}

// "a, b, c and 4 more"
std::string FirstNames(const std::vector<std::string>& names) {
  constexpr size_t kShown = 3;
  if (names.size() <= kShown + 1) return absl::StrJoin(names, ", ");
  return absl::StrCat(
      absl::StrJoin(names.begin(), names.begin() + kShown, ", "), " and ",
      Count(static_cast<int64_t>(names.size() - kShown)), " more");
}

template <typename Predicate>
std::vector<std::string> NamesWhere(const FactorsResponse& response,
                                    Predicate holds) {
  std::vector<std::string> names;
  for (const v1::BayesFactor& factor : response.factors()) {
    if (holds(factor)) names.push_back(Name(factor));
  }
  return names;
}

std::string NullCell(const v1::BayesFactor& factor) {
  std::string center = Rounded(factor.center(), kNullDigits);
  if (factor.radius() == 0) return center;
  return absl::StrCat(center, " +/- ", Rounded(factor.radius(), kNullDigits));
}

// "mu is within 0.1 of 0"
std::string NullClause(const v1::BayesFactor& factor) {
  const bool has_name = !factor.name().empty() || !factor.label().empty();
  return absl::StrCat(
      has_name ? "" : "coordinate ", Name(factor), " is ",
      factor.radius() == 0
          ? ""
          : "within " + Rounded(factor.radius(), kNullDigits) + " of ",
      Rounded(factor.center(), kNullDigits));
}

// "12.3 (interval 9.1 to 16)" or "at least 450", of BF10 or of its reciprocal.
std::string SizeInWords(const v1::BayesFactor& factor, bool reciprocal) {
  const double lower = reciprocal ? -factor.log_upper() : factor.log_lower();
  const double upper = reciprocal ? -factor.log_lower() : factor.log_upper();
  const std::string least = LowerText(lower, upper);
  const std::string most = UpperText(lower, upper);
  if (factor.has_log_bayes_factor()) {
    const std::string value = FromLog(
        (reciprocal ? -1 : 1) * factor.log_bayes_factor(), kFactorDigits);
    return least == most
               ? value
               : absl::StrCat(value, " (interval ", least, " to ", most, ")");
  }
  if (std::isinf(upper)) return "at least " + least;
  if (std::isinf(lower)) return "at most " + most;
  return absl::StrCat("between ", least, " and ", most);
}

std::string OfOneFactor(const v1::BayesFactor& factor) {
  const std::string null = "the null that " + NullClause(factor);
  if (IsUnknown(factor))
    return absl::StrCat("The Bayes factor for ", null, " is undetermined.");
  const Grade grade = GradeOf(factor);
  if (grade.leaning == Leaning::kUndetermined) {
    return absl::StrCat("The evidence on ", null, " is undetermined: BF10 is ",
                        SizeInWords(factor, false),
                        ", which is too imprecise for a grade.");
  }
  if (grade.leaning == Leaning::kWeak) {
    return absl::StrCat("The evidence on ", null, " is weak: BF10 is ",
                        SizeInWords(factor, false), ".");
  }
  const bool for_null = grade.leaning == Leaning::kForNull;
  const std::string evidence =
      absl::StrCat("There is ", StrengthOf(factor), " evidence ",
                   for_null ? "for " : "against ", null, ": ");
  if (std::isinf(for_null ? factor.log_upper() : factor.log_lower())) {
    return absl::StrCat(evidence, "the posterior rules out the ",
                        for_null ? "alternative." : "null.");
  }
  return absl::StrCat(evidence, "the data favour the ",
                      for_null ? "null" : "alternative", " by a factor of ",
                      SizeInWords(factor, for_null), ".");
}

// The log factor that is shown, in whichever direction. Negative where the
// interval holds 1.
double ShownStrength(const v1::BayesFactor& factor) {
  return std::max(factor.log_lower(), -factor.log_upper());
}

std::string OfSeveralFactors(const FactorsResponse& response) {
  std::vector<std::string> sentences;
  for (const Leaning leaning : {Leaning::kAgainstNull, Leaning::kForNull,
                                Leaning::kWeak, Leaning::kUndetermined}) {
    const std::vector<std::string> names =
        NamesWhere(response, [leaning](const v1::BayesFactor& factor) {
          return GradeOf(factor).leaning == leaning;
        });
    if (names.empty()) continue;
    const char* verb = "is undetermined";
    if (leaning == Leaning::kAgainstNull) verb = "is against the null";
    if (leaning == Leaning::kForNull) verb = "supports the null";
    if (leaning == Leaning::kWeak) verb = "is weak";
    if (std::ssize(names) == response.factors_size()) {
      sentences.push_back(
          absl::StrCat("The evidence ", verb, " for each of the ",
                       Count(response.factors_size()), " parameters."));
      break;
    }
    sentences.push_back(absl::StrCat(
        sentences.empty() ? "The evidence " : "It ", verb, " for ",
        Count(std::ssize(names)),
        sentences.empty() ? absl::StrCat(" of ", Count(response.factors_size()),
                                         " parameters")
                          : "",
        " (", FirstNames(names), ")."));
  }
  const v1::BayesFactor& strongest = *absl::c_max_element(
      response.factors(),
      [](auto& a, auto& b) { return ShownStrength(a) < ShownStrength(b); });
  if (GradeOf(strongest).leaning < Leaning::kWeak)
    sentences.push_back(OfOneFactor(strongest));
  return absl::StrJoin(sentences, " ");
}

// Draws of the posterior that miss the null bound BF10 from below, and draws of
// the prior from above.
std::string OfBounds(const FactorsResponse& response, bool of_posterior) {
  const std::vector<std::string> names =
      NamesWhere(response, [of_posterior](const v1::BayesFactor& factor) {
        return !factor.has_log_bayes_factor() && factor.assumes_one_mode() &&
               !IsUnknown(factor) &&
               std::isinf(of_posterior ? factor.log_upper()
                                       : factor.log_lower());
      });
  if (names.empty()) return "";
  return absl::StrCat(
      response.factors_size() == 1 ? " The"
                                   : " For " + FirstNames(names) + ", the",
      of_posterior ? " posterior's" : " prior's",
      " draws give only a bound, which assumes one mode. ",
      of_posterior
          ? "The model gives the number: in place of the draws, pass its Stan "
            "program or the posterior that fit saves."
          : "For the number, pass the prior itself in place of its draws.");
}

const char* OpeningDoubt(const FactorsResponse& response) {
  if (Warns(response.warnings(), "PRIOR_DIFFERS")) {
    return "The posterior does not seem to come from this prior, so do not "
           "rely on what follows. ";
  }
  if (Warns(response.warnings(), "APPROXIMATE_DRAWS")) {
    return "The draws seem to come from an approximation, so what follows may "
           "be far from true of the model. ";
  }
  return "";
}

}  // namespace

std::string Name(const v1::BayesFactor& factor) {
  if (!factor.label().empty()) return factor.label();
  if (!factor.name().empty()) return factor.name();
  return absl::StrCat("[", factor.coordinate(), "]");
}

std::string FactorCell(const v1::BayesFactor& factor) {
  if (factor.has_log_bayes_factor())
    return FromLog(factor.log_bayes_factor(), kFactorDigits);
  if (std::isfinite(factor.log_lower()) == std::isfinite(factor.log_upper()))
    return kUndetermined;
  return std::isfinite(factor.log_lower())
             ? "> " + BoundText(factor.log_lower(), /*is_lower=*/true)
             : "< " + BoundText(factor.log_upper(), /*is_lower=*/false);
}

std::string EvidenceCell(const v1::BayesFactor& factor) {
  const Grade grade = GradeOf(factor);
  if (grade.leaning >= Leaning::kWeak) return LeaningWords(grade.leaning);
  return absl::StrCat(StrengthOf(factor), " ", LeaningWords(grade.leaning));
}

std::vector<Row> Rows(const FactorsResponse& response) {
  std::vector<Row> rows = {
      {"parameter", "null", "BF10", "interval", "evidence"}};
  for (const v1::BayesFactor& factor : response.factors()) {
    rows.push_back({Name(factor), NullCell(factor), FactorCell(factor),
                    IntervalCell(factor), EvidenceCell(factor)});
  }
  return rows;
}

std::vector<std::string> Notes(const FactorsResponse& response) {
  std::vector<std::string> notes = {
      "BF10 above 1 favours the alternative, and below 1 the null.",
      ("The interval shows the error of the computation; from draws, it is a "
       "95% interval. "
       "Its end nearer to 1 sets the grade.")};
  // A second line names the model's own prior.
  const std::string method = "Method: " + response.method();
  for (const absl::string_view line : absl::StrSplit(method, '\n'))
    notes.emplace_back(line);

  // Many parameters may have one reason, and each may have its own.
  constexpr size_t kMostReasons = 10;
  std::vector<absl::string_view> reasons;
  std::map<absl::string_view, std::vector<std::string>> names;
  for (const v1::BayesFactor& factor : response.factors()) {
    if (factor.reason().empty()) continue;
    if (!names.contains(factor.reason())) reasons.push_back(factor.reason());
    names[factor.reason()].push_back(Name(factor));
  }
  for (size_t i = 0; i < std::min(reasons.size(), kMostReasons); ++i) {
    notes.push_back(absl::StrCat(FirstNames(names[reasons[i]]), ": ",
                                 Sentence(std::string(reasons[i]))));
  }
  if (reasons.size() > kMostReasons)
    notes.emplace_back("JSON and CSV give the reasons for the other rows.");

  const std::vector<std::string> assuming =
      NamesWhere(response, [](const v1::BayesFactor& factor) {
        return factor.has_log_bayes_factor() && factor.assumes_one_mode();
      });
  if (!assuming.empty()) {
    notes.push_back(absl::StrCat("The interval assumes one mode for ",
                                 FirstNames(assuming), "."));
  }
  for (const bool of_prior : {true, false}) {
    const auto& only =
        of_prior ? response.prior_only() : response.posterior_only();
    if (only.empty()) continue;
    notes.push_back(
        absl::StrCat("Only in the ", of_prior ? "prior" : "posterior",
                     ", and so not tested: ", absl::StrJoin(only, ", ")));
  }
  return notes;
}

std::string Conclusion(const FactorsResponse& response) {
  if (response.factors().empty()) return "No parameter was tested.";
  return absl::StrCat(OpeningDoubt(response),
                      response.factors_size() == 1
                          ? OfOneFactor(response.factors(0))
                          : OfSeveralFactors(response),
                      OfBounds(response, /*of_posterior=*/true),
                      OfBounds(response, /*of_posterior=*/false));
}

std::string Csv(const FactorsResponse& response) {
  std::vector<Row> rows = {{"coordinate", "name", "label", "center", "radius",
                            "bayes_factor", "log_bayes_factor", "log_lower",
                            "log_upper", "evidence", "assumes_one_mode",
                            "reason"}};
  for (const v1::BayesFactor& factor : response.factors()) {
    const bool known = factor.has_log_bayes_factor();
    rows.push_back(
        {absl::StrCat(factor.coordinate()), CsvText(factor.name()),
         CsvText(factor.label().empty() ? factor.name() : factor.label()),
         Exact(factor.center()), Exact(factor.radius()),
         ExactIf(known, std::exp(factor.log_bayes_factor())),
         ExactIf(known, factor.log_bayes_factor()), Exact(factor.log_lower()),
         Exact(factor.log_upper()),
         EnumWord(v1::Evidence_Name(factor.evidence())),
         factor.assumes_one_mode() ? "true" : "false",
         CsvText(factor.reason())});
  }
  return CommaSeparated(rows);
}

}  // namespace localmass::report
