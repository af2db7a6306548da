#include "core/numerics/truncated_normal.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/numerics/log_math.h"
#include "core/numerics/special_functions.h"

namespace localmass::core {
namespace {

// Beyond this, the law is nearly exponential, and its tail soon underflows.
constexpr double kFarOut = 30;

double Tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }
double LogBell(double z) { return -Square(z) / 2 - kLogSqrt2Pi; }

}  // namespace

TruncatedNormal::TruncatedNormal(double low, double width)
    : width_(width),
      mirrored_(2 * low + width < 0),
      near_(mirrored_ ? -(low + width) : low),
      regime_(width * (1 + std::abs(low)) < 1e-4 ? kNarrow
              : near_ > kFarOut                  ? kFar
                                                 : kPlain) {
  if (regime_ != kPlain) return;
  tail_ = Tail(near_);
  mass_ = tail_ - Tail(near_ + width);
}

TruncatedNormal::Draw TruncatedNormal::At(double uniform) const {
  if (mirrored_) uniform = 1 - uniform;
  Draw draw;
  if (regime_ == kNarrow) {
    draw = {uniform * width_,
            std::log(width_) + LogBell(near_ + uniform * width_)};
  } else if (regime_ == kFar) {
    const double share = -std::expm1(-near_ * width_);
    const double offset = -std::log1p(-uniform * share) / near_;
    draw = {offset,
            LogBell(near_) + std::log(share / near_) - Square(offset) / 2};
  } else {
    draw = {std::clamp(-NormalQuantile(tail_ - uniform * mass_) - near_, 0.0,
                       width_),
            std::log(mass_)};
  }
  if (mirrored_) draw.offset = width_ - draw.offset;
  return draw;
}

double TruncatedNormal::mean() const {
  double mean = near_ + width_ / 2;
  if (regime_ == kFar)
    mean = near_ + 1 / near_ - width_ / std::expm1(near_ * width_);
  if (regime_ == kPlain)
    mean =
        (std::exp(LogBell(near_)) - std::exp(LogBell(near_ + width_))) / mass_;
  return mirrored_ ? -mean : mean;
}

double TruncatedNormal::variance() const {
  if (regime_ != kPlain)
    return std::min(Square(width_) / 12, Square(1 / near_));
  const auto edge = [](double z) { return z * std::exp(LogBell(z)); };
  return std::clamp(
      1 + (edge(near_) - edge(near_ + width_)) / mass_ - Square(mean()), 0.0,
      1.0);
}

}  // namespace localmass::core
