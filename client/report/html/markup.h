#ifndef LOCALMASS_CLIENT_REPORT_HTML_MARKUP_H_
#define LOCALMASS_CLIENT_REPORT_HTML_MARKUP_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace localmass::report::html {

// Names are the program's own. Values are escaped.
using Attributes = std::vector<std::pair<const char*, std::string>>;

// Well-formed HTML or SVG. A string gets in only by being escaped, so no name
// that a user chose can become a tag.
class Markup {
 public:
  Markup& operator+=(absl::string_view text);
  Markup& operator+=(const Markup& markup);

  // This, inside an element.
  Markup Within(const char* tag, const Attributes& attributes) const;

  const std::string& source() const { return source_; }

 private:
  std::string source_;
};

// Each part is text or Markup.
template <typename... Parts>
Markup Join(const Parts&... parts) {
  Markup joined;
  ((joined += parts), ...);
  return joined;
}

template <typename... Parts>
Markup Element(const char* tag, const Attributes& attributes,
               const Parts&... content) {
  return Join(content...).Within(tag, attributes);
}

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_MARKUP_H_
