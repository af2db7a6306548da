#include "client/cli/run.h"

#include <google/protobuf/util/json_util.h>

#include <optional>
#include <utility>

#include "client/cli/options.h"
#include "client/cli/progress.h"
#include "client/cli/requests.h"
#include "client/report/layout.h"
#include "client/report/report.h"
#include "localmass/client.h"
#include "localmass/embedded.h"

namespace localmass::cli {
namespace {

struct Output {
  std::string answer;
  std::string warnings;  // Those that the answer's format has no place for.
};

absl::StatusOr<Output> AsJson(const google::protobuf::Message& response) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  Output output;
  const auto status = google::protobuf::util::MessageToJsonString(
      response, &output.answer, options);
  if (!status.ok()) return absl::InternalError(status.ToString());
  return output;
}

// Sends one kind of request and writes out its response.
class Exchange {
 public:
  Exchange(Client client, const Options& options)
      : client_(std::move(client)),
        call_{.timeout = options.timeout},
        format_(options.format) {}

  absl::StatusOr<Output> operator()(
      const v1::ComputeBallMassRequest& request) const {
    return Render(client_.ComputeBallMass(request, call_));
  }
  absl::StatusOr<Output> operator()(
      const v1::EstimateMassIndexRequest& request) const {
    return Render(client_.EstimateMassIndex(request, call_));
  }
  absl::StatusOr<Output> operator()(
      const v1::ComputeReKlBoundsRequest& request) const {
    return Render(client_.ComputeReKlBounds(request, call_));
  }
  absl::StatusOr<Output> operator()(const v1::RunBatchRequest& request) const {
    const auto response = client_.RunBatch(request, call_);
    if (!response.ok()) return response.status();
    return AsJson(*response);
  }
  absl::StatusOr<Output> operator()(const HealthRequest&) const {
    const absl::Status status = client_.CheckHealth(call_);
    if (!status.ok()) return status;
    if (format_ == Format::kJson) return Output{"{\"status\": \"SERVING\"}\n"};
    if (format_ == Format::kCsv) return Output{"status\nSERVING\n"};
    return Output{"SERVING: the service is taking calls.\n"};
  }

 private:
  template <typename Response>
  absl::StatusOr<Output> Render(
      const absl::StatusOr<Response>& response) const {
    if (!response.ok()) return response.status();
    if (format_ == Format::kJson) return AsJson(*response);
    if (format_ == Format::kTable) return Output{report::Table(*response)};
    return Output{report::Csv(*response),
                  report::WarningLines(response->warnings())};
  }

  Client client_;
  CallOptions call_;
  Format format_;
};

absl::StatusOr<Output> Answer(const Options& options, const Console& console) {
  const absl::StatusOr<Request> request = MakeRequest(options, console.in);
  if (!request.ok()) return request.status();

  // Only now, as the request may have been typed at the same terminal.
  std::optional<Progress> progress;
  if (console.err_is_terminal) progress.emplace(console.err);

  if (options.server.empty()) {
    const auto service = EmbeddedService::Start();
    if (!service.ok()) return service.status();
    return std::visit(Exchange(Client((*service)->channel()), options),
                      *request);
  }
  const auto client = Client::Connect(options.server, options.client);
  if (!client.ok()) return client.status();
  return std::visit(Exchange(*client, options), *request);
}

}  // namespace

int Run(std::vector<std::string> arguments, const Console& console) {
  const auto parsed =
      ParseCommandLine(std::move(arguments), console.out, console.err);
  if (const int* exit_code = std::get_if<int>(&parsed)) return *exit_code;

  const absl::StatusOr<Output> output =
      Answer(*std::get_if<Options>(&parsed), console);
  absl::Status status = output.status();
  if (output.ok()) {
    console.err << output->warnings;
    if (!(console.out << output->answer << std::flush)) {
      status = absl::DataLossError("cannot write to standard output");
    }
  }
  if (status.ok()) return 0;
  console.err << absl::StatusCodeToString(status.code()) << ": "
              << status.message() << "\n";
  return kExitFailure;
}

}  // namespace localmass::cli
