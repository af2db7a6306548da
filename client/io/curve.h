#ifndef LOCALMASS_CLIENT_IO_CURVE_H_
#define LOCALMASS_CLIENT_IO_CURVE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "localmass/v1/mass_index.pb.h"

namespace localmass::io {

// A table with a radius or log_radius column and a mass or log_mass column. A
// table does not give the dimension, which is left unset. Where the masses are
// shares of draws, the balls that too few reached are left out, with a note.
absl::StatusOr<v1::MassCurve> ParseCurveTable(absl::string_view text,
                                              std::vector<std::string>& notes);

// A .json or .txtpb file of a MassCurve, or else such a table.
absl::StatusOr<v1::MassCurve> ReadCurve(const std::string& path,
                                        std::vector<std::string>& notes);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_CURVE_H_
