#include "client/cli/stan_models.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/report/number_text.h"

namespace localmass::cli {

absl::StatusOr<StanModels::Added> StanModels::Add(const stan::StanFiles& files,
                                                  bool needs_constants) {
  progress_.End();
  auto model = stan::StanModel::Open(
      files, seed_, [&] { progress_.Begin("Compiling the Stan program"); });
  progress_.End();
  if (!model.ok()) return model.status();
  if (!needs_constants) (*model)->DropConstants();
  Added added = {(*model)->measure(), (*model)->parameter_variables()};
  added.measure.mutable_log_density()->set_model(models_.size());
  models_.push_back(*std::move(model));
  return added;
}

std::vector<ModelFunctions> StanModels::Functions() const {
  std::vector<ModelFunctions> functions;
  functions.reserve(models_.size());
  for (const auto& model : models_) functions.push_back(model->Functions());
  return functions;
}

std::string StanModels::Effort() const {
  if (models_.empty()) return "";
  int64_t gradients = 0;
  for (const auto& model : models_) gradients += model->gradients();
  return absl::StrCat(", ", report::Count(gradients), " gradients");
}

absl::Status StanModels::Explained(const absl::Status& failure) const {
  for (const auto& model : models_) {
    if (model->rejection().empty()) continue;
    return {failure.code(), absl::StrCat(failure.message(),
                                         ". Stan says: ", model->rejection())};
  }
  return failure;
}

}  // namespace localmass::cli
