#ifndef LOCALMASS_CLIENT_CPP_MODEL_REPLIES_H_
#define LOCALMASS_CLIENT_CPP_MODEL_REPLIES_H_

#include <google/protobuf/message.h>

#include <cstdint>
#include <map>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "localmass/model_functions.h"
#include "localmass/v1/user_model.pb.h"

namespace localmass::internal {

// A request's log densities, each with the caller's functions for it.
class RequestModels {
 public:
  // Fails if a log density lacks a function. `functions` must outlive the
  // result.
  static absl::StatusOr<RequestModels> Find(
      const google::protobuf::Message& request,
      absl::Span<const ModelFunctions> functions);

  bool empty() const { return sizes_.empty(); }

  // Applies the function that the query names. Its status is returned as it is.
  absl::Status Reply(const v1::ModelQuery& query, v1::ModelReply& reply) const;

 private:
  struct Sizes {
    bool operator==(const Sizes&) const = default;
    int64_t dimension = 0;
    int64_t parameters = 0;
    int64_t transformed_parameters = 0;
  };

  explicit RequestModels(absl::Span<const ModelFunctions> functions)
      : functions_(functions) {}

  absl::Status Search(const google::protobuf::Message& message);
  absl::Status Add(const v1::LogDensity& law);

  absl::Span<const ModelFunctions> functions_;
  std::map<uint32_t, Sizes> sizes_;
};

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_MODEL_REPLIES_H_
