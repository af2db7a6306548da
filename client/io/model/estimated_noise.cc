#include "client/io/model/estimated_noise.h"

#include <array>
#include <cmath>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace localmass::io {
namespace {

// The 97.5% quantiles of the normal law, and of Student's t from one degree of
// freedom on, for as long as they are over 5% larger.
constexpr double kNormalUpperQuantile = 1.96;
constexpr std::array kStudentUpperQuantiles = {
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262,
    2.228,  2.201, 2.179, 2.160, 2.145, 2.131, 2.120, 2.110, 2.101,
    2.093,  2.086, 2.080, 2.074, 2.069, 2.064, 2.060};
constexpr int kMostTermsWritten = 8;

bool IsPlainName(const std::string& name) {
  return !name.empty() && absl::ascii_isalpha(name[0]) &&
         absl::c_all_of(
             name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

// The flags of the same regression with its noise scale as a parameter. Absent
// where they would be long, or a formula could not name the terms.
std::optional<std::string> FlagsThatFitNoise(
    double scale, const TableModel& model, const TableModelOptions& options,
    absl::Span<const std::string> columns) {
  const auto& parameters = model.request.parameters();
  const auto is_column = [&](const std::string& name) {
    return absl::c_any_of(columns, [&](const std::string& column) {
      return absl::EqualsIgnoreCase(column, name);
    });
  };
  if (parameters.size() > kMostTermsWritten || !IsPlainName(options.response) ||
      is_column("sigma")) {
    return std::nullopt;
  }
  std::vector<std::string> terms;
  std::string priors;
  for (int j = 0; j < parameters.size(); ++j) {
    const bool is_intercept = j == 0 && options.intercept;
    const std::string name = (is_intercept ? "" : "b_") + parameters[j];
    if (!IsPlainName(parameters[j]) || is_column(name)) return std::nullopt;
    terms.push_back(is_intercept ? name
                                 : absl::StrCat(name, " * ", parameters[j]));
    if (model.default_scales.empty() || model.default_scales[j] == 0) continue;
    absl::StrAppend(&priors, " --prior '", name, "=normal(0, ",
                    model.default_scales[j], ")'");
  }
  return absl::StrFormat(
      "--formula 'normal_lpdf(%s, %s, sigma)'%s --prior "
      "'sigma=log_normal(%.1f, 3)'%s",
      options.response, absl::StrJoin(terms, " + "), priors, std::log(scale),
      options.priors.empty() ? "" : ", and give your priors these names");
}

}  // namespace

std::optional<v1::Warning> EstimatedNoiseWarning(
    const Residuals& residuals, const TableModel& model,
    const TableModelOptions& options, absl::Span<const std::string> columns) {
  if (residuals.freedom > std::ssize(kStudentUpperQuantiles))
    return std::nullopt;
  const double widening =
      kStudentUpperQuantiles[residuals.freedom - 1] / kNormalUpperQuantile - 1;
  const std::optional<std::string> flags =
      FlagsThatFitNoise(residuals.scale, model, options, columns);
  v1::Warning warning;
  warning.set_code("NOISE_TAKEN_AS_KNOWN");
  warning.set_message(absl::StrFormat(
      "The noise scale is estimated with %d degree%s of freedom, but taken as "
      "known. Allowing for its error makes 95%% intervals %.0f%% wider under "
      "wide priors. P(> 0), and any Bayes factor from this fit or its saved "
      "posterior, can overstate the evidence for an effect. To allow for it, "
      "replace the regression's flags with %s.",
      residuals.freedom, residuals.freedom == 1 ? "" : "s", 100 * widening,
      flags.value_or("a formula that fits the scale, such as --formula "
                     "'normal_lpdf(y, a + b * x, s)', and a --prior for each "
                     "parameter")));
  return warning;
}

}  // namespace localmass::io
