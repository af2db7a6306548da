#ifndef LOCALMASS_CLIENT_REPORT_HTML_RESPONSE_PLOT_H_
#define LOCALMASS_CLIENT_REPORT_HTML_RESPONSE_PLOT_H_

#include <string>

#include "absl/types/span.h"
#include "client/report/html/markup.h"
#include "localmass/v1/measure.pb.h"

namespace localmass::report::html {

// A regression's responses beside what the coefficients expect of them, against
// the linear predictor. `estimate` says which coefficients they are. Nothing,
// if they do not suit the design.
Markup ResponseFigure(const v1::Regression& regression,
                      absl::Span<const double> coefficients,
                      const std::string& estimate);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_RESPONSE_PLOT_H_
