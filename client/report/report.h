#ifndef LOCALMASS_CLIENT_REPORT_REPORT_H_
#define LOCALMASS_CLIENT_REPORT_REPORT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "client/report/coefficient.h"
#include "client/report/fit.h"
#include "client/report/layout.h"
#include "localmass/v1/audit.pb.h"
#include "localmass/v1/ball_mass.pb.h"
#include "localmass/v1/bayes_factor.pb.h"
#include "localmass/v1/mass_index.pb.h"
#include "localmass/v1/re_kl.pb.h"

namespace localmass::report {

// What an audit's target is. Its response does not say.
enum class Target { kMeasure, kModel };

// For people at a terminal: the rows, notes, warnings and conclusion.
std::string Table(const v1::ComputeBallMassResponse& response);
std::string Table(const v1::EstimateMassIndexResponse& response);
std::string Table(const v1::ComputeReKlBoundsResponse& response);
std::string Table(const v1::AuditCoordinatesResponse& response,
                  Target target = Target::kMeasure);
std::string Table(const v1::ComputeBayesFactorsResponse& response);
std::string Table(const Fit& fit);
std::string Table(const Coefficient& coefficient);

// The parts of a table hold users' names as they are: escape them for the
// medium.

// Rounded numbers under a header. An index or a coefficient has only names and
// values.
std::vector<Row> Rows(const v1::ComputeBallMassResponse& response);
std::vector<Row> Rows(const v1::EstimateMassIndexResponse& response);
std::vector<Row> Rows(const v1::ComputeReKlBoundsResponse& response);
std::vector<Row> Rows(const v1::AuditCoordinatesResponse& response);
std::vector<Row> Rows(const v1::ComputeBayesFactorsResponse& response);
std::vector<Row> Rows(const Coefficient& coefficient);
std::vector<Row> VariableRows(const v1::AuditCoordinatesResponse& response);
// The joint regions that differ; only a header where none does.
std::vector<Row> JointRows(const v1::AuditCoordinatesResponse& response);

// How many coordinates of a variable were compared.
int64_t Coordinates(const v1::VariableSummary& variable);

// What the columns are, the method and the reasoning.
std::vector<std::string> Notes(const v1::ComputeBallMassResponse& response);
std::vector<std::string> Notes(const v1::EstimateMassIndexResponse& response);
std::vector<std::string> Notes(const v1::ComputeReKlBoundsResponse& response);
std::vector<std::string> Notes(const v1::AuditCoordinatesResponse& response);
std::vector<std::string> Notes(const v1::ComputeBayesFactorsResponse& response);
std::vector<std::string> Notes(const Fit& fit);
std::vector<std::string> Notes(const Coefficient& coefficient);

// What the numbers mean, in a sentence or two.
std::string Conclusion(const v1::ComputeBallMassResponse& response);
std::string Conclusion(const v1::EstimateMassIndexResponse& response);
std::string Conclusion(const v1::ComputeReKlBoundsResponse& response);
std::string Conclusion(const v1::AuditCoordinatesResponse& response,
                       Target target = Target::kMeasure);
std::string Conclusion(const v1::ComputeBayesFactorsResponse& response);
std::string Conclusion(const Fit& fit);
std::string Conclusion(const Coefficient& coefficient);

// For programs: exact numbers, empty where absent. Columns may be added at the
// end, but are never renamed, moved or removed.
std::string Csv(const v1::ComputeBallMassResponse& response);
std::string Csv(const v1::EstimateMassIndexResponse& response);
std::string Csv(const v1::ComputeReKlBoundsResponse& response);
std::string Csv(const v1::AuditCoordinatesResponse& response);
std::string Csv(const v1::ComputeBayesFactorsResponse& response);
std::string Csv(const Fit& fit);
std::string Csv(const Coefficient& coefficient);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_REPORT_H_
