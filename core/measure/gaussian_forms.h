// Ways from one form of a Gaussian to another.
#ifndef CORE_MEASURE_GAUSSIAN_FORMS_H_
#define CORE_MEASURE_GAUSSIAN_FORMS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/exec/work.h"
#include "core/measure/node.h"

namespace localmass::core {

struct SignedLowRank;

// The same measure, whose answers carry these warnings too.
Measure WithWarningsOfInput(const Measure& measure,
                            absl::Span<const Warning> warnings);

// As GaussianFromFactor, for a factor that gives the scales this error.
absl::StatusOr<Measure> RoundedGaussian(Values mean, const Matrix& factor,
                                        double relative_error,
                                        const Context& context);

// With one scale for each coordinate, which may be 0.
absl::StatusOr<Measure> IndependentGaussian(Values mean, Values scales);

// The simplest kind of node that holds the covariance. Refusals and warnings
// call it `name`.
absl::StatusOr<Measure> LowRankGaussian(absl::string_view name, Values mean,
                                        SignedLowRank covariance, Work& work);

// A Gaussian on the line, whose scale has this error.
absl::StatusOr<Measure> RoundedNormal(Values mean, double scale,
                                      double relative_error);

// Of the checked `coordinates`, whose mean is given.
absl::StatusOr<Measure> LowRankMarginal(const LowRankNode& node, Values mean,
                                        absl::Span<const int64_t> coordinates,
                                        Work& work);

// The same measure, with principal axes for each Gaussian of low rank that it
// is a mixture or a product of. UNIMPLEMENTED past kMostDenseDimensions, in
// words that start with `use`, such as "a prior".
absl::StatusOr<Measure> WithDenseGaussians(const Measure& measure,
                                           absl::string_view use, Work& work);

}  // namespace localmass::core

#endif  // CORE_MEASURE_GAUSSIAN_FORMS_H_
