#ifndef LOCALMASS_CLIENT_REPORT_NUMBER_TEXT_H_
#define LOCALMASS_CLIENT_REPORT_NUMBER_TEXT_H_

#include <cstdint>
#include <string>

namespace localmass::report {

// The shortest text that reads back as the same double.
std::string Exact(double value);
// The same, or nothing for a value that is absent.
std::string ExactIf(bool present, double value);

// "12,000"
std::string Count(int64_t count);

// Rounded to `digits` significant digits, for people.
std::string Rounded(double value, int digits = 5);

// exp(log_value), rounded, also where a double could not hold it.
std::string FromLog(double log_value, int digits = 5);

// As FromLog, but a mass just short of 1 shows what it lacks: "1 - 2e-30".
std::string MassText(double log_mass);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_NUMBER_TEXT_H_
