#include "core/algebra/sum_of_products.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/algebra/global_ideal.h"
#include "core/algebra/local_ideal.h"

namespace localmass::core::algebra {
namespace {

// Splits variables off the factors, merges those that differ by a constant
// multiple, and drops units and the products that others divide.
SumOfProducts Simplified(const SumOfProducts& sum, Extent extent,
                         Allowance& allowance) {
  SumOfProducts result;
  std::map<Polynomial, int> numbers;
  const auto factor_for = [&](const Polynomial& f, int power) {
    const auto [entry, is_new] =
        numbers.try_emplace(f, static_cast<int>(numbers.size()));
    if (is_new) result.factors.push_back(f);
    return Variable(entry->second, power);
  };
  const auto split = [&](const Polynomial& f) {
    Monomial parts;
    for (const auto& [x, power] : ContentOf(f)) {
      parts = Times(parts, factor_for(Term(1, Variable(x)), power), allowance);
    }
    const Polynomial rest = WithoutContent(f);
    if (extent == Extent::kNearOrigin ? OrderOf(rest) == 0 : IsConstant(rest)) {
      return parts;
    }
    return Times(
        parts, factor_for(Scaled(rest, 1 / rest.begin()->second, allowance), 1),
        allowance);
  };
  std::map<int, Monomial> splits;
  for (const Monomial& product : sum.products) {
    if (std::any_of(product.begin(), product.end(), [&](const auto& factor) {
          return sum.factors[factor.first].empty();
        })) {
      continue;
    }
    Monomial& own = result.products.emplace_back();
    for (const auto& [i, power] : product) {
      if (!allowance.Spend(20)) return {};
      if (!splits.contains(i)) splits[i] = split(sum.factors[i]);
      own = Times(own, Raised(splits[i], power, allowance), allowance);
    }
  }
  result.products = Minimal(std::move(result.products), allowance);
  return result;
}

class ProductRules {
 public:
  ProductRules(const SumOfProducts& sum, Extent extent, const Setting& setting)
      : factors_(sum.factors),
        extent_(extent),
        setting_(setting),
        allowance_(setting.allowance) {
    for (const Polynomial& f : factors_) variables_.push_back(VariablesOf(f));
  }

  Deduction Of(const std::vector<Monomial>& products, bool may_straighten) {
    if (!allowance_.ok()) return {};
    if (products.empty()) return {.finding = Finding::kConstant};
    if (products[0].empty()) {
      return Found(Finding::kNoZeros,
                   "The expression is never 0, because it adds a nonzero "
                   "constant to terms of the same sign.");
    }
    std::vector<Variables> sets;
    sets.reserve(products.size());
    for (const Monomial& product : products) sets.push_back(In(product));
    // A short sum of monomials is clearer whole, and a long one quicker in
    // parts.
    const auto monomials = AsMonomials(products);
    if (monomials &&
        (products.size() == 1 ||
         (products.size() <= kMostMonomialsSpelt &&
          LeastPowers(products).size() <= 2 * kMostMonomialsSpelt))) {
      return OfMonomials(*monomials, setting_);
    }
    if (const auto groups = SeparateGroups(sets); groups.size() > 1) {
      std::vector<Deduction> parts;
      for (const std::vector<int>& group : groups) {
        std::vector<Monomial> part;
        part.reserve(group.size());
        for (const int i : group) part.push_back(products[i]);
        parts.push_back(
            setting_.Attempt(1, [&] { return Of(part, may_straighten); }));
      }
      return OfSeparateSum(parts);
    }
    if (auto split = BySeparateFactors(products, may_straighten)) return *split;
    if (monomials) return OfMonomials(*monomials, setting_);
    Deduction best = setting_.Attempt(0.3, [&] { return ByRank(products); });
    if (!best.settled() && may_straighten) {
      best = setting_.Attempt(0.25, [&] { return ByStraightening(products); });
    }
    if (best.settled()) return best;
    return Stronger(setting_.Attempt(1, [&] { return ByExpanding(products); }),
                    std::move(best));
  }

 private:
  Variables In(const Monomial& product) {
    Variables variables;
    for (const auto& [i, power] : product) {
      if (!allowance_.Spend(3 * static_cast<double>(variables_[i].size())))
        break;
      variables.insert(variables_[i].begin(), variables_[i].end());
    }
    return variables;
  }

  // The least power of each factor that occurs.
  static std::map<int, int> LeastPowers(const std::vector<Monomial>& products) {
    std::map<int, int> least;
    for (const Monomial& product : products) {
      for (const auto& [i, power] : product) {
        int& own = least.try_emplace(i, power).first->second;
        own = std::min(own, power);
      }
    }
    return least;
  }

  // If every factor is a variable. The origin is then the worst zero.
  std::optional<std::vector<Monomial>> AsMonomials(
      std::vector<Monomial> products) const {
    for (Monomial& product : products) {
      for (auto& [i, power] : product) {
        if (factors_[i].size() != 1) return std::nullopt;
        i = *variables_[i].begin();
      }
      std::sort(product.begin(), product.end());
    }
    return products;
  }

  // Takes out the factors that all products have, if that separates variables.
  std::optional<Deduction> BySeparateFactors(std::vector<Monomial> products,
                                             bool may_straighten) {
    Monomial common = products[0];
    for (const Monomial& it : products) common = CommonFactor(common, it);
    std::vector<Variables> sets;
    for (const auto& [i, power] : common) sets.push_back(variables_[i]);
    if (products.size() > 1) sets.emplace_back();
    for (Monomial& product : products) {
      product = Quotient(product, common);
      sets.back().merge(In(product));
    }
    const std::vector<std::vector<int>> groups = SeparateGroups(sets);
    if (groups.size() < 2) return std::nullopt;
    std::vector<Deduction> parts;
    for (const std::vector<int>& group : groups) {
      Monomial shared;
      for (const int i : group) {
        if (i < std::ssize(common)) shared.push_back(common[i]);
      }
      std::vector<Monomial> part = {Monomial()};
      if (group.back() == std::ssize(common)) part = products;
      for (Monomial& it : part) it = Times(it, shared, allowance_);
      parts.push_back(
          setting_.Attempt(1, [&] { return Of(part, may_straighten); }));
    }
    return OfSeparateProduct(parts);
  }

  // Factors with independent gradients are coordinates: near the origin, or
  // everywhere if they are affine.
  Deduction ByRank(const std::vector<Monomial>& products) {
    Polynomials gradients;
    for (const auto& [i, power] : LeastPowers(products)) {
      if (extent_ == Extent::kAllZeros &&
          DegreeOf(factors_[i].rbegin()->first) > 1) {
        return {};
      }
      gradients.push_back(PartOfDegree(factors_[i], 1));
    }
    const Variables variables = VariablesOf(gradients);
    if (variables.size() < gradients.size() ||
        Echelon(gradients, Pivot::kHighestTerm, allowance_).size() <
            gradients.size()) {
      return {};
    }
    SumOfProducts renamed;
    std::map<int, int> numbers;
    auto x = variables.begin();
    for (const auto& [i, power] : LeastPowers(products)) {
      numbers[i] = static_cast<int>(renamed.factors.size());
      renamed.factors.push_back(Term(1, Variable(*x++)));
    }
    for (Monomial product : products) {
      for (auto& [i, power] : product) i = numbers[i];
      renamed.products.push_back(std::move(product));
    }
    return After(
        absl::StrCat(
            gradients.size() == 1
                ? "A factor whose gradient is not 0 serves as a "
                  "coordinate"
                : "Factors with independent gradients serve as "
                  "coordinates",
            ", in place of ", setting_.Name(VariablesOf(renamed.factors)),
            ". The next steps use the old names for the new coordinates."),
        ProductRules(renamed, extent_, setting_).Of(renamed.products, false));
  }

  // Makes coordinates of the factors c x + g, those of low powers first.
  Deduction ByStraightening(const std::vector<Monomial>& products) {
    SumOfProducts changed{Polynomials(factors_.size()), products};
    std::vector<std::tuple<int, size_t, int>> order;
    for (const auto& [i, power] : LeastPowers(products)) {
      changed.factors[i] = factors_[i];
      order.emplace_back(power, factors_[i].size(), i);
    }
    std::sort(order.begin(), order.end());
    Variables taken, replaced;
    for (const auto& [power, size, i] : order) {
      if (!SpendOnPass(changed.factors[i], allowance_)) return {};
      Variables free = SolvableVariables(changed.factors[i]);
      std::erase_if(free, [&](int x) { return taken.contains(x); });
      if (free.empty()) continue;
      const int x = *free.begin();
      taken.insert(x);
      Polynomial rest = changed.factors[i];
      const Rational slope = rest.extract(Variable(x)).mapped();
      if (rest.empty()) continue;
      replaced.insert(x);
      const Polynomial shift = Scaled(rest, -1 / slope, allowance_);
      for (Polynomial& f : changed.factors) {
        if (!f.empty()) f = Shifted(f, x, shift, allowance_);
      }
    }
    if (replaced.empty() || !allowance_.ok()) return {};
    changed = Simplified(changed, extent_, allowance_);
    return After(
        absl::StrCat(
            "Factors of the formula serve as coordinates, in place of ",
            setting_.Name(replaced),
            ". The next steps use the old names for the new coordinates."),
        ProductRules(changed, extent_, setting_).Of(changed.products, false));
  }

  // A sum of k-th powers is of the order of the k-th power of the sum.
  Deduction ByExpanding(const std::vector<Monomial>& products) {
    int common = 0;
    for (const Monomial& product : products) {
      for (const auto& [i, power] : product) common = std::gcd(common, power);
    }
    Polynomials generators;
    for (const Monomial& product : products) {
      Polynomial& f = generators.emplace_back(Term(1));
      for (const auto& [i, power] : product) {
        f = Times(f, Raised(factors_[i], power / common, allowance_),
                  allowance_);
      }
    }
    const Setting raised = setting_.Raised(common);
    return extent_ == Extent::kNearOrigin
               ? OfLocalIdeal(std::move(generators), raised)
               : OfGlobalIdeal(std::move(generators), raised);
  }

  const Polynomials& factors_;
  std::vector<Variables> variables_;  // Of each factor.
  Extent extent_;
  const Setting& setting_;
  Allowance& allowance_;
};

}  // namespace

Deduction OfSumOfProducts(const SumOfProducts& sum, Extent extent,
                          const Setting& setting) {
  const SumOfProducts simplified = Simplified(sum, extent, setting.allowance);
  return ProductRules(simplified, extent, setting)
      .Of(simplified.products, true);
}

}  // namespace localmass::core::algebra
