#ifndef LOCALMASS_CLIENT_REPORT_HTML_FIT_PLOTS_H_
#define LOCALMASS_CLIENT_REPORT_HTML_FIT_PLOTS_H_

#include "client/report/fit.h"
#include "client/report/html/markup.h"

namespace localmass::report::html {

// Two columns: the estimates and the free energy, then the data and the losses.
Markup FitFigures(const Fit& fit, const v1::Posterior& model);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_FIT_PLOTS_H_
