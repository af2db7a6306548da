#include <algorithm>
#include <limits>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cpp/send_parts.h"
#include "client/cpp/sender.h"
#include "core/exec/status_macros.h"
#include "core/naming/groups.h"

namespace localmass::parts {
namespace {

using MassesRequest = v1::ComputeCoordinateMassesRequest;
using MassesResponse = v1::ComputeCoordinateMassesResponse;

constexpr int64_t kMostMassesInPart = 500'000;
// A group's ball takes a contour integral or a convolution.
constexpr int64_t kMostGroupedInPart = 65'536;

bool HasGroups(const CoordinateSource& source, const MassesRequest& settings) {
  return settings.has_group_axis() && !source.variables().empty();
}

Load LoadOfMasses(const Client& client, const CoordinateSource& source,
                  const MassesRequest& settings, const PartsOptions& options) {
  const int64_t most = std::max<int64_t>(
      (settings.has_group_axis() ? kMostGroupedInPart : kMostMassesInPart) /
          std::max(settings.radii_size(), 1),
      1);
  Load load = {.most_in_one_call = most,
               .most_in_part = most,
               .max_request_bytes = Sender::MaxRequestBytes(client, options),
               .chosen_part = options.coordinates_in_part};
  load.Add(source);
  load.Add(settings.center());
  return load;
}

struct GroupedArray {
  int64_t first_coordinate = 0;
  core::Grouping grouping;
};

// Without groups, all the coordinates are one array.
std::vector<GroupedArray> ArraysOf(const CoordinateSource& source,
                                   const MassesRequest& settings) {
  if (!HasGroups(source, settings))
    return {{0, {.groups = source.dimension()}}};
  std::vector<GroupedArray> arrays;
  int64_t first = 0;
  for (const core::Variable& variable : source.variables()) {
    const auto grouping =
        core::Grouping::Of(variable.shape, settings.group_axis());
    arrays.push_back({first, grouping});
    first += grouping.groups * grouping.group_size();
  }
  return arrays;
}

std::vector<Run> RunsOfGroups(absl::Span<const GroupedArray> arrays,
                              const Part& part) {
  std::vector<Run> runs;
  for (const Piece& piece : part.pieces) {
    const auto& [first, grouping] = arrays[piece.array];
    for (int64_t run = 0; run < grouping.runs; ++run)
      AddRun({first + grouping.StartOf(piece.first, run),
              piece.count * grouping.run_length},
             runs);
  }
  return runs;
}

// Each piece becomes an array whose middle axis has its groups.
void NameGroups(absl::Span<const GroupedArray> arrays, const Part& part,
                MassesRequest& request) {
  request.set_group_axis(1);
  for (const Piece& piece : part.pieces) {
    const core::Grouping& grouping = arrays[piece.array].grouping;
    v1::Variable& variable = *request.mutable_measure()->add_variables();
    variable.set_name(absl::StrCat("v", piece.array));
    for (const int64_t length :
         {grouping.runs, piece.count, grouping.run_length})
      variable.add_shape(length);
  }
}

// All of the parts' answers but their lists.
class MassesSummary {
 public:
  void Add(const MassesResponse& answer) {
    if (answer.has_log_error())
      whole_.set_log_error(std::max(whole_.log_error(), answer.log_error()));
    whole_.set_undetermined(whole_.undetermined() || answer.undetermined());
    const std::set<std::string> own = absl::StrSplit(answer.method(), "; ");
    methods_.insert(own.begin(), own.end());
    warnings_.Add(answer.warnings());
  }

  MassesResponse Finish() && {
    whole_.set_method(absl::StrJoin(methods_, "; "));
    warnings_.Replace(*whole_.mutable_warnings());
    return std::move(whole_);
  }

 private:
  MassesResponse whole_;
  std::set<std::string> methods_;
  WarningSet warnings_;
};

absl::Status CheckAnswers(const Part& part, int radii,
                          const MassesResponse& answer) {
  int64_t balls = 0;
  for (const Piece& piece : part.pieces) balls += piece.count;
  if (answer.log_masses_size() == balls * radii) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("the server gave ", answer.log_masses_size(), " masses for ",
                   balls * radii, " balls"));
}

}  // namespace

bool NeedsParts(const Client& client, const CoordinateSource& source,
                const MassesRequest& settings, const PartsOptions& options) {
  return LoadOfMasses(client, source, settings, options).IsLarge();
}

absl::StatusOr<MassesResponse> CoordinateMassesInParts(
    const Client& client, const CoordinateSource& source,
    const MassesRequest& settings, const PartsOptions& options, MassSink sink) {
  LOCALMASS_RETURN_IF_ERROR(
      CheckListLength("center", settings.center_size(), source.dimension()));
  const Load load = LoadOfMasses(client, source, settings, options);
  const std::vector<GroupedArray> arrays = ArraysOf(source, settings);
  std::vector<Divisible> sizes;
  sizes.reserve(arrays.size());
  for (const GroupedArray& array : arrays)
    sizes.push_back({array.grouping.groups, array.grouping.group_size()});
  const MassesRequest shared = CopyWithout(settings, "measure,center");

  MassesSummary summary;
  LOCALMASS_RETURN_IF_ERROR(SendParts(
      sizes, load.IsLarge() ? load.CoordinatesInPart() : source.dimension(),
      options,
      [&](const Part& part, const CallOptions& call) -> absl::StatusOr<Merge> {
        const std::vector<Run> runs = RunsOfGroups(arrays, part);
        MassesRequest request = shared;
        TakeList(settings.center(), runs, *request.mutable_center());
        LOCALMASS_ASSIGN_OR_RETURN(
            *request.mutable_measure(),
            load.IsLarge() ? TakePart(source, runs) : source.Take(runs));
        if (HasGroups(source, settings)) NameGroups(arrays, part, request);
        absl::StatusOr<MassesResponse> answer =
            Sender::Send(client, request, call);
        if (!answer.ok()) return RefusalOfPart(answer.status(), runs[0].first);
        LOCALMASS_RETURN_IF_ERROR(
            CheckAnswers(part, settings.radii_size(), *answer));
        return [&, answer = *std::move(answer)] {
          summary.Add(answer);
          return sink(answer);
        };
      }));
  return std::move(summary).Finish();
}

absl::StatusOr<MassesResponse> JoinedCoordinateMasses(
    const Client& client, const CoordinateSource& source,
    const MassesRequest& settings, const PartsOptions& options) {
  double masses = 0;
  for (const GroupedArray& array : ArraysOf(source, settings))
    masses +=
        static_cast<double>(array.grouping.groups) * settings.radii_size();
  if (masses > std::numeric_limits<int>::max()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the answer would have ", masses,
        " masses, more than a message holds; ask for fewer at a time"));
  }
  MassesResponse whole;
  whole.mutable_log_masses()->Reserve(static_cast<int>(masses));
  LOCALMASS_ASSIGN_OR_RETURN(
      const MassesResponse rest,
      CoordinateMassesInParts(client, source, settings, options,
                              [&](const MassesResponse& part) {
                                whole.MergeFrom(part);
                                return absl::OkStatus();
                              }));
  whole.clear_warnings();
  whole.MergeFrom(rest);
  return whole;
}

}  // namespace localmass::parts
