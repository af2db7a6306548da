#include <cmath>

#include "absl/strings/str_cat.h"
#include "client/report/ball_text.h"
#include "client/report/each_report.h"
#include "client/report/number_text.h"

namespace localmass::report {
namespace {

const char* PassesCell(const EachQuestion& question, const PackedMasses& masses,
                       int i) {
  if (!question.threshold) return "";
  const Passes passes = masses.Against(std::log(*question.threshold), i);
  if (passes == Passes::kUndecided) return "undecided";
  return passes == Passes::kYes ? "true" : "false";
}

}  // namespace

std::string EachCsvHeader() {
  return CommaSeparated(
      {{"variable", "name", "label", "radius", "mass", "log_mass",
        "log_mass_lower", "log_mass_upper", "draws_inside", "effective_draws",
        kUndetermined, "passes"}});
}

std::string EachCsvRows(const EachQuestion& question,
                        const PackedMasses& masses) {
  std::string text;
  for (const PackedMasses::Stretch& stretch : masses.stretches()) {
    const VariableBalls& balls = question.variables[stretch.variable];
    const std::string variable = CsvText(balls.variable().name);
    int i = stretch.first_value;
    for (int k = 0; k < stretch.balls; ++k) {
      const int64_t ball = stretch.first_ball + k;
      const std::string name = CsvText(balls.NameOf(ball));
      const std::string label =
          balls.variable().labels.empty() ? name : CsvText(balls.LabelOf(ball));
      for (const double radius : question.radii) {
        const v1::BallMass mass = masses.At(i);
        const bool known = !mass.undetermined();
        text += CommaSeparated(
            {{variable, name, label, Exact(radius), ExactIf(known, mass.mass()),
              ExactIf(known, mass.log_mass()), Exact(mass.log_mass_lower()),
              Exact(mass.log_mass_upper()),
              IsFromDraws(mass) ? absl::StrCat(mass.draws_inside()) : "",
              ExactIf(mass.has_effective_draws(), mass.effective_draws()),
              known ? "false" : "true", PassesCell(question, masses, i)}});
        ++i;
      }
    }
  }
  return text;
}

}  // namespace localmass::report
