// Which ball each of the packed values of ComputeCoordinateMasses is about.

#ifndef LOCALMASS_CLIENT_REPORT_EACH_BALL_H_
#define LOCALMASS_CLIENT_REPORT_EACH_BALL_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/naming/groups.h"
#include "localmass/core/variable.h"
#include "localmass/v1/ball_mass.pb.h"
#include "localmass/v1/coordinate_masses.pb.h"

namespace localmass::report {

// The balls of a variable's elements or groups. The variable must outlive it.
class VariableBalls {
 public:
  VariableBalls(const core::Variable& variable, std::optional<int> group_axis);

  const core::Variable& variable() const { return *variable_; }
  const core::Grouping& grouping() const { return grouping_; }
  int64_t count() const { return grouping_.groups; }
  // The variable's own, or for groups a vector's.
  std::vector<int64_t> Shape() const;
  // "w[3,:]", counting from 0.
  std::string NameOf(int64_t ball) const;
  // The same with the file's labels, as in "theta[Choate,:]".
  std::string LabelOf(int64_t ball) const;

 private:
  const core::Variable* variable_;
  core::Grouping grouping_;
  int64_t axis_ = 0;
};

struct EachQuestion {
  std::vector<VariableBalls> variables;
  std::vector<double> radii;
  std::optional<double> threshold;
  // Whether masses that do not come from draws are those of weights.
  bool is_from_file = false;
};

enum class Passes { kNo, kYes, kUndecided };

// The lists of a response or of a part of one, which must outlive it.
class PackedMasses {
 public:
  // Consecutive balls of one variable.
  struct Stretch {
    size_t variable = 0;
    int64_t first_ball = 0;
    int balls = 0;
    int first_value = 0;
  };

  const v1::ComputeCoordinateMassesResponse& lists() const { return *lists_; }
  const std::vector<Stretch>& stretches() const { return stretches_; }
  int size() const { return lists_->log_masses_size(); }
  bool is_from_draws() const { return !lists_->draws_inside().empty(); }

  double Lower(int i) const {
    if (!lists_->has_log_error()) return lists_->log_masses_lower(i);
    return lists_->log_masses(i) - Error(i);
  }
  double Upper(int i) const {
    if (!lists_->has_log_error()) return lists_->log_masses_upper(i);
    return std::min(0.0, lists_->log_masses(i) + Error(i));
  }
  // Whether the mass is at least the threshold, by its whole interval.
  Passes Against(double log_threshold, int i) const {
    const bool could_pass = Upper(i) >= log_threshold;
    const bool could_fail = Lower(i) < log_threshold;
    if (could_pass == could_fail) return Passes::kUndecided;
    return could_pass ? Passes::kYes : Passes::kNo;
  }
  // Without its radius.
  v1::BallMass At(int i) const;

 private:
  friend class BallCursor;
  explicit PackedMasses(const v1::ComputeCoordinateMassesResponse& lists)
      : lists_(&lists) {}

  double Error(int i) const {
    const double size = std::abs(lists_->log_masses(i));
    return std::isinf(size) ? 0 : lists_->log_error() * std::max(1.0, size);
  }

  const v1::ComputeCoordinateMassesResponse* lists_;
  std::vector<Stretch> stretches_;
};

// Follows the parts of an answer through a question, which must outlive it.
class BallCursor {
 public:
  explicit BallCursor(const EachQuestion& question) : question_(question) {}

  // Refuses lists that do not fit the question.
  absl::StatusOr<PackedMasses> Next(
      const v1::ComputeCoordinateMassesResponse& lists);
  absl::Status CheckEnd() const;

 private:
  const EachQuestion& question_;
  size_t variable_ = 0;
  int64_t ball_ = 0;
};

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_EACH_BALL_H_
