// The part of response.h that is about audits.

#include "server/convert/response.h"

namespace localmass::server {
namespace {

using server::ToProto;

template <typename List, typename Field>
void Copy(const List& from, Field* to) {
  to->Add(from.begin(), from.end());
}

v1::Verdict ToProto(core::Verdict verdict) {
  switch (verdict) {
    case core::Verdict::kKept:
      return v1::VERDICT_KEPT;
    case core::Verdict::kLost:
      return v1::VERDICT_LOST;
    case core::Verdict::kGained:
      return v1::VERDICT_GAINED;
    case core::Verdict::kInconclusive:
      return v1::VERDICT_INCONCLUSIVE;
  }
  return v1::VERDICT_UNSPECIFIED;
}

void ToProto(const core::RatioTest& from, v1::RatioTest& to) {
  ToProto(from.log_mass_ratio, *to.mutable_log_mass_ratio());
  to.set_risk(from.risk);
}

void ToProto(const core::Histogram& from, v1::Histogram& to) {
  Copy(from.edges, to.mutable_edges());
  Copy(from.target_masses, to.mutable_target_masses());
  Copy(from.approximation_masses, to.mutable_approximation_masses());
}

void ToProto(const core::Scatter& from, v1::Scatter& to) {
  Copy(from.x, to.mutable_x());
  Copy(from.y, to.mutable_y());
  Copy(from.inside, to.mutable_inside());
}

void ToProto(const core::RowCounts& from, v1::RowCounts& to) {
  to.set_rows(from.rows);
  to.set_distinct_rows(from.distinct_rows);
}

void ToProto(const core::CorrectedDraws& from, v1::Draws& to) {
  v1::Matrix& values = *to.mutable_values();
  values.set_rows(from.values.rows);
  values.set_columns(from.values.columns);
  Copy(from.values.values, values.mutable_values());
  Copy(from.log_weights, to.mutable_log_weights());
  Copy(from.chain_lengths, to.mutable_chain_lengths());
}

void ToProto(const core::JointFinding& from, v1::JointFinding& to) {
  Copy(from.coordinates, to.mutable_coordinates());
  Copy(from.names, to.mutable_names());
  Copy(from.labels, to.mutable_labels());
  to.set_verdict(ToProto(from.verdict));
  to.set_differs(from.differs);
  to.set_diagnosis(from.diagnosis);
  to.set_region(from.region);
  ToProto(from.target_log_mass, *to.mutable_target_log_mass());
  ToProto(from.approximation_log_mass, *to.mutable_approximation_log_mass());
  if (from.test) ToProto(*from.test, *to.mutable_test());
  if (from.target_points.x.empty()) return;
  ToProto(from.target_points, *to.mutable_target_points());
  ToProto(from.approximation_points, *to.mutable_approximation_points());
}

void ToProto(const core::Dependence& from, v1::Dependence& to) {
  if (from.verdict) to.set_verdict(ToProto(*from.verdict));
  for (const core::JointFinding& finding : from.findings)
    ToProto(finding, *to.add_findings());
  to.set_method(from.method);
  to.set_counted(from.counted);
}

void ToProto(const core::Finding& from, v1::Finding& to) {
  to.set_coordinate(from.coordinate);
  to.set_name(from.name);
  to.set_label(from.label);
  Copy(from.rank, to.mutable_rank());
  to.set_center(from.center);
  ToProto(from.ball, *to.mutable_ball());
  to.set_order(ToProto(from.order));
  to.set_verdict(ToProto(from.verdict));
  to.set_diagnosis(from.diagnosis);
  if (from.lower) to.set_lower(*from.lower);
  if (from.upper) to.set_upper(*from.upper);
  if (from.test) ToProto(*from.test, *to.mutable_test());
  to.set_differs(from.differs);
  if (from.draws_needed) to.set_draws_needed(*from.draws_needed);
  if (from.kept_down_to) to.set_kept_down_to(*from.kept_down_to);
  to.set_mass_index_note(from.mass_index_note);
  if (!from.histogram.edges.empty())
    ToProto(from.histogram, *to.mutable_histogram());
}

void ToProto(const core::VariableSummary& from, v1::VariableSummary& to) {
  to.set_name(from.name);
  to.set_label(from.label);
  to.set_kept(from.kept);
  to.set_lost(from.lost);
  to.set_gained(from.gained);
  to.set_inconclusive(from.inconclusive);
  to.set_target_mean_mass(from.target_mean_mass);
  to.set_approximation_mean_mass(from.approximation_mean_mass);
}

}  // namespace

void ToProto(const core::Audit& from, v1::AuditCoordinatesResponse& to) {
  to.set_verdict(ToProto(from.verdict));
  for (const core::Finding& finding : from.findings) {
    ToProto(finding, *to.add_findings());
  }
  for (const core::VariableSummary& summary : from.variables) {
    ToProto(summary, *to.add_variables());
  }
  for (const std::string& name : from.target_only) to.add_target_only(name);
  for (const std::string& name : from.approximation_only) {
    to.add_approximation_only(name);
  }
  if (from.pareto_k) to.set_pareto_k(*from.pareto_k);
  to.set_method(from.method);
  ToProto(from.warnings, *to.mutable_warnings());
  if (from.dependence) ToProto(*from.dependence, *to.mutable_dependence());
  to.set_tolerated_factor(from.tolerated_factor);
  if (from.resolution) to.set_resolution(*from.resolution);
  if (from.pareto_k_threshold)
    to.set_pareto_k_threshold(*from.pareto_k_threshold);
  to.set_differing(from.differing);
  if (from.draws_needed) to.set_draws_needed(*from.draws_needed);
  if (from.kept_down_to) to.set_kept_down_to(*from.kept_down_to);
  if (from.target_rows) ToProto(*from.target_rows, *to.mutable_target_rows());
  if (from.approximation_rows)
    ToProto(*from.approximation_rows, *to.mutable_approximation_rows());
  if (from.corrected_draws)
    ToProto(*from.corrected_draws, *to.mutable_corrected_draws());
}

}  // namespace localmass::server
