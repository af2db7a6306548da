#ifndef CORE_MEASURE_SIZE_H_
#define CORE_MEASURE_SIZE_H_

namespace localmass::core {

// What a method will take.
struct Demand {
  Demand& operator+=(const Demand& other) {
    evaluations += other.evaluations;
    working_bytes += other.working_bytes;
    return *this;
  }

  // A typical figure, not a bound: Work meters the real work as it runs.
  double evaluations = 0;
  // Bounds what the core holds, apart from the request and the response.
  double working_bytes = 0;
};

// Of a coordinate's law or a point of a curve, a piece of the line in a
// quadrature, and a draw.
inline constexpr double kBytesPerLaw = 300;
inline constexpr double kBytesPerPiece = 4000;
inline constexpr double kBytesPerDraw = 64;

// In evaluations.
inline double FactorisationWork(double long_side, double short_side) {
  return long_side * short_side * short_side / 15;
}

// Scalar laws that an operation must visit one by one.
struct LawCount {
  double count = 0;
  double interval_work = 0;  // For one interval's mass under each of them.

  LawCount& operator+=(const LawCount& other) {
    count += other.count;
    interval_work += other.interval_work;
    return *this;
  }
  LawCount operator*(double factor) const {
    return {count * factor, interval_work * factor};
  }
};

// The size of a measure's tree, which the server reads from a request. Each
// layer's cost.h foresees its methods' work and memory from it.
struct MeasureSize {
  double dimension = 1;
  double rank = 1;      // At least that of its covariance, if it is a Gaussian.
  LawCount distinct;    // Coordinates that share every parameter count once.
  LawCount expanded;    // Every coordinate counts.
  bool one_law = true;  // All coordinates have the same law.
  bool normal = false;  // Every law is normal, apart from spikes.
  double nodes = 1;
  double listed_values = 0;
  double matrix_values = 0;
  double factorisation_work = 0;
  double products = 0;
  double pooled_laws = 0;  // Each pool also counts as one term.
  double pooled_bytes = 0;
  double draws = 0;  // Points that an operation must visit.
  double drawn_values = 0;
  double likelihood_work = 0;  // At one point; 0 where there is no posterior.
  double posterior_bytes = 0;
  double spiked =
      0;  // Coordinates with atoms, each of which splits a sampled measure.

  // Takes in everything but the dimension and the rank.
  void Include(const MeasureSize& part) {
    distinct += part.distinct;
    expanded += part.expanded;
    one_law = one_law && part.one_law;
    normal = normal && part.normal;
    nodes += part.nodes;
    listed_values += part.listed_values;
    matrix_values += part.matrix_values;
    factorisation_work += part.factorisation_work;
    products += part.products;
    pooled_laws += part.pooled_laws;
    pooled_bytes += part.pooled_bytes;
    draws += part.draws;
    drawn_values += part.drawn_values;
    likelihood_work += part.likelihood_work;
    posterior_bytes += part.posterior_bytes;
    spiked += part.spiked;
  }

  // Shares one-value parameters among `coordinates`, if they are all it has.
  void Stretch(double coordinates) {
    if (dimension != 1 || coordinates <= 1) return;
    dimension = coordinates;
    rank *= coordinates;
    spiked *= coordinates;
    expanded = expanded * coordinates;
  }

  // A center that differs by coordinate sets equal coordinates apart.
  const LawCount& At(int center_values) const {
    return center_values > 1 ? expanded : distinct;
  }
};

}  // namespace localmass::core

#endif  // CORE_MEASURE_SIZE_H_
