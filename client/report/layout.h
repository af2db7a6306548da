#ifndef LOCALMASS_CLIENT_REPORT_LAYOUT_H_
#define LOCALMASS_CLIENT_REPORT_LAYOUT_H_

#include <google/protobuf/repeated_field.h>

#include <string>
#include <vector>

#include "localmass/v1/common.pb.h"

namespace localmass::report {

using Row = std::vector<std::string>;

// Columns aligned on the right, with "-" in empty cells.
std::string Aligned(const std::vector<Row>& rows);

// For numbers and fixed names only: nothing is quoted.
std::string CommaSeparated(const std::vector<Row>& rows);

// A line for each warning.
std::string WarningLines(
    const google::protobuf::RepeatedPtrField<v1::Warning>& warnings);

// `text` with a capital and a full stop, on a line of its own.
std::string Sentence(std::string text);

// "power_law" for "REGIME_POWER_LAW".
std::string EnumWord(const std::string& name);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_LAYOUT_H_
