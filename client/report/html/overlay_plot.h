#ifndef LOCALMASS_CLIENT_REPORT_HTML_OVERLAY_PLOT_H_
#define LOCALMASS_CLIENT_REPORT_HTML_OVERLAY_PLOT_H_

#include "client/report/html/markup.h"
#include "localmass/v1/audit.pb.h"

namespace localmass::report::html {

// Both densities of a finding, with its region shaded and a band of `factor`
// around the target's. Nothing, if the finding has no histogram.
Markup OverlayFigure(const v1::Finding& finding, double factor);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_OVERLAY_PLOT_H_
