#ifndef CORE_MEASURE_POSTERIOR_NODE_H_
#define CORE_MEASURE_POSTERIOR_NODE_H_

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/family/line_measure.h"
#include "localmass/core/answer.h"
#include "localmass/core/context.h"
#include "localmass/core/measure.h"

namespace localmass::core {

struct Likelihood;
struct Piece;

// A peak of a density.
struct Mode {
  Values point;
  double narrowest = 0;  // The least and the greatest standard deviation.
  double widest = 0;
};

// What was worked out when a posterior was made.
struct Update {
  Measure prior;  // Of the full dimension.
  std::shared_ptr<const Likelihood> likelihood;
  LogValue log_normaliser;
  std::vector<Warning> warnings;  // They bear on every answer.

  // It is held in one of three ways. On the line:
  std::optional<LineMeasure> law;
  // Where it is a mixture of Gaussians:
  std::optional<Measure> closed_form;
  // Otherwise, by what samples each of the prior's terms:
  std::shared_ptr<const std::vector<Piece>> pieces;
  std::function<absl::StatusOr<Measure>(const Context&)> draw;
  std::vector<Mode> modes;  // Those of the terms that have mass.
};

}  // namespace localmass::core

#endif  // CORE_MEASURE_POSTERIOR_NODE_H_
