// Errors that say which field is at fault, so that no code reads their words.
#ifndef CORE_EXEC_FIELD_ERROR_H_
#define CORE_EXEC_FIELD_ERROR_H_

#include <array>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace localmass::core {

// The keys of a status's payloads, and of the trailing metadata that carries
// them to a client.
inline constexpr const char* kFieldKey = "localmass-field";
inline constexpr const char* kCauseKey = "localmass-cause";
inline constexpr std::array kErrorDetailKeys = {kFieldKey, kCauseKey};

// The cause of a formula that has no value where the prior has mass.
inline constexpr const char* kUndefinedFormula = "undefined-formula";

// Empty where the status has no such payload.
inline std::string DetailOf(const absl::Status& status, absl::string_view key) {
  return std::string(status.GetPayload(key).value_or(absl::Cord()));
}

// The path of the field at fault, with which the message starts.
inline std::string FieldOf(const absl::Status& status) {
  return DetailOf(status, kFieldKey);
}

inline absl::Status WithField(absl::string_view field, absl::Status status) {
  status.SetPayload(kFieldKey, absl::Cord(field));
  return status;
}

inline absl::Status OfUndefinedFormula(absl::Status status) {
  status.SetPayload(kCauseKey, absl::Cord(kUndefinedFormula));
  return status;
}

// INVALID_ARGUMENT, whose message is the field's path and then the words.
template <typename... Words>
absl::Status FieldError(absl::string_view field, const Words&... words) {
  return WithField(field,
                   absl::InvalidArgumentError(absl::StrCat(field, words...)));
}

// Places a refusal inside the field `parent`: "parent.field is ...", or
// "parent: ..." if it names no field. Any other status is returned as it is.
inline absl::Status Within(absl::string_view parent,
                           const absl::Status& status) {
  if (!absl::IsInvalidArgument(status) && !absl::IsUnimplemented(status)) {
    return status;
  }
  const std::string field = FieldOf(status);
  absl::Status placed(
      status.code(),
      absl::StrCat(parent, field.empty() ? ": " : ".", status.message()));
  status.ForEachPayload([&](absl::string_view key, const absl::Cord& value) {
    placed.SetPayload(key, value);
  });
  return WithField(absl::StrCat(parent, field.empty() ? "" : ".", field),
                   placed);
}

}  // namespace localmass::core

#endif  // CORE_EXEC_FIELD_ERROR_H_
