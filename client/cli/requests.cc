#include "client/cli/requests.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/io/curve.h"
#include "client/io/json.h"
#include "client/io/measure_argument.h"
#include "client/io/message_file.h"
#include "client/io/text.h"

namespace localmass::cli {
namespace {

constexpr int kAutomaticRadii = 12;

// For a measure or a curve, which may state its own.
template <typename Message>
absl::Status SetDimension(const Options& options, Message& message) {
  if (!options.dimension) return absl::OkStatus();
  if (message.dimension() != 0 && message.dimension() != *options.dimension) {
    return absl::InvalidArgumentError(
        absl::StrCat("--dimension is ", *options.dimension,
                     ", but the input gives ", message.dimension()));
  }
  message.set_dimension(*options.dimension);
  return absl::OkStatus();
}

absl::Status FillMeasure(const std::string& argument, const Options& options,
                         v1::Measure& measure) {
  absl::StatusOr<v1::Measure> read = io::ReadMeasure(argument);
  if (!read.ok()) return read.status();
  measure = *std::move(read);
  return SetDimension(options, measure);
}

absl::Status FillCurve(const Options& options, v1::MassCurve& curve) {
  absl::StatusOr<v1::MassCurve> read = io::ReadCurve(options.curve_file);
  if (!read.ok()) return read.status();
  curve = *std::move(read);
  if (curve.dimension() == 0 && !options.dimension) {
    return absl::InvalidArgumentError(absl::StrCat(
        options.curve_file,
        " does not give the dimension of the space; add --dimension N"));
  }
  return SetDimension(options, curve);
}

v1::Balls MakeBalls(const Options& options) {
  v1::Balls balls = BallsAt(options.center, options.radii);
  if (options.radii.empty()) balls.set_automatic_radii(kAutomaticRadii);
  if (options.maximum_norm) balls.set_norm(v1::Balls::NORM_MAXIMUM);
  return balls;
}

absl::Status FillMass(const Options& options,
                      v1::ComputeBallMassRequest& request) {
  *request.mutable_balls() = MakeBalls(options);
  return FillMeasure(options.measure, options, *request.mutable_measure());
}

absl::Status FillIndex(const Options& options,
                       v1::EstimateMassIndexRequest& request) {
  if (!options.curve_file.empty())
    return FillCurve(options, *request.mutable_curve());
  request.mutable_center()->Add(options.center.begin(), options.center.end());
  return FillMeasure(options.measure, options, *request.mutable_measure());
}

absl::Status FillCompare(const Options& options,
                         v1::ComputeReKlBoundsRequest& request) {
  *request.mutable_balls() = MakeBalls(options);
  if (options.alpha) request.set_alpha(*options.alpha);
  absl::Status status =
      FillMeasure(options.measure, options, *request.mutable_target());
  if (!status.ok()) return status;
  return FillMeasure(options.approximation, options,
                     *request.mutable_approximation());
}

template <typename Message>
absl::Status ReadRequest(const std::string& file, std::istream& in,
                         Request& request) {
  auto& message = request.emplace<Message>();
  if (file != "-") return io::ReadMessageFile(file, message);
  const absl::StatusOr<std::string> text = io::ReadText(in);
  return io::At("standard input",
                text.ok() ? io::ParseJson(*text, message) : text.status());
}

struct Rpc {
  const char* name;
  absl::Status (*read)(const std::string& file, std::istream& in,
                       Request& request);
};

constexpr Rpc kRpcs[] = {
    {"ComputeBallMass", ReadRequest<v1::ComputeBallMassRequest>},
    {"EstimateMassIndex", ReadRequest<v1::EstimateMassIndexRequest>},
    {"ComputeReKlBounds", ReadRequest<v1::ComputeReKlBoundsRequest>},
    {"RunBatch", ReadRequest<v1::RunBatchRequest>},
};

absl::Status FillCall(const Options& options, std::istream& in,
                      Request& request) {
  for (const Rpc& rpc : kRpcs) {
    if (options.rpc == rpc.name)
      return rpc.read(options.request_file, in, request);
  }
  return absl::InvalidArgumentError("there is no RPC " + options.rpc);
}

// Lays --seed and --tolerance over whatever a request holds.
struct SetAccuracy {
  void operator()(HealthRequest&) const {}
  void operator()(auto& request) const {
    if (options.seed) request.mutable_accuracy()->set_seed(*options.seed);
    if (options.tolerance)
      request.mutable_accuracy()->set_relative_tolerance(*options.tolerance);
  }
  void operator()(v1::RunBatchRequest& batch) const {
    for (v1::Call& call : *batch.mutable_calls()) {
      if (call.has_compute_ball_mass())
        (*this)(*call.mutable_compute_ball_mass());
      if (call.has_estimate_mass_index())
        (*this)(*call.mutable_estimate_mass_index());
      if (call.has_compute_re_kl_bounds())
        (*this)(*call.mutable_compute_re_kl_bounds());
    }
  }

  const Options& options;
};

}  // namespace

std::vector<std::string> RpcNames() {
  std::vector<std::string> names;
  for (const Rpc& rpc : kRpcs) names.emplace_back(rpc.name);
  return names;
}

absl::StatusOr<Request> MakeRequest(const Options& options, std::istream& in) {
  Request request;
  absl::Status status;
  switch (options.command) {
    case Command::kMass:
      status = FillMass(options, request.emplace<v1::ComputeBallMassRequest>());
      break;
    case Command::kIndex:
      status =
          FillIndex(options, request.emplace<v1::EstimateMassIndexRequest>());
      break;
    case Command::kCompare:
      status =
          FillCompare(options, request.emplace<v1::ComputeReKlBoundsRequest>());
      break;
    case Command::kCall:
      status = FillCall(options, in, request);
      break;
    case Command::kHealth:
      break;
  }
  if (!status.ok()) return status;
  std::visit(SetAccuracy{options}, request);
  return request;
}

}  // namespace localmass::cli
