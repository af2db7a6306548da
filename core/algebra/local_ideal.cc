#include "core/algebra/local_ideal.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/algebra/minimum.h"
#include "core/algebra/newton_polyhedron.h"

namespace localmass::core::algebra {
namespace {

// Replaces a monomial times a unit by the monomial, and removes the multiples
// of such monomials from the other generators. Returns whether any changed.
bool ReduceByMonomials(Polynomials& generators, Allowance& allowance) {
  bool changed = false;
  std::vector<Monomial> monomials;
  Polynomials others;
  for (Polynomial& f : generators) {
    if (!SpendOnPass(f, allowance) || f.empty()) continue;
    if (ContentOf(f) == f.begin()->first) {
      changed |= f.size() > 1;
      monomials.push_back(f.begin()->first);
    } else {
      others.push_back(std::move(f));
    }
  }
  monomials = Minimal(std::move(monomials), allowance);
  for (Polynomial& f : others) {
    if (!allowance.Spend(static_cast<double>(f.size() * monomials.size())))
      break;
    changed |= 0 < std::erase_if(f, [&](const auto& term) {
                 return std::any_of(
                     monomials.begin(), monomials.end(),
                     [&](const Monomial& a) { return Divides(a, term.first); });
               });
  }
  generators = std::move(others);
  for (const Monomial& a : monomials) generators.push_back(Term(1, a));
  return changed && allowance.ok();
}

// A generator with a slope in x can replace x as a coordinate, and then be set
// to 0 in the others. That stays polynomial if it is linear in x, or if they
// have no x.
Deduction ByElimination(Polynomials generators, const Setting& setting) {
  Allowance& allowance = setting.allowance;
  std::map<int, int> uses;
  for (const Polynomial& f : generators) {
    for (const int x : VariablesOf(f)) ++uses[x];
  }
  // The terms of the slope and of the generator, the generator, and x.
  std::optional<std::tuple<size_t, size_t, int, int>> easiest;
  for (int i = 0; i < std::ssize(generators); ++i) {
    const Polynomial& f = generators[i];
    for (const int x : VariablesOf(PartOfDegree(f, 1))) {
      if (!allowance.ok()) return {};
      const Polynomials parts = InPowersOf(f, x, allowance);
      if (parts.size() > 2 && uses[x] > 1) continue;
      const std::tuple choice(uses[x] > 1 ? parts[1].size() : 0, f.size(), i,
                              x);
      if (!easiest || choice < *easiest) easiest = choice;
    }
  }
  if (!easiest) return {};
  const auto [slope_size, size, chosen, x] = *easiest;
  const Polynomials parts = InPowersOf(generators[chosen], x, allowance);
  generators.erase(generators.begin() + chosen);
  const Polynomial above = Scaled(parts[0], -1, allowance);
  for (Polynomial& f : generators) {
    f = Substituted(f, x, above, parts[1], allowance);
  }
  return WithCoordinate(
      1,
      "One of the squared terms is set to 0 and solved for " + setting.names[x],
      OfLocalIdeal(std::move(generators), setting), setting);
}

Deduction ByIdealPolyhedron(const Polynomials& generators,
                            const Setting& setting) {
  Allowance& allowance = setting.allowance;
  std::vector<Monomial> alone, all;
  for (const Polynomial& f : generators) {
    if (f.size() == 1) alone.push_back(f.begin()->first);
    for (const auto& term : f) all.push_back(term.first);
  }
  if (std::all_of(generators.begin(), generators.end(), [&](const auto& f) {
        return f.size() == 1 ||
               std::none_of(f.begin(), f.end(), [&](const auto& term) {
                 return PositionOf(term.first, alone, allowance) ==
                        Position::kOutside;
               });
      })) {
    return OfMonomials(alone, setting);
  }
  return setting.Bounded(
      NewtonBoundOf(all, allowance),
      absl::StrCat("The Newton polyhedron in ",
                   setting.Name(VariablesOf(generators)),
                   " may have a face on which the terms vanish together"));
}

Deduction BySumOfSquares(const Polynomials& generators,
                         const Setting& setting) {
  Polynomial sum;
  for (const Polynomial& f : generators) {
    AddMultiple(sum, 1, {}, Times(f, f, setting.allowance), setting.allowance);
  }
  return OfMinimum(sum, setting.Raised(Rational(1) / 2));
}

}  // namespace

Deduction OfMonomials(const std::vector<Monomial>& monomials,
                      const Setting& setting) {
  const NewtonExponents newton =
      NewtonExponentsOf(monomials, setting.allowance);
  std::vector<std::string> terms;
  for (const Monomial& a : monomials) {
    if (terms.size() == kMostMonomialsSpelt) {
      terms.emplace_back("...");
      break;
    }
    const Monomial raised = Raised(
        a, numerator(setting.power).convert_to<int>(), setting.allowance);
    const std::string bar = OddPart(raised).empty() ? "" : "|";
    terms.push_back(absl::StrCat(bar, setting.Spell(raised), bar));
  }
  return setting.Proved(
      newton.coefficient, newton.multiplicity,
      absl::StrCat("The Newton polyhedron of ", absl::StrJoin(terms, " + "),
                   " meets the diagonal at ",
                   (setting.power / newton.coefficient).str()));
}

Deduction OfLocalIdeal(Polynomials generators, const Setting& setting) {
  Allowance& allowance = setting.allowance;
  ReduceByMonomials(generators, allowance);
  do {
    generators = Echelon(std::move(generators), Pivot::kLowestTerm, allowance);
  } while (ReduceByMonomials(generators, allowance));
  if (!allowance.ok()) return {};
  if (generators.empty()) return {.finding = Finding::kConstant};
  if (std::vector<Polynomials> groups = Separate(generators);
      groups.size() > 1) {
    return OfSeparateGroups(groups, OfLocalIdeal, setting);
  }
  if (generators.size() == 1) {
    return generators[0].size() == 1
               ? OfMonomials(MonomialsOf(generators[0]), setting)
               : OfMagnitude(generators[0], setting);
  }
  // In echelon form, the linear parts that are not 0 are independent.
  const auto rank =
      std::count_if(generators.begin(), generators.end(),
                    [](const Polynomial& f) { return OrderOf(f) == 1; });
  const Variables variables = VariablesOf(generators);
  if (rank == std::min(std::ssize(generators), std::ssize(variables))) {
    return setting.Proved(
        rank, 1,
        absl::StrCat("The Jacobian of the terms in ", setting.Name(variables),
                     " has the full rank ", rank));
  }
  Deduction best =
      setting.Attempt(0.8, [&] { return ByElimination(generators, setting); });
  if (best.finding != Finding::kUnknown) return best;
  best = setting.Attempt(
      0.7, [&] { return ByIdealPolyhedron(generators, setting); });
  if (best.settled()) return best;
  return Stronger(std::move(best), setting.Attempt(0.25, [&] {
    return BySumOfSquares(generators, setting);
  }));
}

}  // namespace localmass::core::algebra
