#ifndef LOCALMASS_CLIENT_REPORT_HTML_PAIR_PLOT_H_
#define LOCALMASS_CLIENT_REPORT_HTML_PAIR_PLOT_H_

#include "client/report/html/markup.h"
#include "localmass/v1/audit.pb.h"

namespace localmass::report::html {

// Both measures' points in the plane of a joint finding's first two parameters.
// Nothing, if it has none.
Markup PairFigure(const v1::JointFinding& finding);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_PAIR_PLOT_H_
