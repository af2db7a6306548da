#include "core/algebra/minimum.h"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/algebra/domination.h"
#include "core/algebra/newton_polyhedron.h"

namespace localmass::core::algebra {
namespace {

// Each shift removes the lowest terms that are linear in a squared variable,
// and may bring higher ones without end.
constexpr int kMostShifts = 12;
constexpr size_t kMostDominatedTerms = 40;

// The counts of the Hessian's eigenvalues by sign.
struct Inertia {
  int positive = 0;
  int negative = 0;
  int falling = 0;  // A variable that moves in a negative direction.
};

// By completing squares, as Lagrange did.
Inertia InertiaOf(const Polynomial& f, Allowance& allowance) {
  Inertia inertia;
  Polynomial form = PartOfDegree(f, 2);
  while (!form.empty() && allowance.ok()) {
    const Monomial first = form.begin()->first;
    const int x = first.front().first, y = first.back().first;
    const int pivot = form.contains(Variable(x, 2)) ? x : y;
    if (!form.contains(Variable(pivot, 2))) {
      form = Shifted(form, x, Term(1, Variable(y)), allowance);
      continue;
    }
    Polynomials parts = InPowersOf(form, pivot, allowance);
    const Rational square = CoefficientOf(parts[2], {});
    if (square < 0 && inertia.negative == 0) inertia.falling = pivot;
    ++(square < 0 ? inertia.negative : inertia.positive);
    form = std::move(parts[0]);
    AddMultiple(form, -1 / (4 * square), {},
                Times(parts[1], parts[1], allowance), allowance);
  }
  return inertia;
}

bool LowestFormFalls(const Polynomial& f, Allowance& allowance) {
  const Polynomial lowest = PartOfDegree(f, OrderOf(f));
  const std::vector<Point> points = TrialPoints(VariablesOf(lowest), allowance);
  return std::any_of(points.begin(), points.end(), [&](const Point& point) {
    return ValueAt(lowest, point, allowance) < 0;
  });
}

// Of a polynomial whose vertices are even and positive, and whose compact faces
// also hold the odd or negative terms `rivals`.
Deduction ByRivals(const Polynomial& f, const Polynomial& positive,
                   const Polynomial& rivals, const NewtonExponents& newton,
                   const std::string& subject, const Setting& setting) {
  Allowance& allowance = setting.allowance;
  if (VariablesOf(f).size() == 2) {
    bool vanishes = false;
    for (const NewtonEdge& edge : EdgesInPlane(f, allowance)) {
      vanishes |= edge.vanishes;
      if (!edge.changes_sign) continue;
      return Found(
          Finding::kNotMinimum,
          absl::StrCat("Its leading terms from ", setting.Spell(edge.first),
                       " to ", setting.Spell(edge.last),
                       " sum to less than 0 along a curve."));
    }
    if (vanishes) return {};
    return setting.Proved(newton.coefficient, newton.multiplicity,
                          subject + " has no edge that vanishes off the axes");
  }
  if (Dominates(positive, rivals, allowance)) {
    return setting.Proved(
        newton.coefficient, newton.multiplicity,
        subject +
            " has positive even terms that outweigh the others, by the "
            "inequality of arithmetic and geometric means");
  }
  if (!LowestFormFalls(f, allowance)) return {};
  return Found(Finding::kNotMinimum,
               absl::StrCat("Its terms of the lowest degree, in ",
                            setting.Name(VariablesOf(f)),
                            ", sum to less than 0 along a line."));
}

Deduction ByPolyhedron(const Polynomial& f, const Setting& setting) {
  Allowance& allowance = setting.allowance;
  Polynomial positive, others, rivals;
  for (const auto& term : f) {
    const bool safe = term.second > 0 && OddPart(term.first).empty();
    (safe ? positive : others).insert(term);
  }
  const std::vector<Monomial> leading =
      Minimal(MonomialsOf(positive), allowance);
  const Variables variables = VariablesOf(f);
  const std::string subject =
      "The Newton polyhedron in " + setting.Name(variables);
  const std::string unproved = subject + " may have a face whose terms cancel";
  for (const auto& [a, coefficient] : others) {
    const Position position = PositionOf(a, leading, allowance);
    if (position == Position::kOutside) {
      // So some vertex is odd or negative, and it alone leads along a curve.
      return Found(Finding::kNotMinimum,
                   absl::StrCat("The term in ", setting.Spell(a),
                                OddPart(a).empty() ? " is negative"
                                                   : " takes both signs",
                                ", and no positive terms are of a low enough "
                                "order to outweigh it."));
    }
    if (position == Position::kOnCompactFace) rivals[a] = coefficient;
    if (rivals.size() > kMostDominatedTerms && variables.size() > 2) {
      return setting.Bounded(NewtonBoundOf(MonomialsOf(f), allowance),
                             unproved);
    }
  }
  const NewtonExponents newton = NewtonExponentsOf(leading, allowance);
  if (rivals.empty()) {
    return setting.Proved(
        newton.coefficient, newton.multiplicity,
        leading.size() == 1
            ? "The term in " + setting.Spell(leading[0]) +
                  " dominates near the point"
            : subject + " has only positive even terms on its compact faces");
  }
  return Stronger(
      setting.Bounded(newton.coefficient, unproved), setting.Attempt(0.5, [&] {
        return ByRivals(f, positive, rivals, newton, subject, setting);
      }));
}

Deduction OfMinimumWithShifts(const Polynomial& f, int shifts,
                              const Setting& setting);

// The Hessian is positive semi-definite, and is not 0.
Deduction ByCompletingSquare(const Polynomial& f, int shifts,
                             const Setting& setting) {
  Allowance& allowance = setting.allowance;
  int x = 0;
  Polynomials parts;
  const auto splits = [](const Polynomials& it) {
    return it.size() == 3 || it[1].empty();
  };
  const auto difficulty = [&](const Polynomials& it) {
    return splits(it) ? std::tuple(0, it[1].empty() ? 0 : it[2].size())
                      : std::tuple(OrderOf(it[1]), it[1].size());
  };
  for (const auto& [a, coefficient] : PartOfDegree(f, 2)) {
    if (a.size() > 1) continue;
    Polynomials own = InPowersOf(f, a[0].first, allowance);
    if (!allowance.ok()) return {};
    if (parts.empty() || difficulty(own) < difficulty(parts)) {
      x = a[0].first;
      parts = std::move(own);
    }
    if (splits(parts) && parts[2].size() == 1) break;
  }
  if (splits(parts)) {
    // 4 a (a x^2 + b x + c) = (2 a x + b)^2 + 4 a c - b^2, and a is positive.
    Polynomial rest = std::move(parts[0]);
    if (!parts[1].empty()) {
      const Rational scale = 1 / CoefficientOf(parts[2], {});
      rest = Times(Scaled(parts[2], scale, allowance), rest, allowance);
      AddMultiple(rest, -scale / 4, {}, Times(parts[1], parts[1], allowance),
                  allowance);
    }
    return WithCoordinate(2,
                          "Completing the square in " + setting.names[x] +
                              " separates a quadratic term",
                          OfMinimumWithShifts(rest, shifts, setting), setting);
  }
  if (shifts == kMostShifts) return {};
  const Polynomial shift =
      Scaled(PartOfDegree(parts[1], OrderOf(parts[1])),
             -1 / (2 * CoefficientOf(parts[2], {})), allowance);
  return After("A change of coordinates shifts " + setting.names[x] +
                   " by a polynomial in the other parameters, to remove the "
                   "lowest terms that are linear in it.",
               OfMinimumWithShifts(Shifted(f, x, shift, allowance), shifts + 1,
                                   setting));
}

Deduction OfMinimumWithShifts(const Polynomial& f, int shifts,
                              const Setting& setting) {
  Allowance& allowance = setting.allowance;
  if (!SpendOnPass(f, allowance)) return {};
  if (f.empty()) return {.finding = Finding::kConstant};
  if (OrderOf(f) == 1) {
    return Found(
        Finding::kNotMinimum,
        absl::StrCat("The gradient is not 0 in ",
                     setting.Name(VariablesOf(PartOfDegree(f, 1))), "."));
  }
  Polynomials terms;
  for (const auto& term : f) terms.push_back({term});
  if (std::vector<Polynomials> groups = Separate(terms); groups.size() > 1) {
    std::vector<Deduction> parts;
    for (Polynomials& group : groups) {
      Polynomial part;
      for (Polynomial& term : group) part.merge(term);
      parts.push_back(setting.Attempt(
          1, [&] { return OfMinimumWithShifts(part, shifts, setting); }));
    }
    return OfSeparateSum(parts);
  }
  const Variables variables = VariablesOf(f);
  const Inertia inertia = InertiaOf(f, allowance);
  if (inertia.negative > 0) {
    return Found(Finding::kNotMinimum,
                 absl::StrCat("The Hessian is negative in a direction that "
                              "moves ",
                              setting.names[inertia.falling], "."));
  }
  if (inertia.positive == std::ssize(variables)) {
    return setting.Proved(
        Rational(inertia.positive) / 2, 1,
        absl::StrCat("The Hessian in ", setting.Name(variables),
                     " is positive definite"));
  }
  Deduction direct = setting.Attempt(inertia.positive > 0 ? 0.2 : 1,
                                     [&] { return ByPolyhedron(f, setting); });
  if (direct.settled() || inertia.positive == 0) return direct;
  return Stronger(std::move(direct), setting.Attempt(1, [&] {
    return ByCompletingSquare(f, shifts, setting);
  }));
}

// Where no face is singular, a toric map makes f a monomial times a function
// whose zeros are smooth and cross the axes. Those zeros bring the exponent 1.
Deduction ByRegularFaces(const Polynomial& f, const Setting& setting) {
  Allowance& allowance = setting.allowance;
  const Variables variables = VariablesOf(f);
  const std::vector<Monomial> monomials = MonomialsOf(f);
  const auto edges = variables.size() == 2 ? EdgesInPlane(f, allowance)
                                           : EdgesOfSimplex(f, allowance);
  if (!edges) return {};
  NewtonExponents newton = NewtonExponentsOf(monomials, allowance);
  bool meets_zeros = false;
  for (const NewtonEdge& edge : *edges) {
    if (edge.singular) return {};
    meets_zeros = meets_zeros || (newton.coefficient == 1 && edge.vanishes &&
                                  AreOnDiagonalFace(edge.first, edge.last,
                                                    monomials, allowance));
  }
  if (newton.coefficient > 1) newton = {};
  return setting.Proved(
      newton.coefficient, newton.multiplicity + (meets_zeros ? 1 : 0),
      absl::StrCat("A factor in ", setting.Name(variables),
                   " changes sign, and no face of its Newton polyhedron has a "
                   "singular zero off the coordinate planes"));
}

Deduction OfChangingSign(const Polynomial& f, const Setting& setting) {
  const std::string subject = "A factor in " + setting.Name(VariablesOf(f));
  const Inertia inertia = InertiaOf(f, setting.allowance);
  const int rank = inertia.positive + inertia.negative;
  const std::string saddle =
      absl::StrCat(subject, " has an indefinite Hessian of rank ", rank);
  if (inertia.positive > 0 && inertia.negative > 0) {
    // By Morse's lemma it is a quadratic form plus a function of the other
    // variables, and from rank 3 the form's values have a bounded density.
    if (rank > 2) return setting.Proved(1, 1, saddle);
    if (DegreeOf(f.rbegin()->first) == 2) return setting.Proved(1, 2, saddle);
  }
  Deduction bound = Stronger(
      setting.Bounded(1, subject + " changes sign"), setting.Attempt(0.5, [&] {
        return setting.Bounded(
            NewtonBoundOf(MonomialsOf(f), setting.allowance),
            subject + " has a Newton polyhedron whose faces may be singular");
      }));
  return Stronger(std::move(bound), setting.Attempt(0.5, [&] {
    return ByRegularFaces(f, setting);
  }));
}

}  // namespace

Deduction OfMinimum(const Polynomial& f, const Setting& setting) {
  return OfMinimumWithShifts(f, 0, setting);
}

Deduction OfMagnitude(const Polynomial& f, const Setting& setting) {
  if (OrderOf(f) == 1) {
    return setting.Proved(
        1, 1,
        absl::StrCat("A factor in ", setting.Name(VariablesOf(f)),
                     " has a gradient that is not 0"));
  }
  for (const int side : {1, -1}) {
    Deduction one_sided =
        OfMinimum(Scaled(f, side, setting.allowance), setting);
    if (one_sided.finding == Finding::kNotMinimum) continue;
    if (one_sided.finding == Finding::kProved) {
      return After(
          "A factor keeps one sign near the point, so it is analysed as a loss "
          "with a minimum there.",
          std::move(one_sided));
    }
    return one_sided;
  }
  return OfChangingSign(f, setting);
}

}  // namespace localmass::core::algebra
