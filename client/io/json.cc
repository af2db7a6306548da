#include "client/io/json.h"

#include <google/protobuf/util/json_util.h>

#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace localmass::io {
namespace {

// Protobuf's JSON reader goes no deeper.
constexpr int kMaxObjectDepth = 100;

// Follows the document's structure without keeping its values.
class StructureCheck final : public nlohmann::json::json_sax_t {
 public:
  const std::string& fault() const { return fault_; }

  bool null() override {
    if (open_.empty() || !open_.back().is_list) return true;
    return Fail(Path() + " is null; a list cannot have missing values");
  }
  bool boolean(bool) override { return Next(); }
  bool number_integer(number_integer_t) override { return Next(); }
  bool number_unsigned(number_unsigned_t) override { return Next(); }
  bool number_float(number_float_t, const string_t&) override { return Next(); }
  bool string(string_t&) override { return Next(); }
  bool binary(binary_t&) override { return Next(); }

  bool start_object(size_t) override {
    if (++objects_ > kMaxObjectDepth) return Fail("it is nested too deep");
    open_.push_back({.is_list = false});
    return true;
  }
  bool key(string_t& name) override {
    open_.back().key = name;
    // A field may be spelt log_radii or logRadii.
    const std::string field =
        absl::AsciiStrToLower(absl::StrReplaceAll(name, {{"_", ""}}));
    return open_.back().fields.insert(field).second ||
           Fail(Path() + " is given twice");
  }
  bool end_object() override {
    --objects_;
    open_.pop_back();
    return Next();
  }

  bool start_array(size_t) override {
    if (!open_.empty() && open_.back().is_list) {
      return Fail(Path() +
                  " is a list in a list; write one flat list, row after row");
    }
    open_.push_back({.is_list = true});
    return true;
  }
  bool end_array() override {
    open_.pop_back();
    return Next();
  }

  bool parse_error(size_t, const std::string&,
                   const nlohmann::json::exception& error) override {
    // Drops the library's tag, "[json.exception.parse_error.101] ".
    const absl::string_view what = error.what();
    return Fail(
        absl::StrCat("it is not JSON:", what.substr(what.find(']') + 1, 300)));
  }

 private:
  struct Level {
    bool is_list = false;
    size_t index = 0;
    std::string key;
    std::set<std::string> fields;
  };

  bool Next() {
    if (!open_.empty()) ++open_.back().index;
    return true;
  }
  bool Fail(std::string fault) {
    fault_ = std::move(fault);
    return false;
  }
  std::string Path() const {
    std::string path;
    for (const Level& level : open_) {
      path += level.is_list ? absl::StrCat("[", level.index, "]")
                            : absl::StrCat(path.empty() ? "" : ".", level.key);
    }
    return path;
  }

  std::vector<Level> open_;
  int objects_ = 0;
  std::string fault_;
};

}  // namespace

absl::Status ParseJson(absl::string_view text,
                       google::protobuf::Message& message) {
  StructureCheck check;
  if (!nlohmann::json::sax_parse(text.begin(), text.end(), &check)) {
    return absl::InvalidArgumentError(check.fault());
  }
  const auto status = google::protobuf::util::JsonStringToMessage(
      {text.data(), text.size()}, &message);
  if (status.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("it is not a ", message.GetDescriptor()->name(), ": ",
                   std::string(status.message())));
}

absl::StatusOr<std::string> PrintJson(
    const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  std::string text;
  const auto status =
      google::protobuf::util::MessageToJsonString(message, &text, options);
  if (!status.ok()) return absl::InternalError(status.ToString());
  return text;
}

std::string WithEveryCenter(const std::string& audit_json) {
  auto audit = nlohmann::ordered_json::parse(audit_json);
  if (!audit.contains("findings")) return audit_json;
  for (auto& finding : audit["findings"]) finding.emplace("center", 0);
  return audit.dump(1) + "\n";
}

}  // namespace localmass::io
