#include "client/cli/run.h"

#include <cerrno>
#include <sstream>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "client/cli/each_file.h"
#include "client/cli/exchange.h"
#include "client/cli/measures.h"
#include "client/cli/options.h"
#include "client/cli/progress.h"
#include "client/cli/requests.h"
#include "client/cli/stan_models.h"
#include "client/io/json.h"
#include "client/io/replace_file.h"
#include "client/io/text.h"
#include "client/report/layout.h"
#include "core/exec/status_macros.h"
#include "localmass/client.h"
#include "localmass/embedded.h"

namespace localmass::cli {
namespace {

absl::StatusOr<Output> PrintMeasure(const Options& options, StanModels& models,
                                    Progress& progress, std::ostream& err) {
  std::ostringstream notes;
  const absl::StatusOr<Measures> measures =
      LoadMeasures(options, models, notes, progress);
  progress.Print(err, notes.str());
  if (!measures.ok()) return measures.status();
  if (options.binary) return Output{measures->target.SerializeAsString()};
  LOCALMASS_ASSIGN_OR_RETURN(std::string json, io::PrintJson(measures->target));
  return Output{std::move(json)};
}

absl::StatusOr<Output> Answer(const Options& options, const Console& console) {
  Progress progress(console.err_is_terminal ? &console.err : nullptr);
  StanModels models(options.seed.value_or(0), progress);
  // The line must stop asking the models before they go.
  const absl::Cleanup end_progress = [&] { progress.End(); };
  if (options.command == Command::kRead)
    return PrintMeasure(options, models, progress, console.err);
  LOCALMASS_RETURN_IF_ERROR(CheckInputIsSpared(options));
  std::ostringstream notes;
  absl::StatusOr<Question> question =
      MakeQuestion(options, console.in, models, notes, progress);
  progress.Print(console.err, notes.str());
  if (!question.ok()) return question.status();

  progress.Begin("Working", [&] { return models.Effort(); });
  const auto ask = [&](const Client& client) {
    return Ask({client, options, models, progress, console.out}, notes.str(),
               *question);
  };
  if (options.server.empty()) {
    const auto service = EmbeddedService::Start(
        {.max_request_bytes = options.client.max_request_bytes});
    if (!service.ok()) return service.status();
    return ask(Client((*service)->channel()));
  }
  const auto client = Client::Connect(options.server, options.client);
  if (!client.ok()) return client.status();
  return ask(*client);
}

}  // namespace

int Run(std::vector<std::string> arguments, const Console& console) {
  const auto parsed =
      ParseCommandLine(std::move(arguments), console.out, console.err);
  if (const int* exit_code = std::get_if<int>(&parsed)) return *exit_code;

  const Options& options = *std::get_if<Options>(&parsed);
  const absl::StatusOr<Output> output = Answer(options, console);
  absl::Status status = output.status();
  if (output.ok()) {
    // First, since whoever reads the standard output may stall or be gone.
    status = output->saving;
    if (!options.report_file.empty())
      status.Update(io::ReplaceFile(options.report_file, output->page));
    console.err << output->remarks;
    errno = output->printing_error;
    if (!(console.out << output->answer << std::flush)) {
      // A reader that has seen enough, as head has, is no fault to report.
      if (errno == EPIPE && status.ok()) return kExitFailure;
      status.Update(absl::DataLossError("cannot write to standard output"));
    }
  }
  if (status.ok()) return output->exit_code;
  console.err << absl::StatusCodeToString(status.code()) << ": "
              << report::Printable(status.message()) << "\n";
  for (const std::string& line : io::LinesToRun(status))
    console.err << report::Printable(line) << "\n";
  return kExitFailure;
}

}  // namespace localmass::cli
