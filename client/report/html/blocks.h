#ifndef LOCALMASS_CLIENT_REPORT_HTML_BLOCKS_H_
#define LOCALMASS_CLIENT_REPORT_HTML_BLOCKS_H_

// The parts of a page other than its plots.

#include <string>
#include <vector>

#include "client/report/html/markup.h"

namespace localmass::report::html {

using TextRows = std::vector<std::vector<std::string>>;

std::string Document(const std::string& title, const Markup& body);

// "kept", "lost", "gained" or "inconclusive", in its colour.
Markup Badge(const std::string& verdict);

// A table that scrolls sideways, also by keyboard, where the page is narrow.
Markup ScrollingTable(const std::string& name, const Markup& heading_cells,
                      const Markup& rows);

// The first row names the columns, and the first column names the rows.
Markup TableSection(const std::string& title, const TextRows& rows);

// Each row is a name and its value. Those without a value are left out.
Markup Definitions(const TextRows& rows);

// Nothing, if there are no items.
Markup ListSection(const std::string& title, const char* style,
                   const std::vector<Markup>& items);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_BLOCKS_H_
