#include "core/family/packed_laws.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/exec/input_checks.h"
#include "core/family/gate.h"
#include "core/numerics/wide_sum.h"

namespace localmass::core {
namespace {

size_t ColumnsOf(LawForm form) {
  switch (form) {
    case LawForm::kLaplace:
      return LaplaceColumns::kCount;
    case LawForm::kStudent:
      return StudentColumns::kCount;
    case LawForm::kGate:
      break;
  }
  return GateColumns::kCount;
}

// Neighbours on the line are read together, and take the same branches in a
// vector. The steps of Student's series also depend on the width's octave.
uint64_t SortKeyOf(LawForm form, const PackedLaws::Row& row) {
  const auto bits = [&](size_t column) {
    return std::bit_cast<uint64_t>(row[column]);
  };
  switch (form) {
    case LawForm::kLaplace:
      return bits(LaplaceColumns::kLoc) >> 32;
    case LawForm::kStudent:
      return bits(StudentColumns::kInverseWidth) >> 52 << 32 |
             bits(StudentColumns::kLoc) >> 32;
    case LawForm::kGate:
      break;
  }
  return bits(GateColumns::kScale) >> 32;
}

// Fills up the last group. The first column is the weight.
void PadLastGroup(size_t count, size_t columns, double* values) {
  const size_t spare = LawBlock::kLanes - 1 - (count - 1) % LawBlock::kLanes;
  for (size_t column = 0; column < columns; ++column) {
    double* last = values + LawBlock::PlaceOf(count - 1, columns) +
                   column * LawBlock::kLanes;
    std::fill_n(last + 1, spare, column == 0 ? 0 : *last);
  }
}

}  // namespace

PackedLaws::Table::Table(LawForm form)
    : form_(form), columns_(ColumnsOf(form)) {}

void PackedLaws::Table::Append(const Row& row) {
  waiting_.push_back(row);
  if (waiting_.size() == kLawsInPage) Flush();
}

void PackedLaws::Table::Flush() {
  if (waiting_.empty()) return;
  // The low bits of each key are its row.
  std::vector<uint64_t> keys(waiting_.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = SortKeyOf(form_, waiting_[i]) * kLawsInPage + i;
  }
  std::ranges::sort(keys);
  const size_t groups = (keys.size() + LawBlock::kLanes - 1) / LawBlock::kLanes;
  std::vector<double>& page =
      pages_.emplace_back(groups * LawBlock::kLanes * columns_);
  for (size_t i = 0; i < keys.size(); ++i) {
    const Row& row = waiting_[keys[i] % kLawsInPage];
    for (size_t column = 0; column < columns_; ++column) {
      page[LawBlock::PlaceOf(i, columns_) + column * LawBlock::kLanes] =
          row[column];
    }
  }
  PadLastGroup(keys.size(), columns_, page.data());
  count_ += waiting_.size();
  waiting_.clear();
}

LawBlock PackedLaws::Table::Block(size_t index) const {
  const size_t first = index * LawBlock::kRows;
  return {form_, FirstColumnOf(first),
          std::min(LawBlock::kRows, count_ - first)};
}

PackedLaws::PackedLaws(Table table) : table_(std::move(table)) {
  table_.Flush();
  table_.waiting_.shrink_to_fit();
  log_weight_ = LogMass({-kInfinity}, {kLargestInput});

  // A sum's terms round by as much as they have fallen from their peaks.
  double peaks = 0;
  double gain = 0;
  double least_margin = 1;
  double hottest = 0;
  for (size_t i = 0; i < size(); ++i) {
    const auto at = [&](size_t column) { return table_.At(i, column); };
    switch (table_.form_) {
      case LawForm::kLaplace:
        peaks +=
            at(LaplaceColumns::kWeight) * at(LaplaceColumns::kInverseScale);
        break;
      case LawForm::kStudent:
        peaks += at(StudentColumns::kWeight) * at(StudentColumns::kConstant) *
                 at(StudentColumns::kInverseWidth);
        tails_ = {.index = std::min(tails_.index, at(StudentColumns::kDof))};
        break;
      case LawForm::kGate:
        gain = std::max(gain, 2 * std::abs(at(GateColumns::kLogit)));
        hottest = std::max(hottest, at(GateColumns::kTemperature));
        least_margin = std::min({least_margin, at(GateColumns::kLowerMargin),
                                 at(GateColumns::kUpperMargin)});
        break;
    }
  }
  rounding_gain_ = 8 + gain + hottest * (4 - std::log(least_margin)) +
                   Softplus(std::log(peaks) - log_weight_) +
                   std::abs(log_weight_);
}

double PackedLaws::LogDensity(const LinePoint& x) const {
  WideSum sum;
  for (size_t k = 0; k < table_.blocks(); ++k) {
    sum.Add(SumOfDensities(table_.Block(k), x));
  }
  return sum.Total().Log() - log_weight_;
}

double PackedLaws::LogMass(const Place& from, const Place& to) const {
  WideSum sum;
  for (size_t k = 0; k < table_.blocks(); ++k) {
    sum.Add(SumOfMasses(table_.Block(k), from, to));
  }
  return sum.Total().Log() - log_weight_;
}

std::optional<double> PackedLaws::LogTail(const Place& x, Side side) const {
  if (std::isinf(x.high)) return Sign(side) * x.high > 0 ? kLogZero : 0;
  return std::min(
      side == Side::kBelow ? LogMass({-kInfinity}, x) : LogMass(x, {kInfinity}),
      0.0);
}

std::optional<Scaled> PackedLaws::MassBetween(const Place& from,
                                              const Place& to) const {
  if (!(from < to)) return Scaled{};
  if (to.Minus(from) > 1e100) return std::nullopt;
  const double log_mass = LogMass(from, to);
  if (log_mass == kLogZero) return Scaled{};
  // Student's masses may be differences of tails.
  const double roundings = table_.form_ == LawForm::kStudent ? 4 : 2;
  return Scaled::FromLog(log_mass,
                         roundings * RoundingError(log_mass, rounding_gain_));
}

void PackedLaws::AddLandmarksOf(size_t law, Landmarks& landmarks) const {
  const auto at = [&](size_t column) { return table_.At(law, column); };
  switch (table_.form_) {
    case LawForm::kLaplace:
      landmarks.push_back({{at(LaplaceColumns::kLoc)},
                           1 / at(LaplaceColumns::kInverseScale),
                           Landmark::kCorner});
      return;
    case LawForm::kStudent:
      landmarks.push_back(
          {{at(StudentColumns::kLoc)},
           1 / (at(StudentColumns::kInverseWidth) *
                std::sqrt(std::max(at(StudentColumns::kDof), 1.0)))});
      return;
    case LawForm::kGate:
      Gate{at(GateColumns::kLogit), at(GateColumns::kScale),
           at(GateColumns::kTemperature), -at(GateColumns::kLowerMargin),
           1 + at(GateColumns::kUpperMargin)}
          .AddLandmarks(landmarks);
      return;
  }
}

void PackedLaws::AddLandmarks(Landmarks& landmarks) const {
  for (size_t i = 0; i < size(); ++i) AddLandmarksOf(i, landmarks);
}

LawBlock PackedLaws::Gather(const Selection& laws, size_t first,
                            BlockValues& values) const {
  const size_t count = std::min(laws.numbers.size() - first, LawBlock::kRows);
  for (size_t i = 0; i < count; ++i) {
    const double* row =
        table_.FirstColumnOf(laws.numbers[first + i] - laws.origin);
    double* copy = &values[LawBlock::PlaceOf(i, table_.columns_)];
    for (size_t column = 0; column < table_.columns_; ++column) {
      copy[column * LawBlock::kLanes] = row[column * LawBlock::kLanes];
    }
  }
  PadLastGroup(count, table_.columns_, values.data());
  return {table_.form_, values.data(), count};
}

void PackedLaws::WriteLogDensitiesOf(const Selection& laws,
                                     const std::array<LinePoint, 2>& points,
                                     std::array<double, 2>* logs) const {
  BlockValues values;
  std::array<double, LawBlock::kRows> found;
  for (size_t first = 0; first < laws.numbers.size();
       first += LawBlock::kRows) {
    const LawBlock block = Gather(laws, first, values);
    for (size_t j = 0; j < points.size(); ++j) {
      WriteLogDensities(block, points[j], found.data());
      for (size_t i = 0; i < block.count; ++i) {
        logs[first + i][j] = found[i] - log_weight_;
      }
    }
  }
}

void PackedLaws::WriteSumsOf(const Selection& laws,
                             absl::Span<const LinePoint> points,
                             Scaled* sums) const {
  BlockValues values;
  if (laws.numbers.size() <= LawBlock::kRows) {
    const LawBlock block = Gather(laws, 0, values);
    for (size_t j = 0; j < points.size(); ++j) {
      sums[j] = SumOfDensities(block, points[j]).TimesExp(-log_weight_);
    }
    return;
  }
  std::vector<WideSum> totals(points.size());
  for (size_t first = 0; first < laws.numbers.size();
       first += LawBlock::kRows) {
    const LawBlock block = Gather(laws, first, values);
    for (size_t j = 0; j < points.size(); ++j) {
      totals[j].Add(SumOfDensities(block, points[j]));
    }
  }
  for (size_t j = 0; j < points.size(); ++j) {
    sums[j] = totals[j].Total().TimesExp(-log_weight_);
  }
}

}  // namespace localmass::core
