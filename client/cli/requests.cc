#include "client/cli/requests.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/fit.h"
#include "client/cli/measures.h"
#include "client/io/formula_names.h"
#include "client/io/json.h"
#include "client/io/message_file.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"
#include "core/naming/indexed_name.h"

namespace localmass::cli {
namespace {

constexpr int kAutomaticRadii = 12;
constexpr int kPlottedFindings = 20;

v1::Balls MakeBalls(const Options& options) {
  v1::Balls balls = BallsAt(options.center, options.radii);
  if (options.radii.empty()) balls.set_automatic_radii(kAutomaticRadii);
  if (options.maximum_norm) balls.set_norm(v1::Balls::NORM_MAXIMUM);
  return balls;
}

v1::ComputeBallMassRequest MassRequest(const Options& options,
                                       Measures measures) {
  v1::ComputeBallMassRequest request;
  if (!measures.sources.target)
    *request.mutable_measure() = std::move(measures.target);
  *request.mutable_balls() = MakeBalls(options);
  return request;
}

v1::ComputeCoordinateMassesRequest EachRequest(const Options& options,
                                               Measures measures) {
  v1::ComputeCoordinateMassesRequest request;
  if (!measures.sources.target)
    *request.mutable_measure() = std::move(measures.target);
  request.mutable_center()->Add(options.center.begin(), options.center.end());
  request.mutable_radii()->Add(options.radii.begin(), options.radii.end());
  if (options.group_axis) request.set_group_axis(*options.group_axis);
  if (options.maximum_norm) request.set_norm(v1::Balls::NORM_MAXIMUM);
  return request;
}

v1::EstimateMassIndexRequest IndexRequest(const Options& options,
                                          Measures measures) {
  v1::EstimateMassIndexRequest request;
  *request.mutable_measure() = std::move(measures.target);
  request.mutable_center()->Add(options.center.begin(), options.center.end());
  return request;
}

v1::ComputeReKlBoundsRequest CompareRequest(const Options& options,
                                            Measures measures) {
  v1::ComputeReKlBoundsRequest request;
  *request.mutable_target() = std::move(measures.target);
  *request.mutable_approximation() = std::move(measures.approximation);
  *request.mutable_balls() = MakeBalls(options);
  if (options.alpha) request.set_alpha(*options.alpha);
  return request;
}

v1::AuditCoordinatesRequest AuditRequest(const Options& options,
                                         Measures measures) {
  v1::AuditCoordinatesRequest request;
  if (!measures.sources.target) {
    *request.mutable_target() = std::move(measures.target);
    *request.mutable_approximation() = std::move(measures.approximation);
  }
  request.mutable_center()->Add(options.center.begin(), options.center.end());
  request.mutable_radius()->Add(options.radii.begin(), options.radii.end());
  if (options.alpha) request.set_alpha(*options.alpha);
  if (options.tolerated_factor)
    request.set_tolerated_factor(*options.tolerated_factor);
  if (options.resolution) request.set_resolution(*options.resolution);
  request.set_joint(options.joint);
  if (options.max_findings) request.set_max_findings(*options.max_findings);
  request.set_every_coordinate(options.every_coordinate);
  request.set_corrected_draws(!options.draws_file.empty());
  return request;
}

v1::ComputeBayesFactorsRequest BayesFactorRequest(const Options& options,
                                                  Measures measures) {
  v1::ComputeBayesFactorsRequest request;
  *request.mutable_posterior() = std::move(measures.target);
  if (measures.prior) *request.mutable_prior() = *std::move(measures.prior);
  request.mutable_center()->Add(options.center.begin(), options.center.end());
  request.mutable_radius()->Add(options.radii.begin(), options.radii.end());
  return request;
}

absl::StatusOr<v1::EstimateMassIndexRequest> LossRequest(
    const Options& options) {
  LOCALMASS_RETURN_IF_ERROR(io::At("--loss", io::CheckUtf8(options.loss)));
  std::vector<std::string> names;
  for (const std::string& list : options.loss_parameters) {
    LOCALMASS_RETURN_IF_ERROR(io::At("--parameters", io::CheckUtf8(list)));
    for (const absl::string_view name : core::SplitNames(list))
      names.emplace_back(name);
  }
  if (names.empty()) names = io::NamesIn(options.loss);
  if (names.empty())
    return absl::InvalidArgumentError("--loss has no parameters");
  if (options.center.size() > 1 && options.center.size() != names.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--at has ", options.center.size(),
        " values; give one for all, or one for each of ", io::Listed(names)));
  }
  v1::EstimateMassIndexRequest request;
  *request.mutable_loss() =
      FormulaLoss(options.loss, names, options.scale.value_or(1));
  request.mutable_center()->Add(options.center.begin(), options.center.end());
  return request;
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
    {"ComputeCoordinateMasses",
     ReadRequest<v1::ComputeCoordinateMassesRequest>},
    {"EstimateMassIndex", ReadRequest<v1::EstimateMassIndexRequest>},
    {"ComputeReKlBounds", ReadRequest<v1::ComputeReKlBoundsRequest>},
    {"AuditCoordinates", ReadRequest<v1::AuditCoordinatesRequest>},
    {"ComputeBayesFactors", ReadRequest<v1::ComputeBayesFactorsRequest>},
    {"AnalyzeModel", ReadRequest<v1::AnalyzeModelRequest>},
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

absl::Status Fill(const Options& options, std::istream& in, StanModels& models,
                  std::ostream& notes, Progress& progress, Question& question) {
  Request& request = question.request;
  if (options.command == Command::kHealth) return absl::OkStatus();
  if (options.command == Command::kCall) return FillCall(options, in, request);
  if (options.command == Command::kLearningCoefficient) {
    LOCALMASS_ASSIGN_OR_RETURN(request, LossRequest(options));
    return absl::OkStatus();
  }
  if (options.command == Command::kFit) {
    absl::StatusOr<io::TableModel> model =
        LoadModel(options, models, notes, progress);
    if (!model.ok()) return model.status();
    request = *std::move(model);
    return absl::OkStatus();
  }
  if (!options.curve_file.empty()) {
    absl::StatusOr<v1::MassCurve> curve = LoadCurve(options, notes);
    if (!curve.ok()) return curve.status();
    *request.emplace<v1::EstimateMassIndexRequest>().mutable_curve() =
        *std::move(curve);
    return absl::OkStatus();
  }
  absl::StatusOr<Measures> measures =
      LoadMeasures(options, models, notes, progress);
  if (!measures.ok()) return measures.status();
  question.sources = measures->sources;
  if (options.each) {
    request = EachRequest(options, *std::move(measures));
  } else if (options.command == Command::kMass) {
    request = MassRequest(options, *std::move(measures));
  } else if (options.command == Command::kIndex) {
    request = IndexRequest(options, *std::move(measures));
  } else if (options.command == Command::kCompare) {
    request = CompareRequest(options, *std::move(measures));
  } else if (options.command == Command::kBayesFactor) {
    request = BayesFactorRequest(options, *std::move(measures));
  } else {
    request = AuditRequest(options, *std::move(measures));
  }
  return absl::OkStatus();
}

// Lays --seed and --tolerance over whatever a request holds.
struct SetAccuracy {
  void operator()(HealthRequest&) const {}
  void operator()(auto& request) const {
    if (options.seed) request.mutable_accuracy()->set_seed(*options.seed);
    if (options.tolerance)
      request.mutable_accuracy()->set_relative_tolerance(*options.tolerance);
  }
  void operator()(io::TableModel& model) const { (*this)(model.request); }
  void operator()(v1::RunBatchRequest& batch) const {
    for (v1::Call& call : *batch.mutable_calls()) {
      if (call.has_compute_ball_mass())
        (*this)(*call.mutable_compute_ball_mass());
      if (call.has_compute_coordinate_masses())
        (*this)(*call.mutable_compute_coordinate_masses());
      if (call.has_estimate_mass_index())
        (*this)(*call.mutable_estimate_mass_index());
      if (call.has_compute_re_kl_bounds())
        (*this)(*call.mutable_compute_re_kl_bounds());
      if (call.has_audit_coordinates())
        (*this)(*call.mutable_audit_coordinates());
      if (call.has_compute_bayes_factors())
        (*this)(*call.mutable_compute_bayes_factors());
      if (call.has_analyze_model()) (*this)(*call.mutable_analyze_model());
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

absl::StatusOr<Question> MakeQuestion(const Options& options, std::istream& in,
                                      StanModels& models, std::ostream& notes,
                                      Progress& progress) {
  Question question;
  absl::Status status = Fill(options, in, models, notes, progress, question);
  if (!status.ok()) return status;
  Request& request = question.request;
  std::visit(SetAccuracy{options}, request);
  if (auto* audit = std::get_if<v1::AuditCoordinatesRequest>(&request);
      audit && !options.report_file.empty() && audit->plotted_findings() == 0) {
    audit->set_plotted_findings(kPlottedFindings);
  }
  if (auto* index = std::get_if<v1::EstimateMassIndexRequest>(&request);
      index && index->has_loss() && !options.report_file.empty()) {
    index->mutable_loss()->set_always_sample(true);
  }
  return question;
}

}  // namespace localmass::cli
