// Requests that several tests and benchmarks send.
#ifndef LOCALMASS_SERVER_TESTING_REQUESTS_H_
#define LOCALMASS_SERVER_TESTING_REQUESTS_H_

#include <cstdlib>
#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/text_format.h"
#include "localmass/v1/batch.pb.h"

namespace localmass::server {

// The bytes of a request that is written as protobuf text.
template <typename Request>
std::string BytesOf(const std::string& text) {
  Request request;
  if (!google::protobuf::TextFormat::ParseFromString(text, &request))
    std::abort();
  return request.SerializeAsString();
}

// The mass of (-1, 1) under the standard normal.
v1::ComputeBallMassRequest SmallRequest();
inline constexpr double kSmallRequestMass = 0.6826894921370859;  // erf(2^-0.5)

// A normal with a different scale in every coordinate, and radii near its bulk.
v1::ComputeBallMassRequest NormalRequest(int dimension, int radii);

// Minutes of work: a test must stop it.
v1::ComputeBallMassRequest EndlessRequest();

// The bytes of a length-delimited field, for what the builders cannot make.
std::string WireField(int number, absl::string_view contents);
std::string Repeated(absl::string_view bytes, size_t times);

// A ComputeBallMassRequest for a normal inside `depth` mixtures.
std::string NestedRequest(int depth);

// A ComputeBallMassRequest for a mixture of empty components, at 2 bytes each.
std::string SwellingRequest(size_t components);

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_TESTING_REQUESTS_H_
