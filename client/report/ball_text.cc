#include "client/report/ball_text.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/number_text.h"

namespace localmass::report {
namespace {

// No sample that fits in memory is good for more.
constexpr int kDigitsOfDraws = 3;

std::string Normalized(const v1::DirectedReKl& direction) {
  if (!direction.has_log_normalized()) return "";
  return direction.from_cells()
             ? FromLog(direction.log_normalized(), kDigitsOfDraws)
             : FromLog(direction.log_normalized());
}

std::string SharpInterval(const v1::DirectedReKl& direction) {
  if (!direction.has_ratio_lower()) return "";
  return absl::StrCat("[", Rounded(direction.ratio_lower(), 4), ", ",
                      Rounded(direction.ratio_upper(), 4), "]");
}

double WorstError(const v1::ReKlAtRadius& ball) {
  return std::max({LogMassError(ball.target()),
                   LogMassError(ball.approximation()),
                   ball.approximation_to_target().relative_error(),
                   ball.target_to_approximation().relative_error()});
}

}  // namespace

bool IsUndetermined(const v1::ReKlAtRadius& ball) {
  return ball.target().undetermined() || ball.approximation().undetermined();
}

bool IsFromDraws(const v1::BallMass& mass) { return mass.has_draws_inside(); }

bool IsFromDraws(const v1::ReKlAtRadius& ball) {
  return IsFromDraws(ball.target()) || IsFromDraws(ball.approximation());
}

double LogMassError(const v1::BallMass& mass) {
  // An empty ball has all three at -infinity, whose differences are NaN.
  if (mass.log_mass_lower() == mass.log_mass_upper()) return 0;
  return std::max(mass.log_mass_upper() - mass.log_mass(),
                  mass.log_mass() - mass.log_mass_lower());
}

std::string EstimateFromLogs(double value, double lower, double upper) {
  if (std::isinf(value) && std::isfinite(upper))
    return "< " + FromLog(upper, kDigitsOfDraws);
  if (std::isinf(value) && std::isfinite(lower))
    return "> " + FromLog(lower, kDigitsOfDraws);
  return FromLog(value, kDigitsOfDraws);
}

std::string MassCell(const v1::BallMass& mass) {
  if (mass.undetermined()) return kUndetermined;
  if (!IsFromDraws(mass)) return MassText(mass.log_mass());
  return EstimateFromLogs(mass.log_mass(), mass.log_mass_lower(),
                          mass.log_mass_upper());
}

std::string EffectiveDrawsCell(const v1::BallMass& mass) {
  if (!mass.has_effective_draws()) return "";
  return absl::StrFormat("%.0f", mass.effective_draws());
}

std::string IntervalFromLogs(double lower, double upper) {
  return absl::StrCat("[", FromLog(lower, kDigitsOfDraws), ", ",
                      FromLog(upper, kDigitsOfDraws), "]");
}

Row ComparisonHeader(bool from_draws) {
  if (from_draws) {
    return {"p",       "q",       "q/p",   "95% interval",
            "N(q||p)", "N(p||q)", "ESS p", "ESS q"};
  }
  return {"p", "q", "q/p", "bound on q/p", "N(q||p)", "N(p||q)", "error"};
}

Row ComparisonCells(const v1::ReKlAtRadius& ball, bool from_draws) {
  const v1::Estimate& ratio = ball.log_mass_ratio();
  Row row = {MassCell(ball.target()), MassCell(ball.approximation())};
  if (IsUndetermined(ball)) {
    row.resize(ComparisonHeader(from_draws).size());
    return row;
  }
  if (!ball.has_log_mass_ratio()) {
    row.insert(row.end(), {"", ""});
  } else if (from_draws) {
    row.push_back(
        EstimateFromLogs(ratio.value(), ratio.lower(), ratio.upper()));
    row.push_back(IntervalFromLogs(ratio.lower(), ratio.upper()));
  } else {
    row.push_back(FromLog(ratio.value()));
    row.push_back(SharpInterval(ball.approximation_to_target()));
  }
  row.push_back(Normalized(ball.approximation_to_target()));
  row.push_back(Normalized(ball.target_to_approximation()));
  if (from_draws) {
    row.push_back(EffectiveDrawsCell(ball.target()));
    row.push_back(EffectiveDrawsCell(ball.approximation()));
  } else {
    row.push_back(Rounded(WorstError(ball), 1));
  }
  return row;
}

std::vector<std::string> ComparisonLegend(bool from_draws) {
  std::vector<std::string> lines = {
      "p is the target's mass, and q the approximation's. N is the normalised "
      "RE-KL divergence, which is 0 where they agree throughout the ball."};
  if (from_draws) {
    lines.emplace_back("Draws give only an estimate of a lower bound on N.");
    lines.emplace_back(kEffectiveDrawsLegend);
  }
  return lines;
}

Row ComparisonCsvHeader() {
  return {"radius",
          "log_p",
          "log_q",
          "log_ratio",
          "ratio_lower",
          "ratio_upper",
          "log_divergence_qp",
          "log_normalized_qp",
          "relative_error_qp",
          "log_divergence_pq",
          "log_normalized_pq",
          "relative_error_pq",
          "log_ratio_lower",
          "log_ratio_upper",
          "log_p_lower",
          "log_p_upper",
          "draws_inside_p",
          "effective_draws_p",
          "log_q_lower",
          "log_q_upper",
          "draws_inside_q",
          "effective_draws_q"};
}

Row ComparisonCsvCells(const v1::ReKlAtRadius& ball) {
  const v1::DirectedReKl& forward = ball.approximation_to_target();
  const bool has_ratio = ball.has_log_mass_ratio();
  Row row = {Exact(ball.radius()),
             ExactIf(!ball.target().undetermined(), ball.target().log_mass()),
             ExactIf(!ball.approximation().undetermined(),
                     ball.approximation().log_mass()),
             ExactIf(has_ratio, ball.log_mass_ratio().value()),
             ExactIf(forward.has_ratio_lower(), forward.ratio_lower()),
             ExactIf(forward.has_ratio_upper(), forward.ratio_upper())};
  for (const auto* direction : {&forward, &ball.target_to_approximation()}) {
    row.push_back(Exact(direction->log_divergence()));
    row.push_back(
        ExactIf(direction->has_log_normalized(), direction->log_normalized()));
    row.push_back(Exact(direction->relative_error()));
  }
  constexpr int kRadiusAndMasses = 3;
  if (IsUndetermined(ball))
    std::fill(row.begin() + kRadiusAndMasses, row.end(), "");
  row.push_back(ExactIf(has_ratio, ball.log_mass_ratio().lower()));
  row.push_back(ExactIf(has_ratio, ball.log_mass_ratio().upper()));
  for (const auto* mass : {&ball.target(), &ball.approximation()}) {
    row.push_back(Exact(mass->log_mass_lower()));
    row.push_back(Exact(mass->log_mass_upper()));
    row.push_back(IsFromDraws(*mass) ? absl::StrCat(mass->draws_inside()) : "");
    row.push_back(
        ExactIf(mass->has_effective_draws(), mass->effective_draws()));
  }
  return row;
}

}  // namespace localmass::report
