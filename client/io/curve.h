#ifndef LOCALMASS_CLIENT_IO_CURVE_H_
#define LOCALMASS_CLIENT_IO_CURVE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "localmass/v1/mass_index.pb.h"

namespace localmass::io {

// A table with a radius or log_radius column and a mass or log_mass column. A
// table does not give the dimension, which is left unset.
absl::StatusOr<v1::MassCurve> ParseCurveTable(absl::string_view text);

// A .json or .txtpb file of a MassCurve, or else such a table.
absl::StatusOr<v1::MassCurve> ReadCurve(const std::string& path);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_CURVE_H_
