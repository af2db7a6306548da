#include "core/algebra/global_ideal.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/algebra/local_ideal.h"
#include "core/algebra/minimum.h"
#include "core/algebra/newton_polyhedron.h"
#include "core/algebra/real_roots.h"

namespace localmass::core::algebra {
namespace {

constexpr int kMostCentrings = 2;

Deduction OfGlobalIdealWithCentrings(Polynomials generators, int centrings,
                                     const Setting& setting);

Deduction InOneVariable(const Polynomials& generators, const Setting& setting) {
  Polynomial common;
  for (const Polynomial& f : generators) {
    common = CommonDivisor(f, std::move(common), setting.allowance);
  }
  const std::set<int> orders = OrdersOfRealRoots(common, setting.allowance);
  const std::string name = setting.Name(VariablesOf(generators));
  if (orders.empty()) {
    return Found(Finding::kNoZeros, "There is no real root in " + name + ".");
  }
  return setting.Proved(
      Rational(1) / *orders.rbegin(), 1,
      absl::StrCat("The highest order of a real root in ", name, " is ",
                   (*orders.rbegin() * setting.power).str()));
}

// Replacing x by c x + g is a change of coordinates of the whole space.
Deduction BySolving(Polynomials generators, int chosen, int x,
                    const Setting& setting) {
  Allowance& allowance = setting.allowance;
  const Polynomials parts = InPowersOf(generators[chosen], x, allowance);
  generators.erase(generators.begin() + chosen);
  const Polynomial solution =
      Scaled(parts[0], -1 / CoefficientOf(parts[1], {}), allowance);
  for (Polynomial& f : generators) {
    f = Substituted(f, x, solution, Term(1), allowance);
  }
  Deduction rest = OfGlobalIdeal(std::move(generators), setting);
  if (rest.finding == Finding::kNoZeros) {
    // As the squares of x and x y - 1 do.
    return Found(Finding::kUnknown,
                 "There is no zero, but the distance may still approach 0 far "
                 "from the origin.");
  }
  return WithCoordinate(
      1, "One equation can be solved at every point for " + setting.names[x],
      std::move(rest), setting);
}

// Whether each is x g + c, with an x of its own and a constant c other than 0.
// They then have common zeros, and no g is 0 at any.
bool HaveOwnSlopes(const Polynomials& generators, Allowance& allowance) {
  std::map<int, int> uses;
  for (const Polynomial& f : generators) {
    for (const int x : VariablesOf(f)) ++uses[x];
  }
  return std::all_of(generators.begin(), generators.end(), [&](Polynomial f) {
    if (f.erase(Monomial()) == 0) return false;
    const Monomial content = ContentOf(f);
    return std::any_of(content.begin(), content.end(), [&](const auto& factor) {
      return uses[factor.first] == 1 &&
             InPowersOf(f, factor.first, allowance).size() == 2;
    });
  });
}

// Of a generator that is not 0 at the origin.
Deduction OfLevelSet(const Polynomial& generator, const Setting& setting) {
  Allowance& allowance = setting.allowance;
  // The zeros are where f is -1.
  Polynomial f = Scaled(generator, 1 / generator.at({}), allowance);
  f.erase(Monomial());
  const std::string subject = "The equation in " + setting.Name(VariablesOf(f));
  const auto all_even_with_sign = [&](int sign) {
    return std::all_of(f.begin(), f.end(), [&](const auto& term) {
      return OddPart(term.first).empty() && term.second.sign() == sign;
    });
  };
  Deduction none = Found(
      Finding::kNoZeros,
      subject + " has no solution, because its two sides have opposite signs.");
  Deduction smooth =
      setting.Proved(1, 1,
                     subject +
                         " has solutions, and Euler's identity shows that its "
                         "gradient is not 0 at any of them");
  if (all_even_with_sign(1)) return none;
  if (all_even_with_sign(-1)) return smooth;
  // Weights of any signs will do, if they give each term the degree 1.
  Polynomials equations;
  for (const auto& term : f) {
    equations.push_back(WeightedDegree(term.first));
    equations.back()[{}] = -1;
  }
  equations = Echelon(std::move(equations), Pivot::kHighestTerm, allowance);
  if (equations.empty() || IsConstant(equations[0])) return {};
  const Finding near_origin = OfMinimum(f, setting).finding;
  if (near_origin == Finding::kNotMinimum) return smooth;
  if (near_origin == Finding::kProved &&
      AreWeightedHomogeneous({f}, allowance)) {
    return none;
  }
  return {};
}

// Shifts each variable to remove the term that follows its highest power, as
// in completing a square. Returns whether any moved.
bool Centre(Polynomials& generators, Allowance& allowance) {
  bool moved = false;
  for (const int x : VariablesOf(generators)) {
    Polynomials parts;
    for (const Polynomial& f : generators) {
      if (!allowance.ok()) return false;
      Polynomials own = InPowersOf(f, x, allowance);
      if (own.size() > parts.size()) parts = std::move(own);
    }
    const int degree = static_cast<int>(parts.size()) - 1;
    if (degree < 1) continue;
    const auto& [lead, coefficient] = *parts[degree].rbegin();
    const Polynomial shift =
        Scaled(lead.empty() ? parts[degree - 1]
                            : Term(CoefficientOf(parts[degree - 1], lead)),
               -1 / (degree * coefficient), allowance);
    if (shift.empty()) continue;
    for (Polynomial& f : generators) f = Shifted(f, x, shift, allowance);
    moved = true;
  }
  return moved;
}

// The bound that one zero gives.
Deduction AtZero(Polynomials generators, const Point& zero,
                 const Setting& setting) {
  for (const auto& [x, value] : zero) {
    if (value.is_zero()) continue;
    for (Polynomial& f : generators) {
      f = Shifted(f, x, Term(value), setting.allowance);
    }
  }
  const Variables variables = VariablesOf(generators);
  Deduction local = OfLocalIdeal(std::move(generators), setting);
  if (local.finding == Finding::kProved) local.finding = Finding::kUpperBound;
  return After(absl::StrCat("One zero in ", setting.Name(variables),
                            " is examined, and others may be more singular."),
               std::move(local));
}

Deduction ByTrialPoints(const Polynomials& generators, const Setting& setting) {
  constexpr int kMostZeros = 4;
  Allowance& allowance = setting.allowance;
  const Variables variables = VariablesOf(generators);
  Deduction best = Found(
      Finding::kUnknown,
      absl::StrCat("No rule describes the zeros in ", setting.Name(variables),
                   ", and no zero was found at the trial points."));
  std::set<Point> zeros;
  std::set<int> signs;
  for (const Point& point : TrialPoints(variables, allowance)) {
    if (zeros.size() == kMostZeros) break;
    const auto vanishes = allowance.Attempt(0.1, [&] {
      return std::all_of(generators.begin(), generators.end(),
                         [&](const Polynomial& f) {
                           return ValueAt(f, point, allowance).is_zero();
                         });
    });
    if (!vanishes) break;
    if (*vanishes && zeros.insert(point).second) {
      best = Stronger(std::move(best), setting.Attempt(0.3, [&] {
        return AtZero(generators, point, setting);
      }));
    }
    if (generators.size() > 1) continue;
    signs.insert(
        allowance
            .Attempt(0.1,
                     [&] { return ValueAt(generators[0], point, allowance); })
            .value_or(0)
            .sign());
  }
  if (!signs.contains(1) || !signs.contains(-1)) return best;
  return Stronger(
      std::move(best),
      setting.Bounded(1, absl::StrCat("A factor in ", setting.Name(variables),
                                      " changes sign, at zeros that "
                                      "may be singular")));
}

Deduction OfGlobalIdealWithCentrings(Polynomials generators, int centrings,
                                     const Setting& setting) {
  Allowance& allowance = setting.allowance;
  generators = Echelon(std::move(generators), Pivot::kHighestTerm, allowance);
  if (!allowance.ok()) return {};
  if (generators.empty()) return {.finding = Finding::kConstant};
  if (IsConstant(generators[0])) {
    return Found(Finding::kNoZeros, "The equations contradict each other.");
  }
  if (std::vector<Polynomials> groups = Separate(generators);
      groups.size() > 1) {
    return OfSeparateGroups(groups, OfGlobalIdeal, setting);
  }
  const Variables variables = VariablesOf(generators);
  if (variables.size() == 1) return InOneVariable(generators, setting);
  for (int i = 0; i < std::ssize(generators); ++i) {
    const Variables solvable = SolvableVariables(generators[i]);
    if (solvable.empty()) continue;
    return BySolving(std::move(generators), i, *solvable.begin(), setting);
  }
  if (AreWeightedHomogeneous(generators, allowance)) {
    // Scaling carries any zero as near to the origin as one likes.
    return After(absl::StrCat("The equations in ", setting.Name(variables),
                              " are homogeneous under positive weights, so no "
                              "zero is more singular than their origin."),
                 OfLocalIdeal(std::move(generators), setting));
  }
  if (HaveOwnSlopes(generators, allowance)) {
    return setting.Proved(
        generators.size(), 1,
        absl::StrCat("The equations in ", setting.Name(variables),
                     " have solutions, and their Jacobian has the full rank ",
                     generators.size(), " at all of them"));
  }
  Deduction best;
  if (generators.size() == 1 && OrderOf(generators[0]) == 0) {
    best = setting.Attempt(0.5,
                           [&] { return OfLevelSet(generators[0], setting); });
  }
  if (!best.settled() && centrings < kMostCentrings) {
    best = setting.Attempt(0.5, [&] {
      Polynomials centred = generators;
      if (!Centre(centred, allowance)) return Deduction();
      return After("A change of coordinates centres the equations.",
                   OfGlobalIdealWithCentrings(std::move(centred), centrings + 1,
                                              setting));
    });
  }
  if (best.settled()) return best;
  return Stronger(
      setting.Attempt(0.5, [&] { return ByTrialPoints(generators, setting); }),
      std::move(best));
}

}  // namespace

Deduction OfGlobalIdeal(Polynomials generators, const Setting& setting) {
  return OfGlobalIdealWithCentrings(std::move(generators), 0, setting);
}

}  // namespace localmass::core::algebra
