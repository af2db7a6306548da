#ifndef LOCALMASS_CLIENT_REPORT_HTML_PLOTS_H_
#define LOCALMASS_CLIENT_REPORT_HTML_PLOTS_H_

// What is plotted of each response.

#include <vector>

#include "client/report/html/curve_plot.h"
#include "client/report/html/findings_plot.h"
#include "localmass/v1/audit.pb.h"
#include "localmass/v1/ball_mass.pb.h"
#include "localmass/v1/mass_index.pb.h"
#include "localmass/v1/re_kl.pb.h"

namespace localmass::report::html {

CurvePlot MassPlot(const v1::ComputeBallMassResponse& response);
CurvePlot MassPlot(const v1::MassCurve& curve);

// Adds a line with the slope of the index's power law, if there is one.
CurvePlot WithExponent(CurvePlot masses,
                       const v1::EstimateMassIndexResponse& index);

// The masses, their ratio, and RE-KL with and without normalising.
std::vector<CurvePlot> ComparisonPlots(
    const v1::ComputeReKlBoundsResponse& response);

// The first `most` findings.
std::vector<PlottedFinding> PlottedFindings(
    const v1::AuditCoordinatesResponse& response, int most);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_PLOTS_H_
