// Columns of a table in which each row plots its numbers on one log scale.

#ifndef LOCALMASS_CLIENT_REPORT_HTML_STRIPS_H_
#define LOCALMASS_CLIENT_REPORT_HTML_STRIPS_H_

#include <string>

#include "client/report/html/drawing.h"
#include "client/report/html/log_axis.h"
#include "client/report/html/markup.h"

namespace localmass::report::html {

LogAxis StripAxis(const Extent& extent);

// The column's heading, with the scale's labels.
Markup ScaleHeading(const std::string& name, const LogAxis& axis);

// One row's cell. Screen readers pass over it, so a table must have its
// numbers.
Markup StripCell(const LogAxis& axis, const Markup& marks);

// `height` is a share of the row's.
Markup RoleMark(Role role, const Reading& reading, const LogAxis& axis,
                double height);

// A line at 1, in a band from exp(-log_factor) to exp(log_factor).
Markup BandAroundOne(const LogAxis& axis, double log_factor);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_STRIPS_H_
