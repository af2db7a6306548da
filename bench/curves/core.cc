// Our side of against_numpy.py: a mass curve on one thread, from the bare
// numbers. Reads a covariance or draws on the line, and then the radii. Prints
// the seconds, and then the log masses.

#include <cmath>
#include <iostream>
#include <string>
#include <utility>

#include "bench/arrays.h"
#include "bench/timing.h"
#include "localmass/core/ball_mass.h"

int main(int argc, char** argv) {
  namespace bench = localmass::bench;
  namespace core = localmass::core;
  const std::string kind = argc == 2 ? argv[1] : "";
  if (kind != "covariance" && kind != "draws") {
    std::cerr << "Usage: bench-curves-core covariance|draws\n";
    return 2;
  }
  core::Matrix matrix{.values = bench::ReadArray()};
  const auto size = std::ssize(matrix.values);
  matrix.columns = kind == "draws" ? 1 : std::llround(std::sqrt(size));
  matrix.rows = size / matrix.columns;
  const core::Balls balls{.radii = bench::ReadArray()};

  core::BallMasses answer;
  bench::PrintArray({bench::LeastSecondsOn(matrix, [&](core::Matrix given) {
    core::Measure measure =
        (kind == "draws" ? core::Draws(std::move(given))
                         : core::GaussianFromCovariance({}, given))
            .value();
    answer = core::ComputeBallMass(measure, balls).value();
    return measure;
  })});
  bench::PrintLogMasses(answer);
}
