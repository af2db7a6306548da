#include "client/io/draws/file_source.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

class StoredDrawsSource final : public FileSource {
 public:
  StoredDrawsSource(std::string path, SelectedDraws draws)
      : FileSource(std::move(path), std::move(draws.variables)),
        values_(std::move(draws.values)) {
    without_values_.mutable_log_weights()->Add(draws.log_weights.begin(),
                                               draws.log_weights.end());
    without_values_.mutable_chain_lengths()->Add(draws.chain_lengths.begin(),
                                                 draws.chain_lengths.end());
    if (draws.kind != RowKind::kChains) {
      without_values_.set_kind(draws.kind == RowKind::kResampled
                                   ? v1::Draws::KIND_RESAMPLED
                                   : v1::Draws::KIND_INDEPENDENT);
    }
    if (draws.significant_digits > 0)
      without_values_.set_significant_digits(draws.significant_digits);
  }

  int64_t numbers_per_coordinate() const override { return values_.rows(); }
  bool is_draws() const override { return true; }

 private:
  absl::StatusOr<v1::Measure> Read(absl::Span<const parts::Run> runs,
                                   int count) const override {
    v1::Measure measure;
    *measure.mutable_draws() = without_values_;
    v1::Matrix& matrix = *measure.mutable_draws()->mutable_values();
    matrix.set_rows(values_.rows());
    matrix.set_columns(count);
    const auto size = static_cast<int>(values_.rows() * count);
    matrix.mutable_values()->Reserve(size);
    LOCALMASS_RETURN_IF_ERROR(
        values_.Read(runs, matrix.mutable_values()->AddNAlreadyReserved(size)));
    return measure;
  }

  DrawStore values_;
  v1::Draws without_values_;
};

}  // namespace

FileSource::FileSource(std::string path, std::vector<Variable> variables)
    : path_(std::move(path)), variables_(std::move(variables)) {
  for (const Variable& variable : variables_)
    dimension_ += Product(variable.shape);
  // Without names, an audit matches coordinates by position.
  if (variables_[0].name.empty()) variables_.clear();
}

absl::StatusOr<v1::Measure> FileSource::Take(
    absl::Span<const parts::Run> runs) const {
  int64_t count = 0;
  for (const parts::Run& run : runs) {
    if (run.first < 0 || run.count < 0 || run.count > dimension_ - run.first) {
      return absl::InvalidArgumentError(
          absl::StrCat(path_, ": it has only ", dimension_, " coordinates"));
    }
    count = Product({count + run.count});
  }
  LOCALMASS_RETURN_IF_ERROR(
      At(path_, CheckFitsAMessage(Product({count, numbers_per_coordinate()}))));
  absl::StatusOr<v1::Measure> measure = Read(runs, static_cast<int>(count));
  if (!measure.ok()) return At(path_, measure.status());
  return measure;
}

std::unique_ptr<parts::CoordinateSource> SourceOfDraws(std::string path,
                                                       SelectedDraws draws) {
  return std::make_unique<StoredDrawsSource>(std::move(path), std::move(draws));
}

}  // namespace localmass::io
