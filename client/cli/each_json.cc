#include "client/cli/each_json.h"

#include <nlohmann/json.hpp>

#include "client/io/json.h"

namespace localmass::cli {

void EachJson::Add(const report::PackedMasses& masses) {
  const v1::ComputeCoordinateMassesResponse& lists = masses.lists();
  whole_.mutable_log_masses()->MergeFrom(lists.log_masses());
  whole_.mutable_draws_inside()->MergeFrom(lists.draws_inside());
  whole_.mutable_effective_draws()->MergeFrom(lists.effective_draws());
  // Some parts may have intervals, and others one error for all their masses.
  for (int i = 0; i < masses.size(); ++i) {
    whole_.add_log_masses_lower(masses.Lower(i));
    whole_.add_log_masses_upper(masses.Upper(i));
  }
}

absl::StatusOr<std::string> EachJson::Text(
    const v1::ComputeCoordinateMassesResponse& rest,
    const report::EachQuestion& question, const report::EachSummary& summary) {
  if (rest.has_log_error()) {
    whole_.set_log_error(rest.log_error());
    whole_.clear_log_masses_lower();
    whole_.clear_log_masses_upper();
  }
  whole_.set_undetermined(rest.undetermined());
  whole_.set_method(rest.method());
  *whole_.mutable_warnings() = rest.warnings();
  absl::StatusOr<std::string> text = io::PrintJson(whole_);
  if (!text.ok() || !question.threshold) return text;

  auto json = nlohmann::ordered_json::parse(*text);
  json["threshold"] = *question.threshold;
  for (size_t i = 0; i < question.variables.size(); ++i) {
    const report::VariableBalls& balls = question.variables[i];
    nlohmann::ordered_json counts = {{"variable", balls.variable().name},
                                     {"balls", balls.count()}};
    for (size_t radius = 0; radius < question.radii.size(); ++radius) {
      counts["passed"].push_back(summary.TallyOf(i, radius).passed);
      counts["undecided"].push_back(summary.TallyOf(i, radius).undecided);
    }
    json["counts"].push_back(counts);
  }
  return json.dump(1) + "\n";
}

}  // namespace localmass::cli
