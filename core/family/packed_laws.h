#ifndef CORE_FAMILY_PACKED_LAWS_H_
#define CORE_FAMILY_PACKED_LAWS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/family/scalar_law.h"
#include "core/numerics/law_kernels.h"

namespace localmass::core {

// A mixture of many laws of one form, kept as columns of numbers for the vector
// kernels. Every sum visits every law, so nothing is approximated.
class PackedLaws final : public ScalarLaw {
 public:
  using Row = std::array<double, LawBlock::kMostColumns>;

  // Laws in the order and the layout that suit the kernels.
  class Table {
   public:
    explicit Table(LawForm form);

    void Append(const Row& row);
    bool empty() const { return count_ == 0 && waiting_.empty(); }

   private:
    friend class PackedLaws;

    static constexpr size_t kLawsInPage = 64 * LawBlock::kRows;

    void Flush();
    size_t blocks() const {
      return (count_ + LawBlock::kRows - 1) / LawBlock::kRows;
    }
    LawBlock Block(size_t index) const;
    const double* FirstColumnOf(size_t law) const {
      return &pages_[law / kLawsInPage]
                    [LawBlock::PlaceOf(law % kLawsInPage, columns_)];
    }
    double At(size_t law, size_t column) const {
      return FirstColumnOf(law)[column * LawBlock::kLanes];
    }

    LawForm form_;
    size_t columns_;
    size_t count_ = 0;
    std::vector<Row> waiting_;
    // Pieces that are sorted alone, and never copied as the table grows.
    std::vector<std::vector<double>> pages_;
  };

  // The table must not be empty.
  explicit PackedLaws(Table table);

  // Of the total that the laws had, which is divided out of all that follows.
  double log_weight() const { return log_weight_; }

  double LogDensity(const LinePoint& x) const override;
  void AddLandmarks(Landmarks& landmarks) const override;
  std::optional<double> LogTail(const Place& x, Side side) const override;
  std::optional<Scaled> MassBetween(const Place& from,
                                    const Place& to) const override;
  TailShape Tails() const override { return tails_; }
  double RoundingGain() const override { return rounding_gain_; }
  double Cost() const override { return CostOf(size()); }

  // Some of the laws, in a numbering that gives the first of all `origin`.
  struct Selection {
    absl::Span<const int32_t> numbers;
    int64_t origin = 0;
  };

  size_t size() const { return table_.count_; }
  static double CostOf(size_t laws) {
    return 1 + static_cast<double>(laws) / 16;
  }
  void AddLandmarksOf(size_t law, Landmarks& landmarks) const;
  // Each law's weighted density at both points.
  void WriteLogDensitiesOf(const Selection& laws,
                           const std::array<LinePoint, 2>& points,
                           std::array<double, 2>* logs) const;
  // The sum of at least one law at each point.
  void WriteSumsOf(const Selection& laws, absl::Span<const LinePoint> points,
                   Scaled* sums) const;

 private:
  using BlockValues =
      std::array<double, LawBlock::kMostColumns * LawBlock::kRows>;

  // Copies as many of the laws as a block takes, from the `first` on.
  LawBlock Gather(const Selection& laws, size_t first,
                  BlockValues& values) const;
  double LogMass(const Place& from, const Place& to) const;

  Table table_;
  double log_weight_ = 0;
  TailShape tails_ = {TailShape::kLight};
  double rounding_gain_ = 0;
};

}  // namespace localmass::core

#endif  // CORE_FAMILY_PACKED_LAWS_H_
