#ifndef CORE_AUDIT_DRAWS_SIDE_H_
#define CORE_AUDIT_DRAWS_SIDE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/audit/side.h"
#include "core/draws/batches.h"
#include "core/measure/node.h"

namespace localmass::core {

// Draws as they were delivered, copies included. It refers to the node.
class DrawsSide final : public AuditSide {
 public:
  DrawsSide(const DrawsNode& draws, Work& work,
            bool rows_are_independent = false);

  void MoveTo(int64_t coordinate) override;
  double MassBelow(double x) override { return MassOfFirst(RankOf(x)); }
  double Quantile(double probability) override;
  SideMass MassIn(const Interval& interval) override;
  SideMass MassIn(const LineBall& ball) override;
  Interval Range() override;
  std::vector<double> Cuts(int count) override;
  std::vector<double> HeaviestAtoms() override;
  LocalScale ScaleAt(double x) override;

  int64_t Rows() const override { return sample_.values.rows; }
  std::optional<int64_t> DistinctRows() const override;
  double TailEffectiveDraws() const override { return tail_.effective_draws; }
  std::optional<Interval> GapAround(double x) const override;

  // For each draw, in the sample's order, the mass below it and half its own.
  // Equal values share out their mass in an order that `seed` picks.
  std::vector<double> Ranks(uint64_t seed) const;

 private:
  struct Entry {
    double value = 0;
    int64_t row = 0;
  };

  int64_t size() const { return std::ssize(sorted_); }
  int64_t RankOf(double x) const;     // How many draws are below x.
  int64_t RankAbove(double x) const;  // How many are not above it.
  double MassOfFirst(int64_t count) const {
    return weight_sums_.empty()
               ? static_cast<double>(count) / static_cast<double>(size())
               : weight_sums_[count] / weight_sums_.back();
  }
  template <typename Function>
  std::vector<double> RanksWith(Function place_in_tie) const;
  bool ShowsSerialDependence() const;
  // With the effective size that these ranks alone show, or 0 where none.
  Share RawShare(int64_t first, int64_t end) const;
  SideMass MassOfRanks(int64_t first, int64_t end);
  void MeasureTails();
  bool IsAtom(double x);

  const DrawsNode& draws_;
  const Sample& sample_;
  const bool rows_are_independent_;
  const Batches batches_;
  std::vector<int32_t> batch_of_row_;
  std::vector<double> batch_weights_;

  int64_t column_ = 0;
  std::vector<Entry> sorted_;
  // With weights: their sums, and those of their squares, over the first ranks.
  std::vector<double> weight_sums_;
  std::vector<double> square_sums_;
  bool is_dependent_ = false;
  Share tail_;
  std::optional<std::vector<double>> atoms_;
};

}  // namespace localmass::core

#endif  // CORE_AUDIT_DRAWS_SIDE_H_
