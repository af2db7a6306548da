#include "client/report/html/blocks.h"

#include "absl/strings/str_cat.h"
#include "client/report/html/style.h"

namespace localmass::report::html {
namespace {

// A number or an interval stays on one line, but a diagnosis may wrap.
constexpr size_t kLongestUnbrokenCell = 32;

}  // namespace

std::string Document(const std::string& title, const Markup& body) {
  // The policy has the browser refuse any script or download.
  return absl::StrCat(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
)",
                      Element("title", {}, title).source(), "\n<style>", kStyle,
                      "</style>\n</head>\n<body>\n",
                      Element("main", {}, body).source(),
                      "\n</body>\n</html>\n");
}

Markup Badge(const std::string& verdict) {
  return Element("span", {{"class", "badge " + verdict}}, verdict);
}

Markup ScrollingTable(const std::string& name, const Markup& heading_cells,
                      const Markup& rows) {
  return Element("div",
                 {{"class", "scroll"},
                  {"role", "region"},
                  {"aria-label", name},
                  {"tabindex", "0"}},
                 Element("table", {},
                         Element("thead", {}, Element("tr", {}, heading_cells)),
                         Element("tbody", {}, rows)));
}

Markup TableSection(const std::string& title, const TextRows& rows) {
  if (rows.size() < 2) return {};
  Markup heading;
  for (const std::string& name : rows.front())
    heading += Element("th", {{"scope", "col"}}, name);
  Markup body;
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    Markup cells;
    for (size_t i = 0; i < row->size(); ++i) {
      const std::string text = (*row)[i].empty() ? "–" : (*row)[i];
      cells += i == 0 ? Element("th", {{"scope", "row"}}, text)
                      : Element("td",
                                text.size() > kLongestUnbrokenCell
                                    ? Attributes{{"class", "words"}}
                                    : Attributes(),
                                text);
    }
    body += Element("tr", {}, cells);
  }
  return Element("section", {{"class", "numbers"}}, Element("h2", {}, title),
                 ScrollingTable(title, heading, body));
}

Markup Definitions(const TextRows& rows) {
  Markup list;
  for (const auto& row : rows) {
    if (row.back().empty()) continue;
    list += Join(Element("dt", {}, row.front()), Element("dd", {}, row.back()));
  }
  return Element("dl", {}, list);
}

Markup ListSection(const std::string& title, const char* style,
                   const std::vector<Markup>& items) {
  if (items.empty()) return {};
  Markup list;
  for (const Markup& item : items) list += Element("li", {}, item);
  return Element("section", {{"class", style}}, Element("h2", {}, title),
                 Element("ul", {}, list));
}

}  // namespace localmass::report::html
