#ifndef LOCALMASS_CLIENT_REPORT_HTML_INTERVAL_PLOT_H_
#define LOCALMASS_CLIENT_REPORT_HTML_INTERVAL_PLOT_H_

#include <string>
#include <vector>

#include "client/report/html/drawing.h"
#include "client/report/html/markup.h"

namespace localmass::report::html {

// Several methods' values for each of some quantities, on linear scales.
struct IntervalPlot {
  struct Series {
    Role role;
    std::string name;
    std::vector<Reading> readings;  // One for each quantity, or none at all.
  };

  std::string title;
  std::string caption;
  std::vector<std::string> quantities;
  std::vector<Series> series;
  bool shares_scale = false;  // Otherwise each quantity has its own.
};

// Nothing, if no series has a reading.
Markup Figure(IntervalPlot plot);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_INTERVAL_PLOT_H_
