#include "core/model/unbounded_likelihood.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/density/log_posterior.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

// Three stages of a parameter that narrows a component: as a scale, a
// precision, or the logarithm of either. Each stage raises a log density by at
// least 23.
using Stages = std::array<double, 3>;
constexpr std::array<Stages, 4> kNarrowings = {{{1e-20, 1e-40, 1e-60},
                                                {1e20, 1e40, 1e60},
                                                {-46, -92, -138},
                                                {46, 92, 138}}};
constexpr double kLeastRise = 10;
constexpr int64_t kMostColumnsTried = 16;
constexpr size_t kFewParameters = 8;

struct Trial {
  Values point;
  size_t location = 0;
};

// Points at which one parameter equals a value in the first row. For that to
// center a regression on the row, its slopes must be 0 too.
std::vector<Trial> TrialsFrom(const Values& start, const Matrix& data) {
  std::vector<Values> bases = {start, Values(start.size())};
  for (size_t j = 0; j < start.size() && start.size() <= kFewParameters; ++j) {
    bases.emplace_back(start)[j] = 0;
  }
  std::vector<Trial> trials;
  for (const Values& base : bases) {
    for (size_t j = 0; j < start.size(); ++j) {
      for (int64_t c = 0; c < std::min(data.columns, kMostColumnsTried); ++c) {
        trials.emplace_back(Trial{base, j}).point[j] = data.values[c];
      }
    }
  }
  return trials;
}

bool KeepsRising(const Stages& logs) {
  return std::isfinite(logs[0]) && logs[1] > logs[0] + kLeastRise &&
         logs[2] > logs[1] + kLeastRise;
}

// A likelihood also rises where the stages only bring a parameter nearer to its
// estimate. Then the rise slows, or the row's density stays an ordinary one.
bool IsSpike(const Stages& logs, double ordinary) {
  return KeepsRising(logs) && logs[2] - logs[1] > 0.9 * (logs[1] - logs[0]) &&
         logs[2] > ordinary + 2 * kLeastRise;
}

// The trials in which the first row's own likelihood is a spike, which is quick
// to find out for all of them at once.
std::vector<const Trial*> RisingInFirstRow(const Expression& formula,
                                           const std::vector<Trial>& trials,
                                           size_t scale, const Stages& stages,
                                           double ordinary) {
  const size_t d = trials[0].point.size();
  const size_t count = trials.size() * stages.size();
  Values coordinates(d * count);
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < d; ++j) {
      coordinates[j * count + i] = j == scale
                                       ? stages[i % stages.size()]
                                       : trials[i / stages.size()].point[j];
    }
  }
  const Values origin(d);
  Values logs(count);
  formula.RowValues({origin, coordinates.data(), count}, 0, 1, logs.data());
  std::vector<const Trial*> rising;
  for (size_t t = 0; t < trials.size(); ++t) {
    Stages own;
    std::copy_n(&logs[t * own.size()], own.size(), own.begin());
    if (trials[t].location != scale && IsSpike(own, ordinary))
      rising.push_back(&trials[t]);
  }
  return rising;
}

}  // namespace

absl::StatusOr<bool> WarnIfUnbounded(
    const Observations& formula, const std::shared_ptr<const Likelihood>& space,
    const std::vector<Component>& prior, const Values& local_maximum,
    const Names& names, Work& work) {
  const Expression& expression = formula.likelihood()->formulas[0].expression;
  const std::vector<Trial> trials =
      TrialsFrom(local_maximum, expression.data());
  const auto likelihood =
      LogPosterior::OfLikelihoods({formula.likelihood(), space});
  std::vector<Component> dense = prior;
  std::erase_if(dense, [](const Component& component) {
    return !component.HasDensity();
  });
  const LogPosterior prior_density(local_maximum.size(), std::move(dense), {});
  const Values origin(local_maximum.size());
  double ordinary = 0;
  expression.RowValues({origin, local_maximum.data(), 1}, 0, 1, &ordinary);
  ordinary = std::max(0.0, ordinary);
  for (size_t scale = 0; scale < local_maximum.size(); ++scale) {
    for (const Stages& stages : kNarrowings) {
      LOCALMASS_RETURN_IF_ERROR(
          work.Spend(formula.CostOfRow() *
                     static_cast<double>(trials.size() * stages.size())));
      for (const Trial* trial :
           RisingInFirstRow(expression, trials, scale, stages, ordinary)) {
        Values point = trial->point;
        Stages values;
        for (size_t k = 0; k < stages.size(); ++k) {
          point[scale] = stages[k];
          LOCALMASS_ASSIGN_OR_RETURN(values[k],
                                     likelihood.ValueAt(point, work));
        }
        if (!KeepsRising(values)) continue;
        LOCALMASS_ASSIGN_OR_RETURN(const double log_prior,
                                   prior_density.ValueAt(point, work));
        if (log_prior == kLogZero) continue;
        work.Warn("NO_OPTIMUM",
                  absl::StrCat(
                      "The likelihood has no bound: it rises for ever where ",
                      names.List({trial->location}), " sits on one row and ",
                      names.List({scale}),
                      " narrows the density around it, so it has no maximum."));
        return true;
      }
    }
  }
  return false;
}

}  // namespace localmass::core
