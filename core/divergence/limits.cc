#include "core/divergence/limits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/divergence/integrand.h"
#include "core/index/scale_rules.h"

namespace localmass::core {
namespace {

using Cells = LineMeasure::LocalScales;
constexpr std::array kCells = {&Cells::below, &Cells::atom, &Cells::above};

// The limit of a cell's share of the ball.
LogValue LogShare(const LocalScale& cell, const LocalScale& total) {
  if (CompareScales(cell, total) != 0) return {};
  return {.value = cell.log_constant - total.log_constant};
}

LocalPair::Direction CompareOneWay(const Cells& base, const Cells& other,
                                   double alpha) {
  const LocalScale base_total = base.Total();
  const LocalScale other_total = other.Total();
  LocalPair::Direction direction{.control = LocalPair::kControlled};
  Scaled conditioned;
  for (const auto cell : kCells) {
    const LocalScale& bottom = base.*cell;
    const LocalScale& top = other.*cell;
    conditioned += ReKlIntegrand(LogShare(bottom, base_total),
                                 LogShare(top, other_total), alpha);
    if (top.kind == LocalScale::kHole) continue;
    // The log ratio grows like a power of log r at most, which a further power
    // of r outweighs.
    const bool outweighed = base_total.kind == LocalScale::kPowerLog &&
                            (top.kind == LocalScale::kSuperPolynomial ||
                             top.exponent > base_total.exponent);
    const bool bounded =
        bottom.kind == LocalScale::kPowerLog && CompareScales(top, bottom) <= 0;
    if (bottom.kind == LocalScale::kHole) {
      direction.control = LocalPair::kSingular;
    } else if (!bounded && !outweighed) {
      direction.control = std::max(direction.control, LocalPair::kUnknown);
    }
  }
  if (base_total.kind == LocalScale::kPowerLog &&
      CompareScales(base_total, other_total) == 0) {
    direction.conditioned = std::exp(conditioned.Log());
  }
  return direction;
}

// The limit of N(other || base). `order` is positive where the other is
// thicker.
std::optional<double> Limit(const LocalScale& base, int order, double log_ratio,
                            const LocalPair::Direction& direction,
                            double alpha) {
  if (base.kind == LocalScale::kHole) return std::nullopt;
  if (order > 0) return kInfinity;
  if (alpha == 1 && direction.control != LocalPair::kControlled) {
    if (direction.control == LocalPair::kSingular ||
        direction.conditioned == kInfinity) {
      return kInfinity;
    }
    return std::nullopt;
  }
  if (order < 0) return 1;
  if (!direction.conditioned) return std::nullopt;
  // D = p(B) f(ratio) + q(B)^alpha p(B)^(1 - alpha) * conditioned.
  return std::exp(
      LogAddExp(LogGenerator(log_ratio, alpha),
                alpha * log_ratio + std::log(*direction.conditioned)));
}

void StateConditions(ReKlBounds& answer) {
  const auto text = [](double limit) {
    return std::isinf(limit) ? std::string("infinity") : absl::StrCat(limit);
  };
  if (const std::optional<double>& limit =
          answer.approximation_to_target_limit) {
    answer.derivation.push_back(absl::StrCat(
        "N(q || p) tends to ", text(*limit),
        *limit < 1 ? ". That is below 1, which implies equal indices."
                   : ". Only a limit below 1 would imply equal indices."));
  }
  if (const std::optional<double>& limit =
          answer.target_to_approximation_limit) {
    answer.derivation.push_back(absl::StrCat(
        "N(p || q) tends to ", text(*limit),
        std::isfinite(*limit)
            ? ". That is finite, which implies that q is not thinner than p."
            : ". Only a finite limit would rule out a thinner q."));
  }
}

std::string Conclusion(const LocalScale& p, const LocalScale& q,
                       const ReKlBounds& answer) {
  switch (answer.order) {
    case ScaleOrder::kThinner:
      return absl::StrCat(
          p.IsAtom() ? "The approximation loses the target's atom"
                     : "The approximation is thinner than the target",
          ": its share of the target's mass falls to 0 as the ball shrinks.");
    case ScaleOrder::kThicker:
      return absl::StrCat(
          q.IsAtom() ? "The approximation has an atom that the target lacks"
                     : "The approximation is thicker than the target",
          ": its mass outgrows any multiple of the target's as the ball "
          "shrinks.");
    case ScaleOrder::kUndetermined:
      return "Both masses vanish faster than every power, so their exponents "
             "cannot order them.";
    case ScaleOrder::kSame:
      break;
  }
  if (p.kind == LocalScale::kHole)
    return "Neither measure has mass near the point.";
  if (!answer.log_density_ratio) {
    return "The limit of the masses' ratio is not known here, but both vanish "
           "at the same rate.";
  }
  return absl::StrCat("Small balls hold ",
                      DescribeRatio(answer.log_density_ratio->value, 6),
                      ". The Mass Indices are the same.");
}

}  // namespace

std::string DescribeRatio(double log_ratio, int digits) {
  const auto number = [](double log, int shown) {
    return std::abs(log) < 700 ? absl::StrFormat("%.*g", shown, std::exp(log))
                               : absl::StrCat("exp(", log, ")");
  };
  std::string text =
      absl::StrCat(number(log_ratio, digits), " times the target's mass");
  if (log_ratio < -kLog2) {
    absl::StrAppend(&text, ", a ", number(-log_ratio, 3), "-fold loss");
  }
  return text;
}

LocalPair CompareCells(const Cells& p, const Cells& q, double alpha) {
  const double log_p = p.Total().log_constant;
  const double log_q = q.Total().log_constant;
  return {.log_ratio = {log_q - log_p,
                        RoundingError(log_p, 4) + RoundingError(log_q, 4)},
          .forward = CompareOneWay(p, q, alpha),
          .reverse = CompareOneWay(q, p, alpha)};
}

LocalPair SamePair() {
  constexpr LocalPair::Direction kSame = {0.0, LocalPair::kControlled};
  return {.log_ratio = {.value = 0}, .forward = kSame, .reverse = kSame};
}

void StateNumericalOrder(const MassIndex& p, const MassIndex& q,
                         ReKlBounds& answer) {
  // A slowly varying factor moves a fitted exponent by less than this.
  constexpr double kLeastGap = 0.2;
  answer.basis = Basis::kNumerical;
  const auto words = [](const MassIndex& index) {
    if (!index.exponent)
      return std::string("no exponent that its masses settle");
    return absl::StrCat("mass like r^a, with a = ", index.exponent->value);
  };
  answer.derivation = {
      absl::StrCat("At the point, the target p has ", words(p), "."),
      absl::StrCat("The approximation q has ", words(q), ".")};
  const auto thinner = [](const MassIndex& a, const MassIndex& b) {
    return a.exponent && b.exponent &&
           a.exponent->lower > b.exponent->upper + kLeastGap;
  };
  if (!thinner(p, q) && !thinner(q, p)) {
    answer.derivation.emplace_back(
        "Masses at finite radii do not show either measure to be the thinner.");
    return;
  }
  answer.order = thinner(q, p) ? ScaleOrder::kThinner : ScaleOrder::kThicker;
  answer.derivation.push_back(
      absl::StrCat("As far as the computed masses show, the approximation is ",
                   thinner(q, p) ? "thinner" : "thicker", " than the target."));
}

void StateLimits(const LocalScale& p, const LocalScale& q,
                 const LocalPair& pair, bool identical, double alpha,
                 ReKlBounds& answer) {
  const int order = CompareScales(q, p);
  answer.basis = Basis::kDerived;
  answer.derivation = {
      absl::StrCat("At the point, the target p has ", DescribeScale(p), "."),
      absl::StrCat("The approximation q has ", DescribeScale(q), ".")};
  if (order != 0) {
    answer.order = order > 0 ? ScaleOrder::kThicker : ScaleOrder::kThinner;
  } else if (p.kind == LocalScale::kSuperPolynomial && !identical) {
    answer.order = ScaleOrder::kUndetermined;
  } else {
    answer.order = ScaleOrder::kSame;
  }
  const auto [log_ratio, error] = pair.log_ratio;
  if (answer.order == ScaleOrder::kSame && p.kind != LocalScale::kHole &&
      pair.ratio_known) {
    answer.log_density_ratio = {log_ratio, log_ratio - error,
                                log_ratio + error};
  }
  answer.approximation_to_target_limit =
      Limit(p, order, log_ratio, pair.forward, alpha);
  answer.target_to_approximation_limit =
      Limit(q, -order, -log_ratio, pair.reverse, alpha);
  StateConditions(answer);
  answer.derivation.push_back(Conclusion(p, q, answer));
}

}  // namespace localmass::core
