#include "server/testing/requests.h"

#include <cmath>

#include "google/protobuf/unknown_field_set.h"

namespace localmass::server {
namespace {

std::string WithMeasure(absl::string_view measure) {
  v1::ComputeBallMassRequest rest = SmallRequest();
  rest.clear_measure();
  return WireField(v1::ComputeBallMassRequest::kMeasureFieldNumber, measure) +
         rest.SerializeAsString();
}

std::string Component(absl::string_view measure) {
  return WireField(v1::Mixture::kComponentsFieldNumber, measure);
}

}  // namespace

v1::ComputeBallMassRequest SmallRequest() {
  v1::ComputeBallMassRequest request;
  request.mutable_measure()->mutable_normal();
  request.mutable_balls()->add_radii(1);
  return request;
}

v1::ComputeBallMassRequest NormalRequest(int dimension, int radii) {
  v1::ComputeBallMassRequest request;
  v1::LocationScale& normal = *request.mutable_measure()->mutable_normal();
  for (int i = 0; i < dimension; ++i) {
    normal.add_loc(0.1);
    normal.add_scale(1 + static_cast<double>(i) / dimension);
  }
  for (int k = 1; k <= radii; ++k) {
    request.mutable_balls()->add_radii(std::sqrt(dimension) * k / radii);
  }
  return request;
}

v1::ComputeBallMassRequest EndlessRequest() {
  return NormalRequest(200'000, 10'000);
}

std::string WireField(int number, absl::string_view contents) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(number, std::string(contents));
  std::string bytes;
  if (!fields.SerializeToString(&bytes)) std::abort();
  return bytes;
}

std::string Repeated(absl::string_view bytes, size_t times) {
  const size_t size = bytes.size() * times;
  std::string repeated(bytes);
  while (repeated.size() < size) repeated += repeated;
  repeated.resize(size);
  return repeated;
}

std::string NestedRequest(int depth) {
  std::string measure = SmallRequest().measure().SerializeAsString();
  for (int i = 0; i < depth; ++i) {
    measure = WireField(v1::Measure::kMixtureFieldNumber, Component(measure));
  }
  return WithMeasure(measure);
}

std::string SwellingRequest(size_t components) {
  return WithMeasure(WireField(v1::Measure::kMixtureFieldNumber,
                               Repeated(Component(""), components)));
}

}  // namespace localmass::server
