// Our side of against_numpy.py: a logistic posterior's mass curve, normaliser
// included, on one thread. Reads a tolerance with a seed, the design, the
// responses, the center and the radii. Prints the seconds, and then the log
// masses.

#include "bench/arrays.h"
#include "bench/timing.h"
#include "localmass/core/ball_mass.h"
#include "localmass/core/posterior.h"

int main() {
  namespace bench = localmass::bench;
  namespace core = localmass::core;
  const core::Values accuracy = bench::ReadArray();
  const core::Context context{.relative_tolerance = accuracy.at(0),
                              .seed = static_cast<uint64_t>(accuracy.at(1))};
  const core::Regression regression = bench::ReadLogisticRegression();
  const core::Balls balls{bench::ReadArray(), bench::ReadArray()};

  core::BallMasses answer;
  const auto run = [&] {
    const core::Measure posterior =
        core::Posterior(*core::Normal({0}, {2}), {regression}, context).value();
    answer = core::ComputeBallMass(posterior, balls, context).value();
  };
  bench::PrintArray({bench::SecondsEach(run, 1)});
  bench::PrintLogMasses(answer);
}
