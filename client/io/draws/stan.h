#ifndef LOCALMASS_CLIENT_IO_DRAWS_STAN_H_
#define LOCALMASS_CLIENT_IO_DRAWS_STAN_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/io/draws/sample.h"
#include "client/io/draws/table_parts.h"
#include "client/io/table.h"

namespace localmass::io {

// What Stan's comments and columns say about one part of a table. A part that
// has neither is left as it is.
class StanRun {
 public:
  StanRun(const Table& table, const TablePart& part);

  // "sample", "variational" and so on, or empty.
  const std::string& method() const { return method_; }

  RowKind Kind() const;
  // Those that Stan wrote the values with, or 0 without its comments.
  int SignificantDigits() const;

  // The rows that are draws: not warm-up, ADVI's mean, or half written.
  absl::StatusOr<std::vector<size_t>> DrawRows(
      std::vector<std::string>& notes) const;

  // The columns whose difference is a draw's log weight: the log densities of
  // the model and of the approximation.
  absl::StatusOr<std::vector<size_t>> DensityColumns() const;

  // Refuses log densities whose rounding would decide the weights, and notes
  // those whose rounding adds to their noise.
  absl::Status CheckDigitsOfDensities(absl::Span<const double> densities,
                                      std::vector<std::string>& notes) const;

 private:
  std::optional<size_t> Column(absl::string_view name) const;
  std::optional<size_t> Count(const std::string& setting) const;
  bool Flag(const std::string& setting, bool by_default) const;
  size_t Thinned(size_t iterations) const;
  size_t RowsBeforeDraws() const;
  std::optional<size_t> PromisedDraws() const;
  bool IsResampled() const;
  bool Says(absl::string_view words) const;
  std::string MethodOfRstan() const;

  const Table& table_;
  const TablePart& part_;
  std::map<std::string, std::string> settings_;
  std::string method_;
  // The rows before each end of warm-up. One chain has at most one.
  std::vector<size_t> adaptation_ends_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_STAN_H_
