#include "client/io/model/model.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/model/estimated_noise.h"
#include "client/io/model/likelihood.h"
#include "client/io/model/prior.h"
#include "client/io/model/scales.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

// Assembles a model in the order in which its parts depend on each other.
class Builder {
 public:
  explicit Builder(TableModelOptions options) : options_(std::move(options)) {}

  absl::Status AddData(const TableText& data) {
    absl::StatusOr<DataTable> table = DataTable::Parse(data.text);
    if (!table.ok()) return table.status();
    for (auto* names :
         {&options_.predictors, &options_.categorical, &options_.parameters}) {
      *names = table->Split(*names);
    }
    absl::StatusOr<TableLikelihood> likelihood =
        options_.family ? RegressionLikelihood(*table, options_)
                        : FormulaLikelihood(*table, options_);
    if (!likelihood.ok()) return likelihood.status();
    likelihood_ = *std::move(likelihood);
    model_.request.mutable_parameters()->Add(likelihood_.parameters.begin(),
                                             likelihood_.parameters.end());
    Describe("Model", likelihood_.description);
    Describe("Parameters", absl::StrJoin(likelihood_.parameters, ", "));
    if (!likelihood_.codings.empty())
      Describe("Categories", absl::StrJoin(likelihood_.codings, "; "));
    absl::Status status =
        AddRows("Data", data.name, *table,
                *model_.request.mutable_model()->add_factors());
    if (!status.ok() || options_.family != RegressionFamily::kGaussian)
      return status;
    columns_ = table->names();
    return SetNoiseScale();
  }

  absl::Status AddHeldOut(const TableText& held_out) {
    absl::StatusOr<DataTable> table = DataTable::Parse(held_out.text);
    if (!table.ok()) return table.status();
    v1::Factor& factor = *model_.request.mutable_held_out();
    absl::Status status = AddRows("Held out", held_out.name, *table, factor);
    if (regression().has_noise_scale())
      factor.mutable_regression()->set_noise_scale(regression().noise_scale());
    return status;
  }

  absl::Status AddPrior() {
    absl::StatusOr<Prior> prior = ChoosePrior(
        options_.priors, likelihood_.parameters,
        options_.family ? CoefficientScales(regression())
                        : std::vector(likelihood_.parameters.size(), 1.0));
    if (!prior.ok()) return prior.status();
    *model_.request.mutable_model()->mutable_prior() =
        std::move(prior->measure);
    model_.default_scales = std::move(prior->default_scales);
    Describe("Prior", prior->description);
    return absl::OkStatus();
  }

  TableModel Finish() && {
    if (residuals_) {
      if (auto warning =
              EstimatedNoiseWarning(*residuals_, model_, options_, columns_))
        model_.warnings.push_back(*std::move(warning));
    }
    return std::move(model_);
  }

 private:
  const v1::Regression& regression() const {
    return model_.request.model().factors(0).regression();
  }

  void Describe(const std::string& heading, const std::string& text) {
    model_.description.push_back({heading, text});
  }

  absl::Status AddRows(const std::string& heading, const std::string& name,
                       DataTable& table, v1::Factor& factor) {
    absl::StatusOr<v1::Factor> read = likelihood_.on_rows_of(table);
    if (!read.ok()) return read.status();
    factor = *std::move(read);
    for (const std::string& note : table.notes())
      model_.notes.push_back(absl::StrCat(name, ": ", note));
    const int64_t rows = options_.family ? factor.regression().design().rows()
                                         : factor.formula().data().rows();
    Describe(heading,
             absl::StrCat(rows, rows == 1 ? " row of " : " rows of ", name));
    return absl::OkStatus();
  }

  absl::Status SetNoiseScale() {
    double scale = options_.noise_scale.value_or(0);
    if (!options_.noise_scale) {
      const absl::StatusOr<Residuals> residuals = ResidualsOf(regression());
      if (!residuals.ok()) return residuals.status();
      residuals_ = *residuals;
      scale = residuals->scale;
    }
    model_.request.mutable_model()
        ->mutable_factors(0)
        ->mutable_regression()
        ->set_noise_scale(scale);
    Describe("Noise scale",
             absl::StrCat(scale, options_.noise_scale
                                     ? ""
                                     : " (from least squares, and taken as "
                                       "known; --noise-scale sets another)"));
    return absl::OkStatus();
  }

  TableModelOptions options_;
  TableLikelihood likelihood_;
  TableModel model_;
  // Of a Gaussian regression.
  std::vector<std::string> columns_;
  std::optional<Residuals> residuals_;  // If they give the noise scale.
};

}  // namespace

absl::StatusOr<TableModel> MakeModel(const TableText& data,
                                     const std::optional<TableText>& held_out,
                                     const TableModelOptions& options) {
  Builder builder(options);
  absl::Status status = At(data.name, builder.AddData(data));
  if (status.ok() && held_out)
    status = At(held_out->name, builder.AddHeldOut(*held_out));
  if (status.ok()) status = At("--prior", builder.AddPrior());
  if (!status.ok()) return status;
  return std::move(builder).Finish();
}

}  // namespace localmass::io
