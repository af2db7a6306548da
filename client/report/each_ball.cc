#include "client/report/each_ball.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/naming/indexed_name.h"

namespace localmass::report {
namespace {

absl::Status ListsDoNotFit() {
  return absl::InternalError("the masses do not fit the measure's variables");
}

}  // namespace

VariableBalls::VariableBalls(const core::Variable& variable,
                             std::optional<int> group_axis)
    : variable_(&variable),
      grouping_(core::Grouping::Of(variable.shape, group_axis)) {
  if (grouping_.has_axis)
    axis_ = *group_axis + (*group_axis < 0 ? std::ssize(variable.shape) : 0);
}

std::vector<int64_t> VariableBalls::Shape() const {
  return grouping_.has_axis ? std::vector{count()} : variable_->shape;
}

std::string VariableBalls::NameOf(int64_t ball) const {
  if (!grouping_.has_axis) return core::NameAt(*variable_, ball);
  std::vector<std::string> keys(variable_->shape.size(), ":");
  keys[axis_] = absl::StrCat(ball);
  return absl::StrCat(variable_->name, "[", absl::StrJoin(keys, ","), "]");
}

std::string VariableBalls::LabelOf(int64_t ball) const {
  const std::vector<std::string>& labels = variable_->labels;
  if (labels.empty()) return NameOf(ball);
  if (grouping_.group_size() == 1) return labels[ball];
  // A slice's labels have more keys than it has axes, so the keys that stay
  // are found as those that the group's two ends share.
  const int64_t end =
      grouping_.StartOf(ball, grouping_.runs - 1) + grouping_.run_length;
  auto first = core::ParseIndexedName(labels[grouping_.StartOf(ball, 0)]);
  const auto last = core::ParseIndexedName(labels[end - 1]);
  if (!first || !last || first->keys.size() != last->keys.size())
    return NameOf(ball);
  for (size_t k = 0; k < first->keys.size(); ++k) {
    if (first->keys[k] != last->keys[k]) first->keys[k] = ":";
    // In a slice a number is a position from 0, whatever the file counts from.
    if (core::KeyNumber(first->keys[k])) return NameOf(ball);
  }
  return absl::StrCat(first->array, "[", absl::StrJoin(first->keys, ","), "]");
}

v1::BallMass PackedMasses::At(int i) const {
  v1::BallMass mass;
  mass.set_log_mass(lists_->log_masses(i));
  mass.set_mass(std::exp(mass.log_mass()));
  mass.set_log_mass_lower(Lower(i));
  mass.set_log_mass_upper(Upper(i));
  if (is_from_draws()) mass.set_draws_inside(lists_->draws_inside(i));
  if (!lists_->effective_draws().empty())
    mass.set_effective_draws(lists_->effective_draws(i));
  mass.set_undetermined(lists_->undetermined());
  return mass;
}

absl::StatusOr<PackedMasses> BallCursor::Next(
    const v1::ComputeCoordinateMassesResponse& lists) {
  PackedMasses masses(lists);
  const int size = masses.size();
  const auto radii = static_cast<int>(question_.radii.size());
  const auto fits = [size](const auto& list, bool may_be_empty) {
    return list.size() == size || (may_be_empty && list.empty());
  };
  if (radii == 0 || size % radii != 0 ||
      !fits(lists.log_masses_lower(), lists.has_log_error()) ||
      !fits(lists.log_masses_upper(), lists.has_log_error()) ||
      !fits(lists.draws_inside(), true) ||
      !fits(lists.effective_draws(), true)) {
    return ListsDoNotFit();
  }
  for (int value = 0; value < size;) {
    if (variable_ == question_.variables.size()) return ListsDoNotFit();
    const int64_t left = question_.variables[variable_].count() - ball_;
    const auto balls =
        static_cast<int>(std::min<int64_t>(left, (size - value) / radii));
    masses.stretches_.push_back({variable_, ball_, balls, value});
    value += balls * radii;
    ball_ += balls;
    if (balls == left) {
      ++variable_;
      ball_ = 0;
    }
  }
  return masses;
}

absl::Status BallCursor::CheckEnd() const {
  return variable_ == question_.variables.size() ? absl::OkStatus()
                                                 : ListsDoNotFit();
}

}  // namespace localmass::report
