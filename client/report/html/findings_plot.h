#ifndef LOCALMASS_CLIENT_REPORT_HTML_FINDINGS_PLOT_H_
#define LOCALMASS_CLIENT_REPORT_HTML_FINDINGS_PLOT_H_

#include <string>
#include <vector>

#include "client/report/html/axis.h"
#include "client/report/html/markup.h"

namespace localmass::report::html {

struct PlottedFinding {
  std::string name;
  std::string verdict;
  std::string region;
  Reading target;
  Reading approximation;
  Reading ratio;
};

// A row for each finding, with its two masses and their ratio on logarithmic
// scales that all rows share. Ratios within `factor` are shaded.
Markup FindingsFigure(const std::string& title, const std::string& caption,
                      const std::vector<PlottedFinding>& findings,
                      double factor);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_FINDINGS_PLOT_H_
