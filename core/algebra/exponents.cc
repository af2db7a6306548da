#include "core/algebra/exponents.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/algebra/deduction.h"
#include "core/algebra/minimum.h"
#include "core/algebra/outline.h"
#include "core/algebra/sum_of_products.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace algebra {
namespace {

constexpr size_t kMostSentences = 12;

bool IsZeroEverywhere(const SumOfProducts& sum) {
  return std::all_of(
      sum.products.begin(), sum.products.end(), [&](const Monomial& product) {
        return std::any_of(product.begin(), product.end(), [&](const auto& it) {
          return sum.factors[it.first].empty();
        });
      });
}

// 1 or -1 if it is proved to keep that sign near the origin, and otherwise 0.
int SteadySignOf(const Polynomial& f, const Setting& setting) {
  for (const int side : {1, -1}) {
    const Deduction deduction = setting.Attempt(0.2, [&] {
      return OfMinimum(Scaled(f, side, setting.allowance), setting);
    });
    if (deduction.finding == Finding::kProved) return side;
  }
  return 0;
}

Deduction OfRise(const Outline& outline, const Setting& setting) {
  Allowance& allowance = setting.allowance;
  const SumOfProducts& sum = outline.sum;
  if (!allowance.ok()) return {};
  if (IsZeroEverywhere(sum)) return {.finding = Finding::kConstant};
  if (sum.products.size() == 1 && DegreeOf(sum.products[0]) == 1) {
    return OfMinimum(Scaled(sum.factors[0], outline.sign, allowance), setting);
  }
  // It has the sign of this, except where it is 0.
  Polynomial odd = Term(outline.sign);
  for (const auto& [i, power] : OddPart(sum.products[0])) {
    const int sign = SteadySignOf(sum.factors[i], setting);
    odd = Times(odd, sign == 0 ? sum.factors[i] : Term(sign), allowance);
  }
  if (odd == Term(-1)) {
    return Found(
        Finding::kNotMinimum,
        absl::StrCat("The point is a maximum of the loss, as a function of ",
                     setting.Name(VariablesOf(sum.factors)), "."));
  }
  const Finding sign =
      IsConstant(odd)
          ? Finding::kProved
          : setting.Attempt(0.5, [&] { return OfMinimum(odd, setting); })
                .finding;
  if (sign == Finding::kNotMinimum) {
    return Found(
        Finding::kNotMinimum,
        absl::StrCat("A factor of odd power, in ",
                     setting.Name(VariablesOf(odd)),
                     ", takes the loss below its value at the point."));
  }
  Deduction size = OfSumOfProducts(sum, Extent::kNearOrigin, setting);
  if (sign == Finding::kProved) return size;
  if (size.finding == Finding::kProved) size.finding = Finding::kUpperBound;
  return After(
      "The factors that have odd powers could not be proved to keep one sign "
      "near the point.",
      std::move(size));
}

Deduction OfDistance(absl::Span<const Program> quantities,
                     absl::Span<const double> center, NumberReader& reader,
                     const Setting& setting) {
  SumOfProducts all;
  for (size_t i = 0; i < quantities.size(); ++i) {
    SumOfProducts own =
        OutlineEverywhere(quantities[i], center[i], reader, setting.allowance)
            .sum;
    for (Monomial& product : own.products) {
      for (auto& factor : product) {
        factor.first += static_cast<int>(all.factors.size());
      }
      all.products.push_back(std::move(product));
    }
    for (Polynomial& f : own.factors) all.factors.push_back(std::move(f));
  }
  if (!setting.allowance.ok()) return {};
  Deduction deduction =
      OfSumOfProducts(all, Extent::kAllZeros, setting.Raised(2));
  if (deduction.finding != Finding::kProved &&
      deduction.finding != Finding::kUpperBound) {
    return deduction;
  }
  return After(
      "A proof must cover every real zero of the squared distance from the "
      "center.",
      std::move(deduction));
}

std::string ConclusionOf(const Deduction& it) {
  switch (it.finding) {
    case Finding::kProved:
      return absl::StrCat("So the coefficient is ", it.coefficient.str(),
                          ", with multiplicity ", it.multiplicity, ".");
    case Finding::kUpperBound:
      return absl::StrCat(
          "So ", it.coefficient.str(),
          " is an upper bound on the coefficient, which may be smaller.");
    case Finding::kConstant:
      return "The polynomial is constant.";
    case Finding::kNotMinimum:
      return "So the point is not a minimum.";
    case Finding::kNoZeros:
      return "So the quantities stay away from the center.";
    case Finding::kUnknown:
      break;
  }
  return "So no exact exponents are known.";
}

// Checks the input, applies a rule within the limits, and words its result.
absl::StatusOr<ExactExponents> Deduce(
    absl::Span<const Program> programs, absl::Span<const double> numbers,
    Work& work,
    absl::FunctionRef<Deduction(NumberReader&, const Setting&)> rule) {
  for (const Program& program : programs) {
    if (const auto why = WhyNoPolynomial(program)) {
      return ExactExponents{.derivation = {*why}};
    }
  }
  if (!std::all_of(numbers.begin(), numbers.end(),
                   [](double x) { return std::isfinite(x); })) {
    return ExactExponents{.derivation = {"The point is not finite."}};
  }
  Allowance allowance(work);
  NumberReader reader;
  Setting setting{allowance};
  if (!programs.empty()) setting.names = programs[0].parameters;
  Deduction deduction =
      setting.Attempt(1, [&] { return rule(reader, setting); });
  LOCALMASS_RETURN_IF_ERROR(allowance.Settle());
  if (reader.met_rounded_number() && allowance.nearly_cancelled) {
    deduction = Found(Finding::kUnknown,
                      "Some terms cancel to within rounding error, and a "
                      "number in the input is not a simple fraction, so it is "
                      "not known whether they cancel exactly.");
  } else if (allowance.cancelled && !reader.Describe().empty()) {
    deduction = After(reader.Describe(), std::move(deduction));
  }
  std::vector<std::string>& steps = deduction.steps;
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  if (steps.size() > kMostSentences) {
    // The last steps say why a finding is no stronger.
    const auto first = steps.begin() + kMostSentences / 2;
    const auto last = steps.end() - kMostSentences / 2 + 1;
    *first = absl::StrCat("The next ", last - first, " steps are not shown.");
    steps.erase(first + 1, last);
  }
  const bool proved = deduction.finding == Finding::kProved;
  steps.push_back(ConclusionOf(deduction));
  return ExactExponents{.finding = deduction.finding,
                        .coefficient = ToDouble(deduction.coefficient),
                        .multiplicity = proved ? deduction.multiplicity : 1,
                        .derivation = std::move(steps)};
}

}  // namespace
}  // namespace algebra

absl::StatusOr<ExactExponents> ExponentsOfLoss(const Program& loss,
                                               absl::Span<const double> point,
                                               Work& work) {
  return algebra::Deduce(
      {&loss, 1}, point, work,
      [&](algebra::NumberReader& reader, const algebra::Setting& setting) {
        algebra::Deduction deduction = algebra::OfRise(
            algebra::OutlineNear(loss, point, reader, setting.allowance),
            setting);
        if (std::all_of(point.begin(), point.end(),
                        [](double x) { return x == 0; })) {
          return deduction;
        }
        return After(
            "The parameters are shifted so that the point is the origin.",
            std::move(deduction));
      });
}

absl::StatusOr<ExactExponents> ExponentsAtAllZeros(
    absl::Span<const Program> quantities, absl::Span<const double> center,
    Work& work) {
  return algebra::Deduce(
      quantities, center, work,
      [&](algebra::NumberReader& reader, const algebra::Setting& setting) {
        return algebra::OfDistance(quantities, center, reader, setting);
      });
}

}  // namespace localmass::core
