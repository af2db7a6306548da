#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/report/ball_text.h"
#include "client/report/each_report.h"
#include "client/report/number_text.h"
#include "core/naming/indexed_name.h"
#include "core/numerics/array_kernels.h"
#include "core/numerics/log_math.h"

namespace localmass::report {
namespace {

// The most lines of a table, of one about a known measure, and of one about
// single weights.
constexpr int64_t kMostLines = 100'000;
constexpr int64_t kMostKnownLines = 1000;
constexpr int64_t kMostWeightLines = 10;

// Of the exponentials of `count` values that are `stride` apart.
double LogOfTotal(const double* values, int64_t count, int64_t stride) {
  constexpr int64_t kBlock = 512;
  static constexpr std::array<double, kBlock> kZeros = {};
  std::array<double, kBlock> block;
  double total = core::kLogZero;
  for (int64_t start = 0; start < count; start += kBlock) {
    const int64_t size = std::min(kBlock, count - start);
    for (int64_t i = 0; i < size; ++i) block[i] = values[(start + i) * stride];
    const size_t padded = core::PaddedSize(size);
    std::fill(block.begin() + size, block.begin() + padded, core::kLogZero);
    const core::Exponentials sum =
        core::SumExponentials(block.data(), 1, kZeros.data(), padded);
    total = core::LogAddExp(total, sum.top + std::log(sum.sum));
  }
  return total;
}

// Wide enough to reach the digits of a table.
bool HasWideInterval(const PackedMasses& masses) {
  if (masses.lists().has_log_error()) return false;
  for (int i = 0; i < masses.size(); ++i) {
    if (masses.Upper(i) > masses.Lower(i) + 1e-5) return true;
  }
  return false;
}

double LogMeanMass(const EachSummary::Tally& tally) {
  return std::min(
      0.0, tally.log_total_mass - std::log(static_cast<double>(tally.balls)));
}

// Only all is 100%.
std::string PassedShare(const EachSummary::Tally& tally) {
  const std::string text = Rounded(100 * static_cast<double>(tally.passed) /
                                       static_cast<double>(tally.balls),
                                   3);
  return text == "100" && tally.passed < tally.balls ? ">99.9%" : text + "%";
}

const char* PassesWord(Passes passes) {
  if (passes == Passes::kUndecided) return "undecided";
  return passes == Passes::kYes ? "yes" : "no";
}

Row CellsOfMass(const v1::BallMass& mass) {
  const std::string interval =
      IntervalFromLogs(mass.log_mass_lower(), mass.log_mass_upper());
  if (IsFromDraws(mass)) {
    return {MassCell(mass), interval, absl::StrCat(mass.draws_inside()),
            EffectiveDrawsCell(mass)};
  }
  if (mass.undetermined()) return {kUndetermined, "", ""};
  // Sampling never reached the ball.
  if (std::isinf(mass.log_mass()) && std::isfinite(mass.log_mass_upper()))
    return {"< " + FromLog(mass.log_mass_upper(), 3), "", ""};
  return {MassCell(mass), Rounded(mass.log_mass(), 8),
          Rounded(LogMassError(mass), 1)};
}

}  // namespace

int64_t CountMasses(const EachQuestion& question) {
  int64_t balls = 0;
  for (const VariableBalls& each : question.variables) balls += each.count();
  const int64_t radii = std::max<int64_t>(1, std::ssize(question.radii));
  return std::min(balls, std::numeric_limits<int64_t>::max() / radii) * radii;
}

EachSummary::EachSummary(const EachQuestion& question)
    : question_(question),
      tallies_(question.variables.size() * question.radii.size()) {}

void EachSummary::Add(const PackedMasses& masses) {
  is_from_draws_ |= masses.is_from_draws();
  is_rough_ = is_rough_ || HasWideInterval(masses);
  is_undetermined_ |= masses.lists().undetermined();
  const auto radii = static_cast<int>(question_.radii.size());
  const double log_threshold = std::log(question_.threshold.value_or(1));
  for (const PackedMasses::Stretch& stretch : masses.stretches()) {
    for (int radius = 0; radius < radii; ++radius) {
      Tally tally = TallyOf(stretch.variable, radius);
      const int first = stretch.first_value + radius;
      tally.balls += stretch.balls;
      tally.log_total_mass =
          core::LogAddExp(tally.log_total_mass,
                          LogOfTotal(masses.lists().log_masses().data() + first,
                                     stretch.balls, radii));
      for (int k = 0; question_.threshold && k < stretch.balls; ++k) {
        const Passes passes = masses.Against(log_threshold, first + k * radii);
        tally.passed += passes == Passes::kYes;
        tally.undecided += passes == Passes::kUndecided;
      }
      tallies_[stretch.variable * radii + radius] = tally;
    }
  }
  if (HasLines()) AddLines(masses);
}

EachSummary::Tally EachSummary::TotalOf(size_t radius) const {
  Tally total;
  for (size_t variable = 0; variable < question_.variables.size(); ++variable) {
    const Tally& tally = TallyOf(variable, radius);
    total.balls += tally.balls;
    total.passed += tally.passed;
    total.undecided += tally.undecided;
    total.log_total_mass =
        core::LogAddExp(total.log_total_mass, tally.log_total_mass);
  }
  return total;
}

bool EachSummary::HasGroups() const {
  return absl::c_any_of(question_.variables, [](const VariableBalls& balls) {
    return balls.grouping().group_size() > 1;
  });
}

bool EachSummary::HasLines() const {
  const int64_t most_known = is_network() ? kMostWeightLines : kMostKnownLines;
  return CountMasses(question_) <= (is_from_draws_ ? kMostLines : most_known);
}

std::string EachSummary::Noun() const {
  if (HasGroups()) return "group";
  return is_network() ? "weight" : "parameter";
}

void EachSummary::AddLines(const PackedMasses& masses) {
  for (const PackedMasses::Stretch& stretch : masses.stretches()) {
    const VariableBalls& balls = question_.variables[stretch.variable];
    int i = stretch.first_value;
    for (int k = 0; k < stretch.balls; ++k) {
      for (const double radius : question_.radii) {
        Row line =
            Joined({balls.LabelOf(stretch.first_ball + k), Rounded(radius)},
                   CellsOfMass(masses.At(i)));
        if (question_.threshold) {
          line.emplace_back(
              PassesWord(masses.Against(std::log(*question_.threshold), i)));
        }
        lines_.push_back(std::move(line));
        ++i;
      }
    }
  }
}

Row EachSummary::LineHeader() const {
  Row header = Joined({Noun(), "radius", "mass"},
                      is_from_draws_ ? Row{"95% interval", "draws", "ESS"}
                                     : Row{"log mass", "+/-"});
  if (question_.threshold) header.emplace_back("passes");
  return header;
}

Row EachSummary::TallyCells(const Tally& tally, size_t radius) const {
  std::string mean = FromLog(LogMeanMass(tally), is_rough_ ? 3 : 5);
  if (is_rough_ && std::isinf(tally.log_total_mass)) mean = "none seen";
  if (is_undetermined_) mean = kUndetermined;
  Row cells = {Rounded(question_.radii[radius]), Count(tally.balls), mean};
  if (!question_.threshold) return cells;
  return Joined(std::move(cells), {Count(tally.passed), PassedShare(tally),
                                   Count(tally.undecided)});
}

std::vector<Row> EachSummary::TallyRows() const {
  std::vector<Row> rows = {{is_network() ? "layer" : "variable", "shape",
                            "radius", Noun() + "s", "mean mass"}};
  if (question_.threshold)
    rows[0] = Joined(rows[0], {"pass", "share", "undecided"});
  const size_t radii = question_.radii.size();
  const bool lists_variables = std::ssize(tallies_) <= kMostLines;
  for (size_t i = 0; lists_variables && i < tallies_.size(); ++i) {
    const core::Variable& variable = question_.variables[i / radii].variable();
    rows.push_back(
        Joined({core::LabelOf(variable), absl::StrJoin(variable.shape, "x")},
               TallyCells(tallies_[i], i % radii)));
  }
  for (size_t k = 0; question_.variables.size() > 1 && k < radii; ++k)
    rows.push_back(Joined({"total", ""}, TallyCells(TotalOf(k), k)));
  return rows;
}

std::string EachSummary::Table(
    const v1::ComputeCoordinateMassesResponse& rest) const {
  std::string text;
  if (HasLines()) {
    std::vector<Row> rows = {LineHeader()};
    rows.insert(rows.end(), lines_.begin(), lines_.end());
    text = Aligned(std::move(rows)) + "\n";
  }
  const bool has_arrays = CountMasses(question_) > std::ssize(tallies_);
  if (!HasLines() || (has_arrays && (is_network() || question_.threshold)))
    absl::StrAppend(&text, Aligned(TallyRows()), "\n");
  if (!HasLines())
    absl::StrAppend(&text, "--save and --format csv give every ", Noun(),
                    ".\n");
  if (is_from_draws_ && HasLines())
    absl::StrAppend(&text, kEffectiveDrawsLegend, "\n");
  if (!HasLines() && rest.has_log_error()) {
    absl::StrAppend(&text, "Each log mass x is within ",
                    Rounded(rest.log_error(), 1),
                    " * max(1, |x|) of the truth.\n");
  }
  return absl::StrCat(text, "Method: ", Printable(rest.method()), "\n",
                      WarningLines(rest.warnings()), Conclusion(), "\n");
}

std::string EachSummary::Conclusion() const {
  const auto smallest = absl::c_min_element(question_.radii);
  const Tally total = TotalOf(smallest - question_.radii.begin());
  const std::string ball =
      absl::StrCat("within ", Rounded(*smallest), " of the center");
  if (question_.threshold) {
    std::string text = absl::StrCat(
        "The probability of being ", ball, " is at least ",
        Exact(*question_.threshold), " for ", Count(total.passed), " of ",
        Count(total.balls), " ", Noun(), total.balls == 1 ? "" : "s");
    if (total.undecided > 0) {
      absl::StrAppend(&text, ", and undecided for ", Count(total.undecided),
                      ", whose intervals include that threshold");
    }
    return Sentence(std::move(text));
  }
  if (is_undetermined_) return "The masses are undetermined.";
  if (is_rough_ && std::isinf(total.log_total_mass))
    return absl::StrCat("No ", Noun(), " was seen ", ball, ".");
  return absl::StrCat(
      total.balls == 1 ? "The " + Noun() : "A " + Noun() + " picked at random",
      " is ", ball, " with probability ", is_rough_ ? "about " : "",
      FromLog(LogMeanMass(total), is_rough_ ? 3 : 5), ".");
}

}  // namespace localmass::report
