// Random bytes seldom make the numbers at which formulas break, so half of the
// mutations parse the request and put one of those in a double's place.
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "localmass/v1/user_model.pb.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace localmass::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

struct Place {
  Message* message;
  const FieldDescriptor* field;
};

// The fields of doubles, set or not, in `message` and those inside it.
void FindPlaces(Message& message, std::vector<Place>& places) {
  const auto& reflection = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (field->type() == FieldDescriptor::TYPE_DOUBLE) {
      places.push_back({&message, field});
    } else if (field->message_type() == nullptr) {
      continue;
    } else if (field->is_repeated()) {
      for (int k = 0; k < reflection.FieldSize(message, field); ++k) {
        FindPlaces(*reflection.MutableRepeatedMessage(&message, field, k),
                   places);
      }
    } else if (reflection.HasField(message, field)) {
      FindPlaces(*reflection.MutableMessage(&message, field), places);
    }
  }
}

double HardNumber(std::minstd_rand& random) {
  static constexpr std::array kEdges = {
      0.0, DBL_TRUE_MIN,    DBL_MIN, 1 - DBL_EPSILON / 2,
      1.0, 1 + DBL_EPSILON, DBL_MAX, HUGE_VAL};
  const double sign = random() % 5 == 0 ? -1 : 1;
  if (random() % 4 == 0) return sign * kEdges[random() % kEdges.size()];
  const int reach = random() % 2 == 0 ? 20 : 308;
  return sign *
         std::pow(10, std::uniform_int_distribution(-reach, reach)(random));
}

bool ReplaceANumber(Message& request, std::minstd_rand& random) {
  std::vector<Place> places;
  FindPlaces(request, places);
  if (places.empty()) return false;
  const auto [message, field] = places[random() % places.size()];
  const auto& reflection = *message->GetReflection();
  const double number = HardNumber(random);
  if (!field->is_repeated()) {
    reflection.SetDouble(message, field, number);
  } else if (const int size = reflection.FieldSize(*message, field)) {
    reflection.SetRepeatedDouble(message, field,
                                 static_cast<int>(random() % size), number);
  } else {
    reflection.AddDouble(message, field, number);
  }
  return true;
}

}  // namespace
}  // namespace localmass::server

// The first byte picks the method, as in request_fuzzer.cc.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  namespace v1 = localmass::v1;
  using google::protobuf::Message;
  const std::array<const Message*, 9> prototypes = {
      &v1::ComputeBallMassRequest::default_instance(),
      &v1::EstimateMassIndexRequest::default_instance(),
      &v1::ComputeReKlBoundsRequest::default_instance(),
      &v1::AuditCoordinatesRequest::default_instance(),
      &v1::AnalyzeModelRequest::default_instance(),
      &v1::RunBatchRequest::default_instance(),
      &v1::RunWithModelRequest::default_instance(),
      &v1::ComputeCoordinateMassesRequest::default_instance(),
      &v1::ComputeBayesFactorsRequest::default_instance()};
  std::minstd_rand random(seed);
  if (size > 1 && random() % 2 == 0) {
    const std::unique_ptr<Message> request(
        prototypes[data[0] % prototypes.size()]->New());
    if (request->ParseFromArray(data + 1, static_cast<int>(size - 1)) &&
        localmass::server::ReplaceANumber(*request, random) &&
        request->SerializeToArray(data + 1, static_cast<int>(max_size - 1))) {
      return 1 + request->ByteSizeLong();
    }
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
