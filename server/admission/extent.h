// The size of a measure, read from its message without making it.
#ifndef LOCALMASS_SERVER_ADMISSION_EXTENT_H_
#define LOCALMASS_SERVER_ADMISSION_EXTENT_H_

#include "absl/status/statusor.h"
#include "localmass/v1/measure.pb.h"
#include "localmass/v1/model.pb.h"
#include "server/admission/limits.h"
#include "server/field_path.h"

namespace localmass::server {

// In evaluations.
inline double FactorisationWork(double long_side, double short_side) {
  return long_side * short_side * short_side / 15;
}

// Scalar laws that an operation must visit one by one.
struct Terms {
  double count = 0;
  double interval_work = 0;  // For one interval's mass under each of them.

  Terms& operator+=(const Terms& other) {
    count += other.count;
    interval_work += other.interval_work;
    return *this;
  }
  Terms operator*(double factor) const {
    return {count * factor, interval_work * factor};
  }
};

// The size of a measure's tree.
struct Extent {
  double dimension = 1;
  double rank = 1;      // At least that of its covariance, if it is a Gaussian.
  Terms distinct;       // Coordinates that share every parameter count once.
  Terms expanded;       // Every coordinate counts.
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
  void Include(const Extent& part) {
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

  // What sampling it would hold at one time, where the core would try.
  double SamplingBytes() const;
  // Of the draws that give a posterior's marginals.
  double DrawingBytes() const;

  // A center that differs by coordinate sets equal coordinates apart.
  const Terms& At(const google::protobuf::RepeatedField<double>& center) const {
    return center.size() > 1 ? expanded : distinct;
  }
};

// Accepts a measure that is not valid. Fails where its coordinates or a
// matrix's side pass their limit.
absl::StatusOr<Extent> Survey(const v1::Measure& measure, const FieldPath& path,
                              const Limits& limits);

// Of a model, with its held-out rows.
absl::StatusOr<Extent> Survey(const v1::AnalyzeModelRequest& request,
                              const Limits& limits);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_ADMISSION_EXTENT_H_
