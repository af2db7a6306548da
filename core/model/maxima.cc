#include "core/model/maxima.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

using Eigen::VectorXd;

constexpr std::array kBarriers = {1e-2, 1e-4, 1e-6, 1e-8, 1e-10};

// An interior-point method: as the barrier fades, a maximum that is pressed
// against a wall closes in on it. Absent where the start has no density.
absl::StatusOr<std::optional<Mode>> MaximumFrom(LogPosterior posterior,
                                                const Values& start,
                                                Work& work) {
  NewtonsMethod newton(posterior, start, NewtonsMethod::kExact, work);
  const Mode& mode = newton.mode();
  double margin = kInfinity;
  double last_margin = kInfinity;
  const size_t stages =
      posterior.MarginAt(start) < kInfinity ? kBarriers.size() : 0;
  for (size_t stage = 0; stage < stages && mode.kind != Mode::kPole; ++stage) {
    posterior.SetBarrier(kBarriers[stage]);
    LOCALMASS_ASSIGN_OR_RETURN(const bool has_mass, newton.Run());
    if (!has_mass) return std::nullopt;
    last_margin = std::exchange(margin, posterior.MarginAt(mode.point));
  }
  posterior.SetBarrier(0);
  if (mode.kind == Mode::kPole || (stages > 0 && margin < last_margin / 2)) {
    Mode end = mode;
    if (end.kind != Mode::kPole) end.kind = Mode::kEdge;
    end.culprits.clear();
    LOCALMASS_ASSIGN_OR_RETURN(end.log_density,
                               posterior.ValueAt(end.point, work));
    return end;
  }
  LOCALMASS_ASSIGN_OR_RETURN(const bool has_mass, newton.Run());
  if (!has_mass) return std::nullopt;
  LOCALMASS_RETURN_IF_ERROR(newton.Conclude());
  return mode;
}

bool AreOne(const Mode& a, const Mode& b) {
  const VectorXd gap = AsVector(a.point) - AsVector(b.point);
  if (a.kind == Mode::kRegular) return (a.shape.inverse * gap).norm() < 1e-2;
  return gap.norm() <= 1e-4 * (1 + AsVector(a.point).norm());
}

}  // namespace

absl::StatusOr<std::vector<Mode>> FindMaxima(const LogPosterior& posterior,
                                             const std::vector<Values>& starts,
                                             Work& work) {
  std::vector<std::optional<Mode>> ends(starts.size());
  LOCALMASS_RETURN_IF_ERROR(
      work.ForEach(std::ssize(starts), 4000, [&](int64_t i) -> absl::Status {
        LOCALMASS_ASSIGN_OR_RETURN(ends[i],
                                   MaximumFrom(posterior, starts[i], work));
        return absl::OkStatus();
      }));
  std::vector<Mode*> ranked;
  for (std::optional<Mode>& end : ends) {
    if (end) ranked.push_back(&*end);
  }
  std::ranges::stable_sort(ranked, std::greater(), &Mode::log_density);
  std::vector<Mode> modes;
  for (Mode* end : ranked) {
    const bool known = std::ranges::any_of(
        modes, [&](const Mode& other) { return AreOne(other, *end); });
    if (!known) modes.push_back(std::move(*end));
  }
  return modes;
}

bool AreLevel(const Mode& a, const Mode& b) {
  return std::abs(a.log_density - b.log_density) <
         1e-6 + 1e-12 * std::abs(a.log_density);
}

}  // namespace localmass::core
