#include "client/stan/messages.h"

#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace localmass::stan {

std::string PlainLine(absl::string_view text) {
  std::string line;
  bool in_excerpt = false;
  for (const absl::string_view part : absl::StrSplit(text, '\n')) {
    if (absl::StartsWith(absl::StripAsciiWhitespace(part), "----------")) {
      in_excerpt = !in_excerpt;
    } else if (!in_excerpt) {
      absl::StrAppend(&line, part, " ");
    }
  }
  absl::RemoveExtraAsciiWhitespace(&line);
  return absl::StrReplaceAll(line,
                             {{"Exception: ", ""},
                              {"users_model_namespace::users_model: ", ""},
                              {"users_model_namespace::log_prob: ", ""},
                              {" in context;", ";"},
                              {" processing stage=data initialization;", ""}});
}

std::string DataMessage(const StanFiles& files, absl::string_view text) {
  const std::string line = PlainLine(text);
  // Stan takes an array that is missing for one that has no dimensions.
  const bool is_no_array = absl::StrContains(line, "dims found=()");
  constexpr std::string_view kBeforeName = "variable name=";
  const size_t start = line.find(kBeforeName);
  if (start == std::string::npos ||
      !(is_no_array || absl::StartsWith(line, "variable does not exist"))) {
    return absl::StrCat(files.data.empty() ? files.program : files.data, ": ",
                        line);
  }
  const std::string rest = line.substr(start + kBeforeName.size());
  const std::string name = rest.substr(0, rest.find(';'));
  if (files.data.empty()) {
    return absl::StrCat(files.program, ": it needs data, such as ", name,
                        "; write '", files.program, "#DATA.json'");
  }
  return absl::StrCat(
      files.data, ": it lacks ", name, ", which ", files.program, " declares",
      is_no_array ? ", or has one number in place of that array" : "");
}

}  // namespace localmass::stan
