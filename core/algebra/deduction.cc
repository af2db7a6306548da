#include "core/algebra/deduction.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace localmass::core::algebra {
namespace {

constexpr size_t kMostListed = 4;

bool HasExponents(const Deduction& it) {
  return it.finding == Finding::kProved || it.finding == Finding::kUpperBound;
}

// The steps of the first few, and of the first that is not settled.
std::vector<std::string> StepsOf(const std::vector<Deduction>& parts) {
  std::vector<std::string> steps;
  bool all_settled = true;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i < kMostListed || (all_settled && !parts[i].settled())) {
      steps.insert(steps.end(), parts[i].steps.begin(), parts[i].steps.end());
    }
    all_settled = all_settled && parts[i].settled();
  }
  return steps;
}

}  // namespace

Deduction Setting::Proved(const Rational& coefficient, int multiplicity,
                          const std::string& reason) const {
  const Rational own = coefficient / power;
  return {Finding::kProved,
          own,
          multiplicity,
          {absl::StrCat(reason, ", which gives ", own.str(),
                        multiplicity > 1
                            ? absl::StrCat(" with multiplicity ", multiplicity)
                            : "",
                        ".")}};
}

Deduction Setting::Bounded(const Rational& coefficient,
                           const std::string& reason) const {
  const Rational own = coefficient / power;
  return {Finding::kUpperBound,
          own,
          1,
          {absl::StrCat(reason, ", which gives at most ", own.str(), ".")}};
}

Deduction Setting::Attempt(double share,
                           absl::FunctionRef<Deduction()> rule) const {
  if (auto deduction = allowance.Attempt(share, rule)) {
    return *std::move(deduction);
  }
  return Found(
      Finding::kUnknown,
      absl::StrCat(
          "The exact expansion was stopped, because it exceeds the limit of ",
          allowance.limit(), "."));
}

std::string Setting::Name(const Variables& variables) const {
  std::vector<std::string> listed;
  for (const int x : variables) {
    if (listed.size() == kMostListed && variables.size() > kMostListed + 1) {
      listed.push_back(absl::StrCat(variables.size() - kMostListed, " more"));
      break;
    }
    listed.push_back(names[x]);
  }
  if (listed.size() < 2) return absl::StrJoin(listed, "");
  return absl::StrCat(absl::StrJoin(listed.begin(), listed.end() - 1, ", "),
                      " and ", listed.back());
}

std::string Setting::Spell(const Monomial& monomial) const {
  std::vector<std::string> factors;
  for (const auto& [x, own] : monomial) {
    if (factors.size() == 2 * kMostListed) {
      factors.emplace_back("...");
      break;
    }
    factors.push_back(own == 1 ? names[x] : absl::StrCat(names[x], "^", own));
  }
  return absl::StrJoin(factors, "*");
}

Deduction Found(Finding finding, std::string sentence) {
  return {.finding = finding, .steps = {std::move(sentence)}};
}

Deduction After(std::string sentence, Deduction deduction) {
  deduction.steps.insert(deduction.steps.begin(), std::move(sentence));
  return deduction;
}

Deduction Stronger(Deduction first, Deduction second) {
  if (first.settled()) return first;
  if (second.settled()) return second;
  if (HasExponents(second) &&
      (!HasExponents(first) || second.coefficient < first.coefficient)) {
    return second;
  }
  return first;
}

Deduction OfSeparateSum(const std::vector<Deduction>& parts) {
  for (const Finding decisive :
       {Finding::kNotMinimum, Finding::kNoZeros, Finding::kUnknown}) {
    for (const Deduction& part : parts) {
      if (part.finding == decisive) return part;
    }
  }
  Deduction sum{.finding = Finding::kConstant, .steps = StepsOf(parts)};
  for (const Deduction& part : parts) {
    if (!HasExponents(part)) continue;
    if (sum.finding != Finding::kUpperBound) sum.finding = part.finding;
    sum.coefficient += part.coefficient;
    sum.multiplicity += part.multiplicity - 1;
  }
  return After(
      absl::StrCat("The expression is a sum of ", parts.size(),
                   " parts that share no parameters. Its coefficient is the "
                   "sum of their coefficients, and its multiplicity is 1 plus "
                   "the sum of (multiplicity - 1) over the parts."),
      sum);
}

Deduction OfSeparateGroups(const std::vector<Polynomials>& groups,
                           Deduction (*rule)(Polynomials, const Setting&),
                           const Setting& setting) {
  std::vector<Deduction> parts;
  parts.reserve(groups.size());
  for (const Polynomials& group : groups) {
    parts.push_back(setting.Attempt(1, [&] { return rule(group, setting); }));
  }
  return OfSeparateSum(parts);
}

Deduction OfSeparateProduct(const std::vector<Deduction>& factors) {
  Deduction least{.finding = Finding::kNoZeros, .steps = StepsOf(factors)};
  for (const Deduction& factor : factors) {
    if (!HasExponents(factor)) continue;
    if (!HasExponents(least) || factor.coefficient < least.coefficient) {
      least.finding = Finding::kProved;
      least.coefficient = factor.coefficient;
      least.multiplicity = 0;
    }
    if (factor.coefficient == least.coefficient) {
      least.multiplicity += factor.multiplicity;
    }
  }
  if (!std::all_of(factors.begin(), factors.end(),
                   [](const Deduction& it) { return it.settled(); })) {
    least.finding =
        HasExponents(least) ? Finding::kUpperBound : Finding::kUnknown;
  }
  return After(
      absl::StrCat(
          "The expression is a product of ", factors.size(),
          " factors that share no parameters. Its coefficient is the smallest "
          "of their coefficients, and its multiplicity is the sum of the "
          "multiplicities of the factors that have that coefficient."),
      least);
}

Deduction WithCoordinate(int order, const std::string& reason, Deduction rest,
                         const Setting& setting) {
  const Rational own = 1 / (order * setting.power);
  if (rest.finding == Finding::kConstant) {
    rest = Found(Finding::kProved, "No other terms remain.");
  }
  if (!HasExponents(rest)) return After(reason + ".", std::move(rest));
  rest.coefficient += own;
  return After(
      absl::StrCat(reason, ", which adds ", own.str(), " to the coefficient."),
      std::move(rest));
}

}  // namespace localmass::core::algebra
