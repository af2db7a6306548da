#ifndef LOCALMASS_CLIENT_TESTING_MATCHERS_H_
#define LOCALMASS_CLIENT_TESTING_MATCHERS_H_

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"

namespace localmass::client_testing {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message))
      << text;
  return message;
}

MATCHER_P(IsProto, text, "") {
  *result_listener << arg.ShortDebugString();
  return google::protobuf::util::MessageDifferencer::Equals(
      arg, FromText<std::remove_cvref_t<decltype(arg)>>(text));
}

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER_P2(FailsWith, code, words, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && absl::StrContains(status.message(), words);
}

inline auto IsRefused(const std::string& words) {
  return FailsWith(absl::StatusCode::kInvalidArgument, words);
}

}  // namespace localmass::client_testing

#endif  // LOCALMASS_CLIENT_TESTING_MATCHERS_H_
