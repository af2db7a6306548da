#include "client/io/message_file.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/io/json.h"
#include "client/io/replace_file.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

// Without a limit, deep nesting overflows the text parser's stack.
constexpr int kMaxDepth = 100;

struct FirstError final : google::protobuf::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  void AddError(int line, int column, const std::string& message) override {
#else
  void RecordError(int line, int column, absl::string_view message) override {
#endif
    status.Update(absl::InvalidArgumentError(absl::StrCat(
        "line ", line + 1, ", column ", column + 1, ": ", message)));
  }

  absl::Status status;
};

bool IsProtoTextFile(absl::string_view path) {
  return absl::EndsWithIgnoreCase(path, ".txtpb");
}

absl::StatusOr<std::string> PrintProtoText(
    const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string text;
  if (printer.PrintToString(message, &text)) return text;
  return absl::InternalError("it cannot be written as protobuf text");
}

}  // namespace

absl::Status ParseProtoText(absl::string_view text,
                            google::protobuf::Message& message) {
  FirstError errors;
  google::protobuf::TextFormat::Parser parser;
  parser.SetRecursionLimit(kMaxDepth);
  parser.RecordErrorsTo(&errors);
  // The parser ends a comment only at a line feed.
  const std::string lines =
      absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  if (!parser.ParseFromString(lines, &message)) {
    errors.status.Update(absl::InvalidArgumentError("it is not protobuf text"));
  }
  return errors.status;
}

bool IsMessageFile(absl::string_view path) {
  return absl::EndsWithIgnoreCase(path, ".json") || IsProtoTextFile(path);
}

absl::Status ReadMessageFile(const std::string& path,
                             google::protobuf::Message& message) {
  const absl::StatusOr<std::string> text = ReadTextFile(path);
  if (!text.ok()) return At(path, text.status());
  return At(path, IsProtoTextFile(path) ? ParseProtoText(*text, message)
                                        : ParseJson(*text, message));
}

absl::Status WriteMessageFile(const std::string& path,
                              const google::protobuf::Message& message) {
  const absl::StatusOr<std::string> text =
      IsProtoTextFile(path) ? PrintProtoText(message) : PrintJson(message);
  if (!text.ok()) return At(path, text.status());
  return ReplaceFile(path, *text);
}

}  // namespace localmass::io
