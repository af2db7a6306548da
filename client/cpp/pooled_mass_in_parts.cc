// A pool is the mixture of its parts' pools, each weighted by its size.

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "client/cpp/send_parts.h"
#include "client/cpp/sender.h"
#include "core/exec/status_macros.h"
#include "core/mass/log_mass.h"

namespace localmass::parts {
namespace {

using PoolRequest = v1::ComputeBallMassRequest;
using PoolResponse = v1::ComputeBallMassResponse;

Load LoadOfPool(const Client& client, const CoordinateSource& source,
                const PartsOptions& options) {
  Load load = {.max_request_bytes = Sender::MaxRequestBytes(client, options),
               .chosen_part = options.coordinates_in_part};
  load.Add(source);
  return load;
}

// One ball's mass, over the parts so far.
class PooledBall {
 public:
  void Add(double share, const v1::BallMass& own) {
    const double log_share = std::log(share);
    value_.Add(log_share, {own.log_mass()});
    lower_.Add(log_share, {own.log_mass_lower()});
    upper_.Add(log_share, {own.log_mass_upper()});
    if (!own.has_draws_inside()) return;
    has_draws_ = true;
    draws_inside_ += own.draws_inside();
    // However the parts are correlated, their errors add up to no more than
    // this.
    spread_ += share / std::sqrt(own.effective_draws());
  }

  v1::BallMass Report(double radius) const {
    v1::BallMass ball;
    ball.set_radius(radius);
    ball.set_log_mass(value_.Total().value);
    ball.set_mass(std::exp(ball.log_mass()));
    const core::LogMass lower = lower_.Total();
    const core::LogMass upper = upper_.Total();
    ball.set_log_mass_lower(
        lower.value > core::kLogZero ? lower.value - lower.error : lower.value);
    ball.set_log_mass_upper(upper.value > core::kLogZero
                                ? std::min(upper.value + upper.error, 0.0)
                                : upper.value);
    if (has_draws_) {
      ball.set_draws_inside(draws_inside_);
      ball.set_effective_draws(1 / (spread_ * spread_));
    }
    return ball;
  }

 private:
  core::MixtureSum value_;
  core::MixtureSum lower_;
  core::MixtureSum upper_;
  bool has_draws_ = false;
  int64_t draws_inside_ = 0;
  double spread_ = 0;
};

// As in one call, a slope that is mostly an exact mass's error is left out.
void SetSlope(const v1::BallMass& before, v1::BallMass& ball) {
  const double run = std::log(ball.radius() / before.radius());
  const double rise = ball.log_mass() - before.log_mass();
  const double doubt = ball.log_mass() - ball.log_mass_lower() +
                       before.log_mass() - before.log_mass_lower();
  if (std::isfinite(rise) && std::isfinite(run) && run != 0 &&
      (ball.has_draws_inside() ||
       doubt <= 0.01 * std::max(std::abs(run), std::abs(rise)))) {
    ball.set_slope(rise / run);
  }
}

// Every part needs the same radii, so the service picks them for coordinates
// from all over the source.
absl::Status ChooseRadii(const Client& client, const CoordinateSource& source,
                         int64_t coordinates, const CallOptions& call,
                         PoolRequest& request) {
  constexpr int64_t kMostRuns = 1024;
  const int64_t count = std::min({kMostRuns, coordinates, source.dimension()});
  const int64_t stride = source.dimension() / count;
  std::vector<Run> runs;
  runs.reserve(count);
  for (int64_t k = 0; k < count; ++k)
    runs.push_back({k * stride, std::min(coordinates / count, stride)});
  PoolRequest sample = request;
  LOCALMASS_ASSIGN_OR_RETURN(*sample.mutable_measure()->mutable_pooled(),
                             TakePart(source, runs));
  LOCALMASS_ASSIGN_OR_RETURN(const PoolResponse answer,
                             Sender::Send(client, sample, call));
  request.mutable_balls()->clear_automatic_radii();
  for (const v1::BallMass& ball : answer.masses())
    request.mutable_balls()->add_radii(ball.radius());
  return absl::OkStatus();
}

}  // namespace

bool NeedsParts(const Client& client, const CoordinateSource& source,
                const PoolRequest& /*settings*/, const PartsOptions& options) {
  const Load load = LoadOfPool(client, source, options);
  // Parts would change the intervals of draws.
  return load.IsLarge() && !(source.is_draws() && load.FitsInOneCall());
}

absl::StatusOr<PoolResponse> PooledMassInParts(const Client& client,
                                               const CoordinateSource& source,
                                               const PoolRequest& settings,
                                               const PartsOptions& options) {
  PoolRequest shared = CopyWithout(settings, "measure");
  if (!NeedsParts(client, source, settings, options)) {
    LOCALMASS_ASSIGN_OR_RETURN(*shared.mutable_measure()->mutable_pooled(),
                               TakeWhole(source));
    return Sender::Send(client, shared, options.call);
  }
  const int64_t in_part =
      LoadOfPool(client, source, options).CoordinatesInPart();
  if (shared.balls().automatic_radii() != 0)
    LOCALMASS_RETURN_IF_ERROR(
        ChooseRadii(client, source, in_part, options.call, shared));

  const auto& radii = shared.balls().radii();
  std::vector<PooledBall> balls(radii.size());
  PoolResponse whole;
  WarningSet warnings;
  LOCALMASS_RETURN_IF_ERROR(SendParts(
      {{source.dimension()}}, in_part, options,
      [&](const Part& part, const CallOptions& call) -> absl::StatusOr<Merge> {
        const Run run = {part.pieces[0].first, part.coordinates};
        PoolRequest request = shared;
        LOCALMASS_ASSIGN_OR_RETURN(*request.mutable_measure()->mutable_pooled(),
                                   TakePart(source, {run}));
        absl::StatusOr<PoolResponse> answer =
            Sender::Send(client, request, call);
        if (!answer.ok()) return RefusalOfPart(answer.status(), run.first);
        if (answer->masses_size() != radii.size())
          return absl::InternalError(
              "the server gave masses for other balls than it was sent");
        const double share = static_cast<double>(run.count) /
                             static_cast<double>(source.dimension());
        return [&, share, answer = *std::move(answer)] {
          for (int k = 0; k < radii.size(); ++k)
            balls[k].Add(share, answer.masses(k));
          whole.set_method(answer.method());
          warnings.Add(answer.warnings());
          return absl::OkStatus();
        };
      }));

  for (int k = 0; k < radii.size(); ++k) {
    v1::BallMass& ball = *whole.add_masses() = balls[k].Report(radii[k]);
    if (k > 0) SetSlope(whole.masses(k - 1), ball);
  }
  if (std::ranges::all_of(whole.masses(), [](const v1::BallMass& ball) {
        return ball.log_mass() > core::kLogZero;
      }))
    warnings.Remove("EMPTY_BALL");
  if (source.is_draws()) {
    warnings.Add("POOLED_IN_PARTS",
                 "The draws were pooled in parts. The masses are those of one "
                 "call, but each interval is the mean of the parts' intervals, "
                 "which allows for any dependence between the parts.");
  }
  warnings.Replace(*whole.mutable_warnings());
  return whole;
}

}  // namespace localmass::parts
