#ifndef LOCALMASS_CLIENT_REPORT_FIT_H_
#define LOCALMASS_CLIENT_REPORT_FIT_H_

#include <string>
#include <vector>

#include "client/report/layout.h"
#include "localmass/v1/model.pb.h"

namespace localmass::report {

// A model's analysis, with what its response does not repeat.
struct Fit {
  // Names the parameters as the service does.
  Fit(const v1::AnalyzeModelRequest& request, v1::AnalyzeModelResponse analysis,
      std::vector<Row> description = {});

  const auto& warnings() const { return response.warnings(); }

  v1::AnalyzeModelResponse response;
  std::vector<Row> description;  // Headings and their texts.
  std::vector<std::string> parameters;
  bool is_log_density;  // Such a model has no rows, and so no losses.

  // Standard deviations, one for each parameter or none at all: of the Laplace
  // Gaussian, and of the maximum-likelihood estimate by J^-1 / n and by the
  // sandwich J^-1 I J^-1 / n.
  std::vector<double> laplace_deviation;
  std::vector<double> standard_error;
  std::vector<double> sandwich_error;
};

// Whether it has a posterior mean or credible intervals.
inline bool IsIntegrated(const Fit& fit) {
  return !fit.response.marginals().empty() ||
         !fit.response.posterior_mean().empty();
}

// A loss as both methods give it. Either may be null.
struct LossPair {
  const char* name;
  int64_t rows;  // Over which it is the mean.
  const v1::Estimate* integrated;
  const v1::Estimate* expanded;
};

// Those that at least one method gives.
std::vector<LossPair> LossPairs(const v1::AnalyzeModelResponse& response);

struct Section {
  std::string title;
  std::vector<Row> rows;  // Under a header.
};

// A normal law's central 95% interval reaches so many standard deviations.
inline constexpr double kDeviationsTo95 = 1.959963984540054;

// Rounded numbers: the estimates, then the criteria, and last J and I. What the
// response lacks is left out, be it a row, a column or a section.
std::vector<Section> Sections(const Fit& fit);

// A line for each part of the description.
std::string DescriptionLines(const Fit& fit);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_FIT_H_
