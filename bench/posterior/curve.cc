// Our side of against_numpy.py: a logistic posterior's mass curve, normaliser
// included, on one thread. Reads a tolerance with a seed, the design, the
// responses, the center and the radii. Prints the seconds, and then the log
// masses. With an argument it reads a covariance too, and times the RE-KL to
// the Gaussian of that covariance around the center instead.

#include <optional>

#include "bench/arrays.h"
#include "bench/timing.h"
#include "localmass/core/ball_mass.h"
#include "localmass/core/posterior.h"
#include "localmass/core/re_kl.h"

int main(int argc, char** /*argv*/) {
  namespace bench = localmass::bench;
  namespace core = localmass::core;
  const core::Values accuracy = bench::ReadArray();
  const core::Context context{.relative_tolerance = accuracy.at(0),
                              .seed = static_cast<uint64_t>(accuracy.at(1))};
  const core::Regression regression = bench::ReadLogisticRegression();
  const core::Balls balls{bench::ReadArray(), bench::ReadArray()};

  std::optional<core::Measure> gaussian;
  if (argc > 1) {
    const int64_t d = regression.design.columns;
    gaussian =
        core::GaussianFromCovariance(balls.center, {d, d, bench::ReadArray()})
            .value();
  }

  core::BallMasses answer;
  const auto run = [&] {
    const core::Measure posterior =
        core::Posterior(*core::Normal({0}, {2}), {regression}, context).value();
    if (gaussian) {
      core::ComputeReKlBounds(posterior, *gaussian, balls, 0.5, context)
          .value();
    } else {
      answer = core::ComputeBallMass(posterior, balls, context).value();
    }
  };
  bench::PrintArray({bench::SecondsEach(run, 1)});
  bench::PrintLogMasses(answer);
}
