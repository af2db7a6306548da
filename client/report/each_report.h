// The reports of ComputeCoordinateMasses, which take its answer part by part.

#ifndef LOCALMASS_CLIENT_REPORT_EACH_REPORT_H_
#define LOCALMASS_CLIENT_REPORT_EACH_REPORT_H_

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "client/report/each_ball.h"
#include "client/report/layout.h"

namespace localmass::report {

// The number of balls times that of radii. It stops short of overflow.
int64_t CountMasses(const EachQuestion& question);

// Keeps a tally of each variable, and a line for each ball where they are few.
// The question must outlive it.
class EachSummary {
 public:
  // Of some balls of one radius.
  struct Tally {
    int64_t balls = 0;
    int64_t passed = 0;
    int64_t undecided = 0;
    double log_total_mass = -std::numeric_limits<double>::infinity();
  };

  explicit EachSummary(const EachQuestion& question);

  void Add(const PackedMasses& masses);

  const Tally& TallyOf(size_t variable, size_t radius) const {
    return tallies_[variable * question_.radii.size() + radius];
  }
  Tally TotalOf(size_t radius) const;

  // `rest` is the response, whose lists are not read.
  std::string Table(const v1::ComputeCoordinateMassesResponse& rest) const;
  std::string Conclusion() const;

 private:
  bool is_network() const { return question_.is_from_file && !is_from_draws_; }
  bool HasGroups() const;
  bool HasLines() const;
  std::string Noun() const;
  void AddLines(const PackedMasses& masses);
  Row LineHeader() const;
  Row TallyCells(const Tally& tally, size_t radius) const;
  std::vector<Row> TallyRows() const;

  const EachQuestion& question_;
  std::vector<Tally> tallies_;
  std::vector<Row> lines_;
  bool is_from_draws_ = false;
  bool is_rough_ = false;  // Some mass is good for few digits.
  bool is_undetermined_ = false;
};

// As Csv in report.h: a header, and a row for each ball and radius.
std::string EachCsvHeader();
std::string EachCsvRows(const EachQuestion& question,
                        const PackedMasses& masses);

}  // namespace localmass::report

#endif  // LOCALMASS_CLIENT_REPORT_EACH_REPORT_H_
