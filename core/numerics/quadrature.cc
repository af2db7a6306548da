#include "core/numerics/quadrature.h"

#include <algorithm>
#include <array>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

using Function = absl::FunctionRef<Scaled(const LinePoint&)>;
using Kronrod = boost::math::quadrature::gauss_kronrod<double, 21>;
using Gauss = boost::math::quadrature::gauss<double, 10>;

// Bounds the Gauss rule's error. The Kronrod rule, which is kept, is better.
constexpr double kTolerance = 1e-12;
constexpr int kMaxRounds = 100;
// Bounds the work on a function that is noisier than it admits.
constexpr size_t kMaxSplitsPerPanel = 20;
constexpr size_t kSpareSplits = 2000;
constexpr int kNodes = 21;
constexpr int kSamples = kNodes + 2;  // And both ends.

struct Panel {
  const Segment* segment = nullptr;
  double begin = 0;
  double end = 0;
  Scaled sum;             // Its error is rounding alone.
  double truncation = 0;  // In the units of `sum`.
};
using Panels = absl::InlinedVector<Panel, 16>;

Scaled Sample(const Segment& segment, double v, Function function) {
  const Segment::Node node = segment.At(v);
  Scaled sample = function(node.point).TimesExp(node.log_jacobian);
  sample.error += sample.value * kEpsilon * (2 + std::abs(node.log_jacobian));
  return sample;
}

void Evaluate(Panel& panel, Function function) {
  const double half = (panel.end - panel.begin) / 2;
  std::array<Scaled, kSamples> samples;
  for (int i = 0; i < kNodes; ++i) {
    const double node = Kronrod::abscissa()[(i + 1) / 2] * (i % 2 ? -1 : 1);
    samples[i] =
        Sample(*panel.segment, panel.begin + half * (1 + node), function);
  }
  // Just inside the far end, which may be the edge of a support.
  samples[kNodes] = Sample(*panel.segment, panel.begin, function);
  samples[kNodes + 1] =
      Sample(*panel.segment, panel.end * (1 - 4 * kEpsilon), function);

  double top = kLogZero;
  for (const Scaled& sample : samples) top = std::max(top, sample.log_scale);
  panel.sum = {.log_scale = top};
  panel.truncation = 0;
  if (top == kLogZero) return;

  // A function that falls steeply from an end hides in the gap before the
  // first node, where both rules miss it. The ends' samples show that.
  const double gap = half * (1 - Kronrod::abscissa().back());
  double gauss = 0;
  double tallest = 0;
  double hidden = 0;
  for (int i = 0; i < kSamples; ++i) {
    const double share = std::exp(samples[i].log_scale - top);
    const double value = share * samples[i].value;
    double weight = gap;
    if (i < kNodes) {
      const int pair = (i + 1) / 2;
      weight = half * Kronrod::weights()[pair];
      if (pair % 2 == 1) gauss += half * Gauss::weights()[pair / 2] * value;
      tallest = std::max(tallest, value);
    } else if (value > 2 * tallest) {
      hidden += gap * value;
    } else {
      continue;
    }
    panel.sum.value += weight * value;
    panel.sum.error += weight * share * samples[i].error;
  }
  panel.truncation = std::abs(panel.sum.value - hidden - gauss) + hidden;
}

void AddFirstPanels(const Segment& segment, Panels& panels) {
  double width = segment.map == Segment::kIntoPole ? 1 : 2.5;
  for (double begin = segment.begin; begin < segment.end;) {
    if (begin >= segment.features_end) width *= 2;
    const double end =
        begin + 1.2 * width < segment.end ? begin + width : segment.end;
    panels.push_back({.segment = &segment, .begin = begin, .end = end});
    begin = end;
  }
}

// What lies past an open end. A power of the distance (or, in a pole, of its
// logarithm) is an exponential in v, so three samples give the rest and a
// check.
Scaled Remainder(const Segment& segment, Function function) {
  const double step =
      segment.map == Segment::kIntoPole ? 1 : (segment.end - segment.begin) / 8;
  const Scaled last = Sample(segment, segment.end, function);
  if (last.Log() == kLogZero || last.RelativeError() >= 1) return {};
  const double middle = Sample(segment, segment.end - step, function).Log();
  const double first = Sample(segment, segment.end - 2 * step, function).Log();
  const double decay = (middle - last.Log()) / step;
  const double change = decay - (first - middle) / step;
  if (decay > 1e-9) {
    const double doubt = std::min(1.0, 8 * std::abs(change) / decay);
    return Scaled::FromLog(last.Log() - std::log(decay),
                           doubt + last.RelativeError());
  }
  if (segment.map == Segment::kOutward && std::abs(change) < 1e-9) {
    return Scaled::FromLog(kInfinity);
  }
  return {.log_scale = last.Log(), .value = 0, .error = kInfinity};
}

}  // namespace

absl::StatusOr<Scaled> Integrate(absl::Span<const Segment> segments,
                                 Function function, double cost_of_function,
                                 Work& work) {
  Panels panels;
  Scaled remainder;
  for (const Segment& segment : segments) {
    AddFirstPanels(segment, panels);
    if (segment.open_ended) remainder += Remainder(segment, function);
  }
  if (remainder.log_scale == kInfinity) return Scaled::FromLog(kInfinity);

  const size_t max_panels = panels.size() * kMaxSplitsPerPanel + kSpareSplits;
  size_t settled = 0;  // The panels before this one are evaluated.
  for (int round = 0;; ++round) {
    LOCALMASS_RETURN_IF_ERROR(
        work.ForEach(static_cast<int64_t>(panels.size() - settled),
                     kSamples * cost_of_function, [&](int64_t i) {
                       Evaluate(panels[settled + i], function);
                       return absl::OkStatus();
                     }));
    Scaled total;
    for (const Panel& panel : panels) total += panel.sum;
    if (total.log_scale == kLogZero) return remainder;
    const auto truncation_of = [&](const Panel& panel) {
      return panel.truncation * std::exp(panel.sum.log_scale - total.log_scale);
    };
    double truncation = 0;
    for (const Panel& panel : panels) truncation += truncation_of(panel);
    const double allowed = kTolerance * total.value + total.error;
    if (!(truncation > allowed) || round == kMaxRounds ||
        panels.size() > max_panels) {
      total.error += truncation;
      return total + remainder;
    }

    const double fair_share = allowed / static_cast<double>(panels.size());
    settled = std::stable_partition(panels.begin(), panels.end(),
                                    [&](const Panel& panel) {
                                      return truncation_of(panel) <= fair_share;
                                    }) -
              panels.begin();
    for (size_t i = settled, count = panels.size(); i < count; ++i) {
      Panel upper = panels[i];
      upper.begin = panels[i].end = (upper.begin + upper.end) / 2;
      panels.push_back(upper);
    }
  }
}

}  // namespace localmass::core
