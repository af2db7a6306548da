#include "bench/service/inputs.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "bench/network/weights.h"
#include "localmass/v1/batch.pb.h"
#include "server/testing/calls.h"
#include "server/testing/requests.h"

namespace localmass::bench {
namespace {

v1::Matrix NormalMatrix(int rows, int columns, double scale) {
  std::mt19937_64 engine(std::hash<double>()(scale));
  std::normal_distribution<double> normal(0, scale);
  v1::Matrix matrix;
  matrix.set_rows(rows);
  matrix.set_columns(columns);
  matrix.mutable_values()->Resize(rows * columns, 0);
  for (double& value : *matrix.mutable_values()) value = normal(engine);
  return matrix;
}

// Each row comes twice, and all pairs but the first have opposite labels. That
// keeps the mode well within a standard deviation of 0 at every size. Chance
// would put it further at some, and make their balls a harder question.
v1::Matrix PairedRows(int rows, int columns) {
  v1::Matrix matrix = NormalMatrix(rows, columns, 1);
  for (int row = 1; row < rows; row += 2) {
    double* values =
        matrix.mutable_values()->mutable_data() + int64_t{row} * columns;
    std::copy(values - columns, values, values);
  }
  return matrix;
}

int LabelOf(int row) { return row == 0 ? 1 : row % 2; }

v1::Measure PosteriorOf(v1::Factor likelihood) {
  v1::Measure measure;
  v1::Posterior& posterior = *measure.mutable_posterior();
  posterior.mutable_prior()->mutable_normal()->add_scale(2);
  *posterior.add_factors() = std::move(likelihood);
  return measure;
}

v1::Balls Curve(double largest_radius) {
  v1::Balls balls;
  for (int k = -23; k <= 0; ++k) {
    balls.add_radii(largest_radius * std::pow(15, k / 23.0));
  }
  return balls;
}

Request ModelRequest(v1::Measure posterior, bool laplace_only) {
  v1::AnalyzeModelRequest request;
  request.mutable_model()->Swap(posterior.mutable_posterior());
  request.set_laplace_only(laplace_only);
  return {server::kModel, request.SerializeAsString()};
}

}  // namespace

v1::Measure StandardNormal(int dimension) {
  v1::Measure measure;
  measure.mutable_normal();
  measure.set_dimension(dimension);
  return measure;
}

v1::Measure SpikeAndSlab() {
  v1::Measure measure;
  measure.mutable_spike_and_slab()->add_spike_weight(0.5);
  measure.mutable_spike_and_slab()->mutable_slab()->mutable_normal();
  return measure;
}

v1::Measure DiagonalGaussian(int dimension) {
  return server::NormalRequest(dimension, /*radii=*/0).measure();
}

v1::Measure Weights(int count) {
  const auto [locs, scales] = RandomWeights(count);
  v1::Measure measure;
  measure.mutable_normal()->mutable_loc()->Add(locs.begin(), locs.end());
  measure.mutable_normal()->mutable_scale()->Add(scales.begin(), scales.end());
  return measure;
}

v1::Measure Pool(v1::Measure measure) {
  v1::Measure pool;
  *pool.mutable_pooled() = std::move(measure);
  return pool;
}

v1::Measure Draws(int rows, int columns, double scale) {
  v1::Measure measure;
  *measure.mutable_draws()->mutable_values() =
      NormalMatrix(rows, columns, scale);
  return measure;
}

v1::Measure RegressionPosterior(int rows, int columns) {
  v1::Factor factor;
  v1::Regression& regression = *factor.mutable_regression();
  regression.set_family(v1::Regression::FAMILY_LOGISTIC);
  *regression.mutable_design() = PairedRows(rows, columns);
  for (int row = 0; row < rows; ++row) regression.add_response(LabelOf(row));
  return PosteriorOf(std::move(factor));
}

v1::Measure FormulaPosterior(int rows, int columns) {
  v1::Factor factor;
  v1::Formula& formula = *factor.mutable_formula();
  std::string predictor;
  for (int j = 0; j < columns; ++j) {
    formula.add_parameters(absl::StrCat("w", j));
    formula.add_columns(absl::StrCat("x", j));
    absl::StrAppend(&predictor, j == 0 ? "" : " + ", "w", j, " * x", j);
  }
  formula.add_columns("label");
  formula.set_log_likelihood("bernoulli_logit_lpmf(label, " + predictor + ")");
  v1::Matrix& data = *formula.mutable_data();
  data = PairedRows(rows, columns + 1);
  for (int row = 0; row < rows; ++row) {
    data.set_values(row * (columns + 1) + columns, LabelOf(row));
  }
  return PosteriorOf(std::move(factor));
}

v1::Measure LimitOfPosterior(int rows, int columns) {
  v1::Measure measure = StandardNormal(columns);
  measure.mutable_normal()->add_scale(2 / std::sqrt(rows));
  return measure;
}

Request Mass(v1::Measure measure, double largest_radius) {
  v1::ComputeBallMassRequest request;
  *request.mutable_measure() = std::move(measure);
  *request.mutable_balls() = Curve(largest_radius);
  return {server::kBallMass, request.SerializeAsString()};
}

Request Comparison(v1::Measure target, v1::Measure approximation,
                   double largest_radius) {
  v1::ComputeReKlBoundsRequest request;
  *request.mutable_target() = std::move(target);
  *request.mutable_approximation() = std::move(approximation);
  *request.mutable_balls() = Curve(largest_radius);
  return {server::kReKl, request.SerializeAsString()};
}

Request Index(v1::Measure measure) {
  v1::EstimateMassIndexRequest request;
  *request.mutable_measure() = std::move(measure);
  return {server::kMassIndex, request.SerializeAsString()};
}

Request Audit(v1::Measure target, v1::Measure approximation,
              std::initializer_list<double> radii) {
  v1::AuditCoordinatesRequest request;
  *request.mutable_target() = std::move(target);
  *request.mutable_approximation() = std::move(approximation);
  request.mutable_radius()->Add(radii.begin(), radii.end());
  return {server::kAudit, request.SerializeAsString()};
}

Request Analysis(v1::Measure posterior) {
  return ModelRequest(std::move(posterior), /*laplace_only=*/false);
}

Request LaplaceAlone(v1::Measure posterior) {
  return ModelRequest(std::move(posterior), /*laplace_only=*/true);
}

Request Batch(int calls) {
  v1::RunBatchRequest batch;
  *batch.add_calls()->mutable_compute_ball_mass() =
      server::NormalRequest(5, 24);
  return {server::kBatch, server::Repeated(batch.SerializeAsString(), calls)};
}

}  // namespace localmass::bench
