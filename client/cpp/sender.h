#ifndef LOCALMASS_CLIENT_CPP_SENDER_H_
#define LOCALMASS_CLIENT_CPP_SENDER_H_

#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/util/field_mask_util.h>

#include <cstdint>
#include <map>
#include <string>

#include "client/cpp/in_parts.h"

// What the calls in parts share.
namespace localmass::parts {

// A client's calls as they go on the wire, each in one piece.
class Sender {
 public:
  static absl::StatusOr<v1::AuditCoordinatesResponse> Send(
      const Client& client, const v1::AuditCoordinatesRequest& request,
      const CallOptions& options);
  static absl::StatusOr<v1::ComputeBallMassResponse> Send(
      const Client& client, const v1::ComputeBallMassRequest& request,
      const CallOptions& options);
  static absl::StatusOr<v1::ComputeCoordinateMassesResponse> Send(
      const Client& client, const v1::ComputeCoordinateMassesRequest& request,
      const CallOptions& options);

  static int64_t MaxRequestBytes(const Client& client,
                                 const PartsOptions& options);
};

// Whether each call is more than one request should carry.
bool NeedsParts(const Client& client, const CoordinateSource& target,
                const CoordinateSource& approximation,
                const v1::AuditCoordinatesRequest& settings,
                const PartsOptions& options);
bool NeedsParts(const Client& client, const CoordinateSource& source,
                const v1::ComputeBallMassRequest& settings,
                const PartsOptions& options);
bool NeedsParts(const Client& client, const CoordinateSource& source,
                const v1::ComputeCoordinateMassesRequest& settings,
                const PartsOptions& options);

// As CoordinateMassesInParts, with the lists joined in the answer.
absl::StatusOr<v1::ComputeCoordinateMassesResponse> JoinedCoordinateMasses(
    const Client& client, const CoordinateSource& source,
    const v1::ComputeCoordinateMassesRequest& settings,
    const PartsOptions& options);

// A copy that leaves out some fields, however large they are.
template <typename Request>
Request CopyWithout(const Request& request, absl::string_view fields) {
  using ::google::protobuf::util::FieldMaskUtil;
  google::protobuf::FieldMask left_out;
  FieldMaskUtil::FromString(std::string(fields), &left_out);
  google::protobuf::FieldMask kept;
  FieldMaskUtil::Subtract<Request>(
      FieldMaskUtil::GetFieldMaskForAllFields<Request>(), left_out, &kept);
  Request copy;
  FieldMaskUtil::MergeMessageTo(request, kept, {}, &copy);
  return copy;
}

// Keeps one warning for each code, and the same one that the service would.
class WarningSet {
 public:
  void Add(const std::string& code, const std::string& message) {
    std::string& kept = messages_.try_emplace(code, message).first->second;
    if (message < kept) kept = message;
  }
  void Add(const google::protobuf::RepeatedPtrField<v1::Warning>& warnings) {
    for (const v1::Warning& warning : warnings)
      Add(warning.code(), warning.message());
  }
  void Remove(const std::string& code) { messages_.erase(code); }

  void Replace(
      google::protobuf::RepeatedPtrField<v1::Warning>& warnings) const {
    warnings.Clear();
    for (const auto& [code, message] : messages_) {
      v1::Warning& warning = *warnings.Add();
      warning.set_code(code);
      warning.set_message(message);
    }
  }

 private:
  std::map<std::string, std::string> messages_;
};

}  // namespace localmass::parts

#endif  // LOCALMASS_CLIENT_CPP_SENDER_H_
