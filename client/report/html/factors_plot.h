#ifndef LOCALMASS_CLIENT_REPORT_HTML_FACTORS_PLOT_H_
#define LOCALMASS_CLIENT_REPORT_HTML_FACTORS_PLOT_H_

#include "client/report/html/markup.h"
#include "localmass/v1/bayes_factor.pb.h"

namespace localmass::report::html {

// A row for each of the first parameters, with BF10 on one log scale.
Markup FactorsFigure(const v1::ComputeBayesFactorsResponse& response);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_FACTORS_PLOT_H_
