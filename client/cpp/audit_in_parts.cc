// The client matches the coordinates by the service's own rules, and each part
// then pairs them by position.

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cpp/send_parts.h"
#include "client/cpp/sender.h"
#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/naming/matching.h"
#include "localmass/core/audit.h"

namespace localmass::parts {
namespace {

using AuditRequest = v1::AuditCoordinatesRequest;
using AuditResponse = v1::AuditCoordinatesResponse;

// A search of one pair of known laws takes some tens of microseconds or more.
constexpr int64_t kMostSearchedInOneCall = 65'536;
constexpr int64_t kMostSearchedInPart = 8192;
// A finding takes about 500 bytes of a response.
constexpr int64_t kMostListedInPart = 4096;

Load LoadOfAudit(const Client& client, const CoordinateSource& target,
                 const CoordinateSource& approximation,
                 const AuditRequest& settings, const PartsOptions& options) {
  Load load = {.max_request_bytes = Sender::MaxRequestBytes(client, options),
               .chosen_part = options.coordinates_in_part};
  load.Add(target);
  load.Add(approximation);
  load.Add(settings.center());
  load.Add(settings.radius());
  if (settings.radius().empty() && load.numbers_per_coordinate > 0) {
    load.most_in_one_call = kMostSearchedInOneCall;
    load.most_in_part = kMostSearchedInPart;
  }
  if (settings.every_coordinate()) {
    load.most_in_one_call = kMostSearchedInOneCall;
    load.most_in_part = kMostListedInPart;
  }
  return load;
}

core::NamedCoordinates NamesOf(const CoordinateSource& source) {
  return {source.variables(), source.dimension(), !source.is_draws()};
}

int SeverityOf(v1::Verdict verdict) {
  switch (verdict) {
    case v1::VERDICT_LOST:
      return 3;
    case v1::VERDICT_GAINED:
      return 2;
    case v1::VERDICT_KEPT:
      return 0;
    default:
      return 1;
  }
}

bool RanksBefore(const v1::Finding& a, const v1::Finding& b) {
  if (std::ranges::equal(a.rank(), b.rank()))
    return a.coordinate() < b.coordinate();
  return std::ranges::lexicographical_compare(b.rank(), a.rank());
}

// Joins the parts' answers, which must come in order.
class AuditMerger {
 public:
  AuditMerger(const core::Matching& matching, const AuditRequest& settings)
      : matching_(matching), settings_(settings) {}

  absl::Status Add(const Part& part, AuditResponse& answer) {
    if (std::cmp_not_equal(answer.variables_size(), part.pieces.size()))
      return absl::InternalError(
          "the server summarised other variables than it was sent");
    if (whole_.variables().empty()) Start(answer);
    if (SeverityOf(answer.verdict()) > SeverityOf(whole_.verdict()))
      whole_.set_verdict(answer.verdict());
    for (size_t k = 0; k < part.pieces.size(); ++k)
      AddSummary(part.pieces[k], answer.variables(static_cast<int>(k)));
    AddTotals(answer);
    warnings_.Add(answer.warnings());
    return AddFindings(part, answer);
  }

  AuditResponse Finish() && {
    std::ranges::sort(findings_, RanksBefore);
    for (size_t k = std::max(settings_.plotted_findings(), 0);
         k < findings_.size(); ++k)
      findings_[k].clear_histogram();
    if (settings_.every_coordinate())
      std::ranges::sort(findings_, {}, &v1::Finding::coordinate);
    for (v1::Finding& finding : findings_) {
      finding.set_name(matching_.NameOf(finding.coordinate()));
      finding.set_label(matching_.LabelOf(finding.coordinate()));
      if (!settings_.has_coordinates_in_all_parts()) finding.clear_rank();
      *whole_.add_findings() = std::move(finding);
    }
    whole_.mutable_method()->append(matching_.ClauseOnPositions());
    for (const std::string& name : matching_.target_only)
      whole_.add_target_only(name);
    for (const std::string& name : matching_.approximation_only)
      whole_.add_approximation_only(name);
    for (const auto& [code, message] : matching_.Warnings())
      warnings_.Add(code, message);
    warnings_.Replace(*whole_.mutable_warnings());
    return std::move(whole_);
  }

 private:
  // Takes what is the same in every part.
  void Start(const AuditResponse& first) {
    whole_ = CopyWithout(first, "findings,variables,differing");
    for (const core::MatchedVariable& matched : matching_.variables) {
      v1::VariableSummary& summary = *whole_.add_variables();
      summary.set_name(matched.variable->name);
      if (matched.variable->shape.empty())
        summary.set_label(matching_.LabelOf(matched.start.target));
    }
  }

  void AddSummary(const Piece& piece, const v1::VariableSummary& own) {
    v1::VariableSummary& sum =
        *whole_.mutable_variables(static_cast<int>(piece.array));
    const double share =
        static_cast<double>(piece.count) /
        static_cast<double>(matching_.variables[piece.array].size);
    sum.set_kept(sum.kept() + own.kept());
    sum.set_lost(sum.lost() + own.lost());
    sum.set_gained(sum.gained() + own.gained());
    sum.set_inconclusive(sum.inconclusive() + own.inconclusive());
    sum.set_target_mean_mass(sum.target_mean_mass() +
                             share * own.target_mean_mass());
    sum.set_approximation_mean_mass(sum.approximation_mean_mass() +
                                    share * own.approximation_mean_mass());
  }

  void AddTotals(const AuditResponse& answer) {
    whole_.set_differing(whole_.differing() + answer.differing());
    if (answer.has_draws_needed())
      whole_.set_draws_needed(
          std::max(whole_.draws_needed(), answer.draws_needed()));
    if (answer.has_kept_down_to())
      whole_.set_kept_down_to(
          std::max(whole_.kept_down_to(), answer.kept_down_to()));
    // Rows that differ in any part are distinct.
    if (answer.target_rows().distinct_rows() >
        whole_.target_rows().distinct_rows())
      *whole_.mutable_target_rows() = answer.target_rows();
    if (answer.approximation_rows().distinct_rows() >
        whole_.approximation_rows().distinct_rows())
      *whole_.mutable_approximation_rows() = answer.approximation_rows();
    // A part of one coordinate is independent, whatever the whole is.
    if (answer.has_dependence() &&
        answer.dependence().verdict() != v1::VERDICT_KEPT)
      *whole_.mutable_dependence() = answer.dependence();
  }

  absl::Status AddFindings(const Part& part, AuditResponse& answer) {
    std::vector<int64_t> starts = {0};
    for (const Piece& piece : part.pieces)
      starts.push_back(starts.back() + piece.count);
    for (v1::Finding& finding : *answer.mutable_findings()) {
      if (finding.coordinate() < 0 || finding.coordinate() >= part.coordinates)
        return absl::InternalError(
            "the server listed a coordinate that it was not sent");
      const size_t k = std::ranges::upper_bound(starts, finding.coordinate()) -
                       starts.begin() - 1;
      const Piece& piece = part.pieces[k];
      finding.set_coordinate(
          matching_
              .variables[piece.array]
                        [piece.first + finding.coordinate() - starts[k]]
              .target);
      findings_.push_back(std::move(finding));
    }
    const int listed = settings_.has_max_findings()
                           ? settings_.max_findings()
                           : core::AuditOptions().max_findings;
    if (!settings_.every_coordinate() && std::ssize(findings_) > listed) {
      std::ranges::nth_element(findings_, findings_.begin() + listed,
                               RanksBefore);
      findings_.resize(listed);
    }
    return absl::OkStatus();
  }

  const core::Matching& matching_;
  const AuditRequest& settings_;
  AuditResponse whole_;
  std::vector<v1::Finding> findings_;
  WarningSet warnings_;
};

std::vector<Run> RunsOfSide(const core::Matching& matching, const Part& part,
                            int64_t core::CoordinatePair::*side) {
  std::vector<Run> runs;
  for (const Piece& piece : part.pieces) {
    const core::MatchedVariable& variable = matching.variables[piece.array];
    if (variable.pairs.empty()) {
      AddRun({variable[piece.first].*side, piece.count}, runs);
      continue;
    }
    for (int64_t i = 0; i < piece.count; ++i)
      AddRun({variable[piece.first + i].*side, 1}, runs);
  }
  return runs;
}

absl::StatusOr<v1::Measure> SideOfPart(const CoordinateSource& source,
                                       absl::Span<const Run> runs) {
  return source.dimension() == 1 ? source.Take({{0, 1}})
                                 : TakePart(source, runs);
}

// Each piece is a variable, so that it gets a summary.
void NamePieces(const Part& part, v1::Measure& measure) {
  for (const Piece& piece : part.pieces) {
    v1::Variable& variable = *measure.add_variables();
    variable.set_name(absl::StrCat("v", piece.array));
    variable.add_shape(piece.count);
  }
}

}  // namespace

bool NeedsParts(const Client& client, const CoordinateSource& target,
                const CoordinateSource& approximation,
                const AuditRequest& settings, const PartsOptions& options) {
  const Load load =
      LoadOfAudit(client, target, approximation, settings, options);
  // Parts would lose the dependence. A side of one coordinate stands for them
  // all.
  const auto is_few = [](const CoordinateSource& side) {
    return side.dimension() > 1 &&
           side.dimension() <= core::kMostJointCoordinates;
  };
  const bool examines_dependence =
      (settings.radius().empty() || settings.joint()) &&
      (is_few(target) || is_few(approximation));
  return load.IsLarge() && !(examines_dependence && load.FitsInOneCall());
}

absl::StatusOr<AuditResponse> AuditInParts(
    const Client& client, const CoordinateSource& target,
    const CoordinateSource& approximation, const AuditRequest& settings,
    const PartsOptions& options) {
  if (!NeedsParts(client, target, approximation, settings, options)) {
    AuditRequest request = CopyWithout(settings, "target,approximation");
    LOCALMASS_ASSIGN_OR_RETURN(*request.mutable_target(), TakeWhole(target));
    LOCALMASS_ASSIGN_OR_RETURN(*request.mutable_approximation(),
                               TakeWhole(approximation));
    return Sender::Send(client, request, options.call);
  }
  LOCALMASS_ASSIGN_OR_RETURN(
      const core::Matching matching,
      core::MatchCoordinates(NamesOf(target), NamesOf(approximation)));
  LOCALMASS_RETURN_IF_ERROR(CheckListLength("center", settings.center_size(),
                                            matching.target_dimension));
  LOCALMASS_RETURN_IF_ERROR(CheckListLength("radius", settings.radius_size(),
                                            matching.target_dimension));
  AuditRequest shared =
      CopyWithout(settings, "target,approximation,center,radius");
  if (!shared.has_coordinates_in_all_parts())
    shared.set_coordinates_in_all_parts(matching.coordinates);
  std::vector<Divisible> arrays;
  arrays.reserve(matching.variables.size());
  for (const core::MatchedVariable& variable : matching.variables)
    arrays.push_back({variable.size});
  const Load load =
      LoadOfAudit(client, target, approximation, settings, options);

  AuditMerger merger(matching, settings);
  LOCALMASS_RETURN_IF_ERROR(SendParts(
      arrays, load.CoordinatesInPart(), options,
      [&](const Part& part, const CallOptions& call) -> absl::StatusOr<Merge> {
        const std::vector<Run> runs =
            RunsOfSide(matching, part, &core::CoordinatePair::target);
        AuditRequest request = shared;
        TakeList(settings.center(), runs, *request.mutable_center());
        TakeList(settings.radius(), runs, *request.mutable_radius());
        LOCALMASS_ASSIGN_OR_RETURN(*request.mutable_target(),
                                   SideOfPart(target, runs));
        LOCALMASS_ASSIGN_OR_RETURN(
            *request.mutable_approximation(),
            SideOfPart(approximation,
                       RunsOfSide(matching, part,
                                  &core::CoordinatePair::approximation)));
        NamePieces(part, target.dimension() > 1
                             ? *request.mutable_target()
                             : *request.mutable_approximation());
        absl::StatusOr<AuditResponse> answer =
            Sender::Send(client, request, call);
        if (!answer.ok()) return RefusalOfPart(answer.status(), runs[0].first);
        return [&merger, &part, answer = *std::move(answer)]() mutable {
          return merger.Add(part, answer);
        };
      }));
  return std::move(merger).Finish();
}

}  // namespace localmass::parts
