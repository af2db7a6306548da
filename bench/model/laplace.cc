// Our side of against_scipy.py: a logistic model's MAP and Laplace
// approximation, on one thread. Reads the prior's scale, the design and the
// responses. Prints the seconds, the MAP, the covariance and the free energy.

#include <iostream>
#include <utility>
#include <vector>

#include "bench/arrays.h"
#include "bench/timing.h"
#include "localmass/core/model.h"

int main() {
  namespace bench = localmass::bench;
  namespace core = localmass::core;
  const core::Measure prior = core::Normal({0}, bench::ReadArray()).value();
  const std::vector<core::Factor> factors = {bench::ReadLogisticRegression()};

  core::ModelAnalysis fit;
  const auto analyse = [&](std::vector<core::Factor> given) {
    fit = core::AnalyzeModel(prior, std::move(given), {.laplace_only = true})
              .value();
    return fit.observations;
  };
  bench::PrintArray({bench::LeastSecondsOn(factors, analyse)});
  if (!fit.maximum_a_posteriori || !fit.laplace) {
    std::cerr << "The model has no Laplace approximation.\n";
    return 1;
  }
  bench::PrintArray(fit.maximum_a_posteriori->point);
  bench::PrintArray(fit.laplace->covariance.values);
  bench::PrintArray({fit.laplace->free_energy});
}
