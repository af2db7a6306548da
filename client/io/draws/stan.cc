#include "client/io/draws/stan.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/cell.h"

namespace localmass::io {
namespace {

// What Stan writes where sig_figs is -1, or older than that setting.
constexpr int kDefaultDigits = 6;
constexpr int kDigitsOfDouble = 17;

bool FitsDigits(double value, int digits) {
  double rounded = 0;
  return absl::SimpleAtod(absl::StrFormat("%.*g", digits, value), &rounded) &&
         rounded == value;
}

}  // namespace

StanRun::StanRun(const Table& table, const TablePart& part)
    : table_(table), part_(part) {
  for (const CsvRows::Comment& comment : part.comments) {
    if (comment.text == "Adaptation terminated") {
      adaptation_ends_.push_back(comment.rows_before);
    }
    auto [name, value] = std::pair<absl::string_view, absl::string_view>(
        absl::StrSplit(comment.text, absl::MaxSplits('=', 1)));
    absl::ConsumeSuffix(&value, "(Default)");
    settings_.emplace(absl::StripAsciiWhitespace(name),
                      absl::StripAsciiWhitespace(value));
  }
  // Another program's comments may also speak of a method.
  if (settings_.contains("stan_version_major") || Column("lp__") ||
      Column("log_p__")) {
    method_ =
        settings_.contains("method") ? settings_["method"] : MethodOfRstan();
  } else {
    settings_.clear();
  }
}

// RStan has no line for the method, but a title and each method's own settings.
std::string StanRun::MethodOfRstan() const {
  const auto found = settings_.find("algorithm");
  const std::string algorithm = found == settings_.end() ? "" : found->second;
  if (Says("Point Estimate") || algorithm == "Newton" ||
      absl::EndsWith(algorithm, "BFGS")) {
    return "optimize";
  }
  if (Says("(test_grad)")) return "diagnose";
  if (Says("(Variational Bayes)") || algorithm == "meanfield" ||
      algorithm == "fullrank") {
    return "variational";
  }
  return settings_.contains("sampler_t") || settings_.contains("warmup")
             ? "sample"
             : "";
}

bool StanRun::Says(absl::string_view words) const {
  return absl::c_any_of(part_.comments, [&](const CsvRows::Comment& comment) {
    return absl::StrContains(comment.text, words);
  });
}

RowKind StanRun::Kind() const {
  // Without the comments, the columns still tell the method.
  if (IsResampled() || (method_.empty() && Column("lp_approx__")))
    return RowKind::kResampled;
  const bool is_approximation =
      method_ == "variational" || method_ == "laplace" ||
      method_ == "pathfinder" || Column("log_g__") || Column("log_q__");
  return is_approximation ? RowKind::kIndependent : RowKind::kChains;
}

int StanRun::SignificantDigits() const {
  if (method_.empty() && !settings_.contains("stan_version_major")) return 0;
  return static_cast<int>(std::clamp<size_t>(
      Count("sig_figs").value_or(kDefaultDigits), 1, kDigitsOfDouble));
}

absl::Status StanRun::CheckDigitsOfDensities(
    absl::Span<const double> densities, std::vector<std::string>& notes) const {
  // Steps of 1 in its logarithm change a weight by up to 65%, and of 0.1 by 5%.
  constexpr int kPlaceThatDecides = 0;
  constexpr int kPlaceThatShows = -1;
  std::vector<double> sizes;
  int digits = SignificantDigits() > 0 ? SignificantDigits() : kDefaultDigits;
  for (const double density : densities) {
    if (!std::isfinite(density) || density == 0) continue;
    sizes.push_back(std::abs(density));
    while (digits < kDigitsOfDouble && !FitsDigits(density, digits)) ++digits;
  }
  if (sizes.empty()) return absl::OkStatus();
  // The upper quartile is the median of the larger of the two columns.
  const auto typical = sizes.begin() + std::ssize(sizes) * 3 / 4;
  std::nth_element(sizes.begin(), typical, sizes.end());
  const int place =
      static_cast<int>(std::floor(std::log10(*typical))) + 1 - digits;
  if (place < kPlaceThatShows) return absl::OkStatus();
  const std::string cause = absl::StrFormat(
      "log densities near %.3g with %d digits are rounded to steps of %g, ",
      *typical, digits, std::pow(10, place));
  const std::string remedy =
      absl::StrCat("; run Stan with sig_figs=",
                   std::min(digits + place + 4, kDigitsOfDouble));
  if (place >= kPlaceThatDecides) {
    return absl::InvalidArgumentError(absl::StrCat(
        cause, "so the weights would be mostly rounding error", remedy));
  }
  notes.push_back(absl::StrCat("The ", cause, "which adds noise to the weights",
                               remedy, "."));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<size_t>> StanRun::DrawRows(
    std::vector<std::string>& notes) const {
  for (const char* other : {"optimize", "optim", "diagnose", "log_prob"}) {
    if (method_ != other) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "it is the output of Stan's method ", method_,
        ", whose rows are not draws; use sample, variational, laplace or "
        "pathfinder"));
  }
  if (adaptation_ends_.size() > 1) {
    return absl::InvalidArgumentError(
        "it holds several chains without their headers, so warm-up rows cannot "
        "be distinguished from draws; give one file for each chain, or join "
        "the files with their headers");
  }
  const size_t first = std::min(RowsBeforeDraws(), part_.rows);
  std::vector<size_t> rows(part_.rows - first);
  std::iota(rows.begin(), rows.end(), part_.first_row + first);

  const std::optional<size_t> promised = PromisedDraws();
  // A run that was stopped may end within a number, which would still parse.
  if (!method_.empty() && part_.ends_within_a_line && !rows.empty() &&
      part_.comments.back().rows_before < part_.rows &&
      (rows.size() != promised || table_.IsShort(rows.back()))) {
    rows.pop_back();
    notes.emplace_back("Left out the last line, which is not complete.");
  }
  if (rows.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it holds no draws",
        method_ == "sample" && first > 0 ? ", only warm-up" : "",
        promised > 0 ? absl::StrCat("; its header promises ", *promised) : ""));
  }
  if (promised && *promised != rows.size()) {
    notes.push_back(absl::StrCat("The header promises ", *promised,
                                 " draws, but the file holds ", rows.size(),
                                 "."));
  }
  if (const std::optional<size_t> column = Column("divergent__")) {
    const auto divergent = absl::c_count_if(rows, [&](size_t row) {
      return ParseCell(table_.Cell(row, *column)).value_or(0) != 0;
    });
    if (divergent > 0) {
      notes.push_back(DivergenceNote(divergent, std::ssize(rows)));
    }
    if (method_.empty() && first == 0) {
      notes.emplace_back(
          "The file lacks Stan's comment lines, so any warm-up rows in it are "
          "read as draws.");
    }
  }
  if (IsResampled()) {
    notes.emplace_back(
        "Pathfinder resampled these draws, so some repeat; "
        "psis_resample=false keeps them distinct.");
  }
  return rows;
}

absl::StatusOr<std::vector<size_t>> StanRun::DensityColumns() const {
  if (IsResampled()) {
    return absl::InvalidArgumentError(
        "Pathfinder has already resampled these draws by their weights, and "
        "--reweight would apply them twice; run it with psis_resample=false");
  }
  if (!Flag("calculate_lp", true)) {
    return absl::InvalidArgumentError(
        "--reweight needs the model's log density; run Stan with "
        "calculate_lp=true");
  }
  if (method_ == "laplace" && !Flag("jacobian", true)) {
    return absl::InvalidArgumentError(
        "without the Jacobian, log_p__ is not the posterior's density on the "
        "unconstrained scale, where the draws were made; for --reweight, run "
        "Stan with jacobian=true");
  }
  const std::optional<size_t> model =
      Column(method_ == "pathfinder" ? "lp__" : "log_p__");
  std::optional<size_t> approximation =
      Column(method_ == "pathfinder" ? "lp_approx__" : "log_g__");
  if (!approximation) approximation = Column("log_q__");
  if (!model || !approximation) {
    return absl::InvalidArgumentError(
        "--reweight needs the log densities that Stan's variational, laplace "
        "and pathfinder methods write, such as log_p__ and log_g__");
  }
  return std::vector{*model, *approximation};
}

std::optional<size_t> StanRun::Column(absl::string_view name) const {
  const auto found = absl::c_find(table_.names(), name);
  if (found == table_.names().end()) return std::nullopt;
  return found - table_.names().begin();
}

std::optional<size_t> StanRun::Count(const std::string& setting) const {
  const auto found = settings_.find(setting);
  uint32_t count = 0;
  if (found == settings_.end() || !absl::SimpleAtoi(found->second, &count)) {
    return std::nullopt;
  }
  return count;
}

// Older versions write 0 and 1, newer ones false and true.
bool StanRun::Flag(const std::string& setting, bool by_default) const {
  const auto found = settings_.find(setting);
  bool flag = false;
  return found != settings_.end() && absl::SimpleAtob(found->second, &flag)
             ? flag
             : by_default;
}

size_t StanRun::Thinned(size_t iterations) const {
  const size_t thin = std::max<size_t>(Count("thin").value_or(1), 1);
  return (iterations + thin - 1) / thin;
}

size_t StanRun::RowsBeforeDraws() const {
  if (method_ == "variational") return 1;
  // Without the comments, ADVI's mean still shows by its densities of 0.
  if (const std::optional<size_t> log_g = Column("log_g__");
      log_g && method_.empty() && part_.rows > 0) {
    return ParseCell(table_.Cell(part_.first_row, *log_g)).value_or(1) == 0 ? 1
                                                                            : 0;
  }
  const size_t while_adapting =
      adaptation_ends_.empty() ? 0 : adaptation_ends_[0];
  // The fixed_param sampler, which has no step size, does no warm-up.
  if (!Flag("save_warmup", false) || !Column("stepsize__")) {
    return while_adapting;
  }
  if (const std::optional<size_t> warmup = Count("num_warmup")) {
    return std::max(while_adapting, Thinned(*warmup));
  }
  // Some versions of RStan write save_warmup=1 whether or not they save it.
  return adaptation_ends_.empty() ? Thinned(Count("warmup").value_or(0))
                                  : while_adapting;
}

std::optional<size_t> StanRun::PromisedDraws() const {
  if (method_ == "variational") return Count("output_samples");
  if (method_ == "laplace") return Count("draws");
  if (IsResampled()) return Count("num_psis_draws");
  if (method_ != "sample") return std::nullopt;
  if (const std::optional<size_t> iterations = Count("num_samples")) {
    return Thinned(*iterations);
  }
  // RStan counts the warm-up among its iterations.
  const std::optional<size_t> all = Count("iter");
  const std::optional<size_t> warmup = Count("warmup");
  if (!all || !warmup || *all < *warmup) return std::nullopt;
  return Thinned(*all - *warmup);
}

bool StanRun::IsResampled() const {
  // A single path's file has the whole run's settings, but its own timing.
  const bool is_single_path = Flag("save_single_paths", false) &&
                              Says("(Pathfinder)") && !Says("(PSIS)");
  return method_ == "pathfinder" && Count("num_paths") != 1 &&
         !is_single_path && Flag("psis_resample", true) &&
         Flag("calculate_lp", true);
}

}  // namespace localmass::io
