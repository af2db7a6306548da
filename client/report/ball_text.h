// The cells in which several reports show a ball's mass, or two masses.

#ifndef LOCALMASS_CLIENT_REPORT_BALL_TEXT_H_
#define LOCALMASS_CLIENT_REPORT_BALL_TEXT_H_

#include <string>
#include <vector>

#include "client/report/layout.h"
#include "localmass/v1/re_kl.pb.h"

namespace localmass::report {

inline constexpr char kEffectiveDrawsLegend[] =
    "ESS is the effective sample size: how many independent draws would be as "
    "precise.";

// Stands for a mass that the method could not vouch for. Its guess is shown
// nowhere but in the JSON, and neither is what follows from it.
inline constexpr char kUndetermined[] = "undetermined";

bool IsUndetermined(const v1::ReKlAtRadius& ball);

bool IsFromDraws(const v1::BallMass& mass);
bool IsFromDraws(const v1::ReKlAtRadius& ball);

// The farther end of a log mass's interval; if small, the mass's relative
// error.
double LogMassError(const v1::BallMass& mass);

// A ball that no draw reached shows its upper bound: "< 0.0018".
std::string MassCell(const v1::BallMass& mass);
std::string EffectiveDrawsCell(const v1::BallMass& mass);

// An estimate from draws. Of 0 or infinity, it shows the end of its interval.
std::string EstimateFromLogs(double value, double lower, double upper);

// "[0.1, 0.3]", from the ends' logarithms.
std::string IntervalFromLogs(double lower, double upper);

// The comparison on one ball, for people. Draws have columns of their own.
Row ComparisonHeader(bool from_draws);
Row ComparisonCells(const v1::ReKlAtRadius& ball, bool from_draws);
std::vector<std::string> ComparisonLegend(bool from_draws);

// The same for programs.
Row ComparisonCsvHeader();
Row ComparisonCsvCells(const v1::ReKlAtRadius& ball);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_BALL_TEXT_H_
