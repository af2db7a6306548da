#ifndef LOCALMASS_CLIENT_IO_DRAWS_TESTING_H_
#define LOCALMASS_CLIENT_IO_DRAWS_TESTING_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/draws/read.h"
#include "client/io/draws/sample.h"
#include "client/testing/folder.h"

namespace localmass::io {

// Such as "mu w(2) | 1 2 3; 4 5 6 | chains 2", or else the error's message.
inline std::string Text(const absl::StatusOr<SelectedDraws>& sample) {
  if (!sample.ok()) return sample.status().ToString();
  std::string text;
  for (const Variable& each : sample->variables) {
    absl::StrAppend(&text, each.name,
                    each.shape.empty() ? "" : ShapeText(each.shape), " ");
  }
  const std::vector<double> values = sample->values.ReadAll().value();
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const char* separator = i % sample->values.columns() == 0 ? "; " : " ";
    absl::StrAppend(&text, i == 0 ? "| " : separator, values[i]);
  }
  return absl::StrCat(text, " | chains ",
                      absl::StrJoin(sample->chain_lengths, " "));
}

inline v1::Measure MeasureOf(const absl::StatusOr<FileMeasure>& read) {
  EXPECT_EQ(read.status(), absl::OkStatus());
  return read.ok() ? read->measure : v1::Measure();
}

inline std::string Notes(const absl::StatusOr<SelectedDraws>& sample) {
  return sample.ok() ? absl::StrJoin(sample->notes, " ")
                     : sample.status().ToString();
}

MATCHER_P(IsRefusedFor, words, "") {
  *result_listener << arg.status();
  return absl::IsInvalidArgument(arg.status()) &&
         absl::StrContains(arg.status().message(), words);
}

// The values as this machine stores them, which the tests take as
// little-endian.
template <typename T>
std::string Bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()),
          values.size() * sizeof(T)};
}

inline std::string Safetensors(const std::string& header,
                               const std::string& data) {
  return Bytes<uint64_t>({header.size()}) + header + data;
}

using client_testing::FolderTest;

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_TESTING_H_
