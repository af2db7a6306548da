#include "client/cli/mode.h"

#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cpp/model_request.h"
#include "client/io/text.h"
#include "client/report/layout.h"
#include "client/report/number_text.h"

namespace localmass::cli {
namespace {

using Point = google::protobuf::RepeatedField<double>;

struct FoundMode {
  Point point;  // As a center: one value may stand for all, and none for 0.
  google::protobuf::RepeatedPtrField<v1::Warning> warnings;
};

absl::StatusOr<FoundMode> FindMode(const Client& client, const Options& options,
                                   const v1::Measure& measure);

absl::StatusOr<FoundMode> OfPosterior(const Client& client,
                                      const Options& options,
                                      const v1::Measure& measure) {
  v1::AnalyzeModelRequest request = internal::ModelRequest(measure);
  request.set_laplace_only(true);
  request.mutable_accuracy()->set_seed(options.seed.value_or(0));
  const auto response =
      client.AnalyzeModel(request, {.timeout = options.timeout});
  if (!response.ok()) return response.status();
  if (response->maximum_a_posteriori().empty()) {
    std::string message = "the posterior has no MAP";
    for (const v1::Warning& warning : response->warnings())
      absl::StrAppend(&message, "; ", warning.message());
    return absl::InvalidArgumentError(message);
  }
  return FoundMode{response->maximum_a_posteriori(), response->warnings()};
}

absl::StatusOr<FoundMode> OfMarginal(const Client& client,
                                     const Options& options,
                                     const v1::Marginal& marginal) {
  absl::StatusOr<FoundMode> mode =
      FindMode(client, options, marginal.measure());
  if (!mode.ok() || mode->point.size() <= 1) return mode;
  const Point whole = std::exchange(mode->point, {});
  for (const int64_t coordinate : marginal.coordinates()) {
    if (coordinate < 0 || coordinate >= whole.size()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the marginal takes coordinate ", coordinate,
                       " of a measure that has ", whole.size()));
    }
    mode->point.Add(whole[static_cast<int>(coordinate)]);
  }
  return mode;
}

absl::StatusOr<FoundMode> FindMode(const Client& client, const Options& options,
                                   const v1::Measure& measure) {
  switch (measure.kind_case()) {
    case v1::Measure::kGaussian:
      return FoundMode{measure.gaussian().mean()};
    case v1::Measure::kNormal:
      return FoundMode{measure.normal().loc()};
    case v1::Measure::kNormalOrAtom:
      return FoundMode{measure.normal_or_atom().loc()};
    case v1::Measure::kLaplace:
      return FoundMode{measure.laplace().loc()};
    case v1::Measure::kCauchy:
      return FoundMode{measure.cauchy().loc()};
    case v1::Measure::kHorseshoe:
      return FoundMode{measure.horseshoe().loc()};
    case v1::Measure::kStudentT:
      return FoundMode{measure.student_t().loc()};
    case v1::Measure::kHalfNormal:
    case v1::Measure::kHalfCauchy:
    case v1::Measure::kHalfStudentT:
    case v1::Measure::kExponential:
      return FoundMode{};
    case v1::Measure::kIndependent:
      return FindMode(client, options, measure.independent());
    case v1::Measure::kPosterior:
      return OfPosterior(client, options, measure);
    case v1::Measure::kMarginal:
      return OfMarginal(client, options, measure.marginal());
    case v1::Measure::kDerived:
      // The image of a mode is not the mode of the image.
      return absl::InvalidArgumentError(
          "derived quantities have no known mode; give the point's "
          "coordinates");
    case v1::Measure::KIND_NOT_SET:
      return FoundMode{};  // The call itself will say what the measure lacks.
    default:
      return absl::InvalidArgumentError(
          "the mode is known only for a posterior, a Gaussian, or a family "
          "such as cauchy or half_normal; give the point's coordinates");
  }
}

std::string PointText(const Point& point) {
  std::vector<std::string> coordinates;
  for (const double coordinate : point)
    coordinates.push_back(report::Rounded(coordinate, 6));
  return point.empty() ? "0" : io::Listed(coordinates);
}

// A request's first measure and its center. Null where it has none.
struct Parts {
  const v1::Measure* measure = nullptr;
  Point* center = nullptr;
};

Parts PartsOf(Request& request) {
  if (auto* mass = std::get_if<v1::ComputeBallMassRequest>(&request))
    return {&mass->measure(), mass->mutable_balls()->mutable_center()};
  if (auto* each = std::get_if<v1::ComputeCoordinateMassesRequest>(&request))
    return {&each->measure(), each->mutable_center()};
  if (auto* index = std::get_if<v1::EstimateMassIndexRequest>(&request))
    return {&index->measure(), index->mutable_center()};
  if (auto* compare = std::get_if<v1::ComputeReKlBoundsRequest>(&request))
    return {&compare->target(), compare->mutable_balls()->mutable_center()};
  if (auto* audit = std::get_if<v1::AuditCoordinatesRequest>(&request))
    return {&audit->target(), audit->mutable_center()};
  return {};
}

}  // namespace

absl::StatusOr<std::string> CenterOnMode(const Client& client,
                                         const Options& options,
                                         Request& request) {
  const Parts parts = PartsOf(request);
  if (!options.at_mode || parts.measure == nullptr) return "";
  const absl::StatusOr<FoundMode> mode =
      FindMode(client, options, *parts.measure);
  if (!mode.ok()) return io::At("--at mode", mode.status());
  *parts.center = mode->point;
  return report::NoteLines({"The mode is at " + PointText(mode->point) + "."}) +
         report::WarningLines(mode->warnings);
}

}  // namespace localmass::cli
