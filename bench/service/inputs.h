// Measures of any size, and the requests that ask about them. The same
// arguments always give the same numbers.
#ifndef LOCALMASS_BENCH_SERVICE_INPUTS_H_
#define LOCALMASS_BENCH_SERVICE_INPUTS_H_

#include <initializer_list>
#include <string>

#include "localmass/v1/measure.pb.h"

namespace localmass::bench {

v1::Measure StandardNormal(int dimension);
v1::Measure SpikeAndSlab();
// Normal coordinates with scales from 1 to 2.
v1::Measure DiagonalGaussian(int dimension);
// Normal coordinates with small means, and scales over three decades.
v1::Measure Weights(int count);
v1::Measure Pool(v1::Measure measure);
// Centered and normal, with this standard deviation.
v1::Measure Draws(int rows, int columns, double scale = 1);

// A logistic posterior on simulated rows, whose true parameters are 0.
v1::Measure RegressionPosterior(int rows, int columns);
// Likewise, with the likelihood written out.
v1::Measure FormulaPosterior(int rows, int columns);
// The Gaussian that those posteriors approach.
v1::Measure LimitOfPosterior(int rows, int columns);

struct Request {
  const char* method;
  std::string bytes;
};

// These two ask at 24 geometric radii, from a fifteenth of the largest.
Request Mass(v1::Measure measure, double largest_radius);
Request Comparison(v1::Measure target, v1::Measure approximation,
                   double largest_radius);
Request Index(v1::Measure measure);
// Without radii, of the tails.
Request Audit(v1::Measure target, v1::Measure approximation,
              std::initializer_list<double> radii = {});
Request Analysis(v1::Measure posterior);
Request LaplaceAlone(v1::Measure posterior);
// Of 24-radius curves in 5 dimensions.
Request Batch(int calls);

}  // namespace localmass::bench

#endif  // LOCALMASS_BENCH_SERVICE_INPUTS_H_
