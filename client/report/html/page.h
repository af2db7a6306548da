#ifndef LOCALMASS_CLIENT_REPORT_HTML_PAGE_H_
#define LOCALMASS_CLIENT_REPORT_HTML_PAGE_H_

#include <string>
#include <vector>

#include "client/report/fit.h"
#include "client/report/report.h"
#include "localmass/v1/audit.pb.h"
#include "localmass/v1/ball_mass.pb.h"
#include "localmass/v1/bayes_factor.pb.h"
#include "localmass/v1/mass_index.pb.h"
#include "localmass/v1/re_kl.pb.h"

namespace localmass::report::html {

// What a page is about, in the user's own words. It is only ever shown as text.
struct Subject {
  std::string measure;        // In a comparison or an audit, the target.
  std::string approximation;  // The second measure, if there is one.
  // The other choices behind the numbers, such as "--at 0,1 --alpha 0.75".
  std::string options;
  std::vector<std::string> notes;  // What the readers said of the input.
  Target target = Target::kMeasure;
};

// Each returns a whole HTML document in UTF-8, which loads nothing and runs no
// script.
std::string Page(const Subject& subject,
                 const v1::ComputeBallMassResponse& response);
std::string Page(const Subject& subject,
                 const v1::ComputeReKlBoundsResponse& response);
// Findings are ranked, unless the request asked for every coordinate.
std::string Page(const Subject& subject,
                 const v1::AuditCoordinatesResponse& response,
                 bool ranked = true);
// The subject's two measures are the prior and the posterior. One alone is the
// posterior.
std::string Page(const Subject& subject,
                 const v1::ComputeBayesFactorsResponse& response);

// An index beside the masses around the same center. Without any, the page has
// no plot.
std::string Page(const Subject& subject,
                 const v1::EstimateMassIndexResponse& response,
                 const v1::ComputeBallMassResponse& masses);
// An index beside the curve that it was fitted to.
std::string Page(const Subject& subject,
                 const v1::EstimateMassIndexResponse& response,
                 const v1::MassCurve& curve);

std::string Page(const Subject& subject, const Coefficient& coefficient);

// Of a regression, the page also plots the data that `model` holds.
std::string Page(const Subject& subject, const Fit& fit,
                 const v1::Posterior& model);

}  // namespace localmass::report::html

#endif  // LOCALMASS_CLIENT_REPORT_HTML_PAGE_H_
