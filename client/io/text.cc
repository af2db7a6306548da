#include "client/io/text.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace localmass::io {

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

std::string Quoted(absl::string_view text) {
  constexpr size_t kShownBytes = 60;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kShownBytes)),
                      text.size() > kShownBytes ? "...\"" : "\"");
}

absl::Status At(absl::string_view place, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(place, ": ", status.message())};
}

}  // namespace localmass::io
