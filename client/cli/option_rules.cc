#include "client/cli/option_rules.h"

#include <filesystem>
#include <iterator>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/flag_values.h"
#include "client/io/draws/rename.h"
#include "client/stan/argument.h"

namespace localmass::cli {
namespace {

std::string Choices(const CLI::App& command) {
  std::vector<std::string> words;
  for (const char* name :
       {"--dimension", "--drop-missing", "--pooled", "--reweight", "--at",
        "--radius", "--norm", "--alpha", "--factor", "--resolution", "--joint",
        "--start", "--scale"}) {
    const CLI::Option* option = command.get_option_no_throw(name);
    if (option == nullptr || option->empty()) continue;
    words.emplace_back(name);
    if (option->get_expected_min() > 0) words.push_back(option->results()[0]);
  }
  return absl::StrJoin(words, " ");
}

// A program states its whole model, so the flags that make one do not apply.
void FinishFitOfProgram(const stan::StanFiles& files, const CLI::App& command,
                        const RawFlags& raw, Options& options) {
  for (const char* name :
       {"--response", "--family", "--predictors", "--no-intercept",
        "--noise-scale", "--formula", "--prior", "--categorical",
        "--drop-missing", "--held-out", "--temper", "--save-posterior"}) {
    if (command.count(name) == 0) continue;
    throw CLI::ValidationError(
        absl::StrCat(name, " applies to a table, not to a Stan program"));
  }
  if (!raw.selections.empty())
    throw CLI::ValidationError(
        "a Stan program is fitted whole, without --select");
  if (!raw.stan_data.empty() && !files.data.empty())
    throw CLI::ValidationError(
        "give the data after the # or in --data, not both");
  if (!raw.stan_data.empty())
    options.data_file = absl::StrCat(files.program, "#", raw.stan_data);
  options.measure = options.data_file;
}

void FinishFit(const CLI::App& command, RawFlags& raw, Options& options) {
  if (const auto files = stan::ParseArgument(options.data_file)) {
    FinishFitOfProgram(*files, command, raw, options);
    return;
  }
  if (!raw.stan_data.empty())
    throw CLI::ValidationError(
        "--data needs a Stan program, as in fit model.stan");
  io::TableModelOptions& model = options.model;
  if (!model.family && model.formula.empty())
    throw CLI::ValidationError(
        "fit needs --family gaussian, logistic or poisson, or a --formula");
  if (model.family && model.response.empty())
    throw CLI::ValidationError("--family needs --response");
  if (model.noise_scale && model.family != io::RegressionFamily::kGaussian)
    throw CLI::ValidationError("--noise-scale needs --family gaussian");
  if (!raw.selections.empty()) {
    if (!model.family || !model.predictors.empty()) {
      throw CLI::ValidationError(
          "in a fit, --select means --predictors; use it with --family, and "
          "give only one of the two");
    }
    model.predictors = std::exchange(raw.selections, {});
  }
  const auto path = [](const std::string& file) {
    return std::filesystem::path(file).lexically_normal();
  };
  if (!options.laplace_file.empty() &&
      path(options.laplace_file) == path(options.posterior_file)) {
    throw CLI::ValidationError(
        "--save-laplace and --save-posterior need a file each");
  }
}

void FinishBayesFactor(const CLI::App& command, Options& options) {
  if (command.count("POSTERIOR") == 0)
    std::swap(options.measure, options.prior);
  if (options.measure.empty()) {
    throw CLI::ValidationError(
        "bayes-factor needs a PRIOR and a POSTERIOR, or one saved fit");
  }
}

void CheckEach(const Options& options) {
  if (options.radii.empty()) {
    throw CLI::ValidationError(
        "--each needs --radii, the size of each parameter's ball, as in "
        "--radii 0.01");
  }
  if (!options.report_file.empty()) {
    throw CLI::ValidationError(
        "there is no --report of --each; keep its masses with --save or "
        "--format csv");
  }
}

}  // namespace

void FinishOptions(const CLI::App& command, RawFlags& raw, Options& options) {
  if (options.command == Command::kIndex && options.measure.empty() &&
      options.curve_file.empty()) {
    throw CLI::ValidationError("index needs a MEASURE or --curve FILE");
  }
  if (options.command == Command::kAudit && options.approximation.empty() &&
      !options.draws.reweight) {
    throw CLI::ValidationError("audit needs an APPROXIMATION or --reweight");
  }
  if (options.command == Command::kAudit && options.radii.empty() &&
      (options.at_mode || !options.center.empty())) {
    throw CLI::ValidationError(
        "--at needs --radius in an audit; leave out both to search regions of "
        "every size and place");
  }
  if (options.command == Command::kFit) FinishFit(command, raw, options);
  if (options.command == Command::kBayesFactor)
    FinishBayesFactor(command, options);
  if (options.each) CheckEach(options);
  if (!options.start.empty() && !stan::ParseArgument(options.measure) &&
      !stan::ParseArgument(options.approximation) &&
      !stan::ParseArgument(options.prior)) {
    throw CLI::ValidationError(
        "--start needs a Stan program, as in 'model.stan#data.json'");
  }
  if (!options.draws_file.empty() && !stan::ParseArgument(options.measure)) {
    throw CLI::ValidationError(
        "--save-draws needs a Stan program for the TARGET");
  }
  options.choices = Choices(command);
  if (!raw.selections.empty()) {
    if (options.measure.empty())
      throw CLI::ValidationError("--select needs a MEASURE");
    options.draws.select = absl::StrJoin(raw.selections, ",");
    absl::StrAppend(&options.choices, options.choices.empty() ? "" : " ",
                    "--select ", options.draws.select);
  }
  for (const std::string& list : raw.renames) {
    const auto renames = io::ParseRenames(list);
    if (!renames.ok()) {
      throw CLI::ValidationError("--rename",
                                 std::string(renames.status().message()));
    }
    absl::c_copy(*renames, std::back_inserter(options.draws.renames));
    absl::StrAppend(&options.choices, options.choices.empty() ? "" : " ",
                    "--rename ", list);
  }
  for (const std::string& definition : raw.definitions) {
    if (const absl::Status status = options.derivation.Add(definition);
        !status.ok())
      throw CLI::ValidationError("--derive", std::string(status.message()));
    absl::StrAppend(&options.choices, options.choices.empty() ? "" : " ",
                    "--derive '", definition, "'");
  }
  if (options.command == Command::kRead &&
      (!options.report_file.empty() ||
       raw.format.value_or(Format::kJson) != Format::kJson)) {
    throw CLI::ValidationError("read prints only json, or --binary");
  }
  if (!options.report_file.empty() &&
      (options.command == Command::kHealth || options.rpc == "RunBatch")) {
    throw CLI::ValidationError("there is no --report of health or a batch");
  }
  if (!options.report_file.empty() && options.rpc == "ComputeCoordinateMasses")
    throw CLI::ValidationError("there is no --report of " + options.rpc);
  // What read prints is no request, so only protobuf limits it.
  options.client.max_request_bytes = raw.max_request_bytes.value_or(
      options.command == Command::kRead ? kLargestMessage
                                        : options.client.max_request_bytes);
  const bool is_call = options.command == Command::kCall;
  options.format =
      raw.format.value_or(is_call ? Format::kJson : Format::kTable);
  if (options.rpc == "RunBatch" && options.format != Format::kJson) {
    throw CLI::ValidationError("a batch is printed only as json");
  }
  if (raw.use_tls || !(raw.tls.ca_file + raw.tls.certificate_file +
                       raw.tls.key_file + raw.tls.server_name)
                          .empty()) {
    if (options.server.empty())
      throw CLI::ValidationError("TLS needs --server");
    options.client.tls = raw.tls;
  }
}

}  // namespace localmass::cli
