#include "client/io/text.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <cwchar>
#include <fstream>
#include <locale>

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace localmass::io {
namespace {

constexpr char kLinesToRun[] = "localmass/lines-to-run";

// How many bytes at the start are whole characters.
size_t Utf8Length(absl::string_view text) {
  const std::u8string bytes(text.begin(), text.end());
  std::mbstate_t state{};
  return std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(
             std::locale::classic())
      .length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size());
}

}  // namespace

absl::StatusOr<std::string> ReadText(std::istream& stream) {
  std::string text;
  std::array<char, 1 << 16> block;
  while (stream.read(block.data(), block.size()) || stream.gcount() > 0) {
    const absl::string_view bytes(block.data(), stream.gcount());
    if (absl::StrContains(bytes, '\0')) {
      return absl::InvalidArgumentError(
          "it is not UTF-8 text (it holds a NUL byte); save it as UTF-8");
    }
    absl::StrAppend(&text, bytes);
  }
  if (stream.bad()) return absl::InvalidArgumentError(std::strerror(errno));
  constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (absl::StartsWith(text, kByteOrderMark)) {
    text.erase(0, kByteOrderMark.size());
  }
  return text;
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::InvalidArgumentError(std::strerror(errno));
  return ReadText(file);
}

absl::Status CheckUtf8(absl::string_view name) {
  if (Utf8Length(name) == name.size()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the name ", Quoted(name), " is not UTF-8; save the file as UTF-8"));
}

std::string Quoted(absl::string_view text) {
  constexpr size_t kShownBytes = 60;
  const absl::string_view shown = text.substr(0, kShownBytes);
  const size_t valid = Utf8Length(shown);
  // These would look like a plain space, or like nothing.
  const std::string characters = absl::StrReplaceAll(
      absl::Utf8SafeCHexEscape(shown.substr(0, valid)),
      {{"\u00a0", "\\u00a0"}, {"\u200b", "\\u200b"}, {"\ufeff", "\\ufeff"}});
  return absl::StrCat("\"", characters, absl::CHexEscape(shown.substr(valid)),
                      text.size() > kShownBytes ? "...\"" : "\"");
}

std::string Listed(absl::Span<const std::string> names) {
  constexpr size_t kShown = 12;
  std::string list = absl::StrJoin(names.subspan(0, kShown), ", ");
  if (names.size() > kShown)
    absl::StrAppend(&list, " and ", names.size() - kShown, " more");
  return list;
}

absl::Status WithLinesToRun(absl::Status status,
                            absl::Span<const std::string> lines) {
  if (!lines.empty())
    status.SetPayload(kLinesToRun, absl::Cord(absl::StrJoin(lines, "\n")));
  return status;
}

std::vector<std::string> LinesToRun(const absl::Status& status) {
  const std::string lines(
      status.GetPayload(kLinesToRun).value_or(absl::Cord()));
  return absl::StrSplit(lines, '\n', absl::SkipEmpty());
}

absl::Status At(absl::string_view place, const absl::Status& status) {
  if (status.ok()) return status;
  return WithLinesToRun(
      {status.code(), absl::StrCat(place, ": ", status.message())},
      LinesToRun(status));
}

}  // namespace localmass::io
