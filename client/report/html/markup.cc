#include "client/report/html/markup.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace localmass::report::html {

Markup& Markup::operator+=(absl::string_view text) {
  for (const char c : text) {
    if (c == '&') {
      source_ += "&amp;";
    } else if (c == '<') {
      source_ += "&lt;";
    } else if (c == '>') {
      source_ += "&gt;";
    } else if (c == '"') {
      source_ += "&quot;";
    } else if (absl::ascii_iscntrl(c) && !absl::ascii_isspace(c)) {
      source_ += "\uFFFD";  // HTML cannot hold it.
    } else {
      source_ += c;
    }
  }
  return *this;
}

Markup& Markup::operator+=(const Markup& markup) {
  source_ += markup.source_;
  return *this;
}

Markup Markup::Within(const char* tag, const Attributes& attributes) const {
  Markup element;
  absl::StrAppend(&element.source_, "<", tag);
  for (const auto& [name, value] : attributes)
    absl::StrAppend(&element.source_, " ", name, "=\"", Join(value).source_,
                    "\"");
  absl::StrAppend(&element.source_, ">", source_, "</", tag, ">");
  return element;
}

}  // namespace localmass::report::html
