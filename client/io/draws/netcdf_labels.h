#ifndef LOCALMASS_CLIENT_IO_DRAWS_NETCDF_LABELS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_NETCDF_LABELS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/io/draws/variable.h"

namespace localmass::io {

// The coordinate labels in a group of a netCDF file.
class NetcdfLabels {
 public:
  explicit NetcdfLabels(int group) : group_(group) {}

  // Labels the elements of a variable that has its dimensions, unless the
  // labels are just their positions.
  void AddTo(Variable& variable);

  // For such a variable that is read: notes the labels that could not be used,
  // and refuses it if it has too many elements to be given its labels.
  absl::Status Check(const Variable& variable, std::vector<std::string>& notes);

 private:
  struct Dimension {
    std::vector<std::string> keys;  // Empty where they are the positions.
    std::string problem;            // Why the file's labels are not used.
  };

  Dimension& Find(const std::string& name, int64_t extent);
  bool HasLabels(const Variable& variable);

  int group_;
  std::map<std::string, Dimension> dimensions_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_NETCDF_LABELS_H_
