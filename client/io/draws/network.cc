#include "client/io/draws/network.h"

#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/draws/number_type.h"
#include "client/io/text.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

std::string TensorNames(const std::map<std::string, Tensor>& tensors) {
  std::vector<Variable> names;
  names.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) names.push_back({name});
  return names.empty() ? "none" : NameList(names);
}

absl::Status Decode(const std::string& name, const Tensor& tensor,
                    int64_t offset, absl::Span<double> values) {
  const std::optional<NumberType> type = TensorType(tensor.type);
  if (!type) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " has the type ", Quoted(tensor.type),
                     "; it must be F64, F32, F16 or BF16"));
  }
  type->decode(
      tensor.data.substr(offset * type->bytes, values.size() * type->bytes),
      values.data());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<NormalWeights> NormalWeights::Open(
    const std::map<std::string, Tensor>& tensors, absl::string_view recipe,
    const DrawsOptions& options) {
  if (recipe.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the file does not say how it stores the weights' means and standard "
        "deviations; add that to its name, as in #",
        TensorRecipe::kExample, ". Its tensors: ", TensorNames(tensors)));
  }
  absl::StatusOr<TensorRecipe> parsed = TensorRecipe::Parse(recipe);
  if (!parsed.ok()) return parsed.status();
  NormalWeights weights;
  weights.recipe_ = *std::move(parsed);
  const auto variables = weights.PairTensors(tensors);
  if (!variables.ok()) return variables.status();
  auto picks = Select({*variables}, options, weights.notes_);
  if (!picks.ok()) return picks.status();
  weights.picks_ = *std::move(picks);
  absl::Status size = CheckSize("the weights", 2 * weights.dimension());
  if (!size.ok()) return size;
  return weights;
}

absl::StatusOr<std::vector<Variable>> NormalWeights::PairTensors(
    const std::map<std::string, Tensor>& tensors) {
  // By what the stars stand for, which becomes the variable's name.
  std::map<std::string, Layer> layers;
  std::vector<Variable> unused;
  for (const auto& [name, tensor] : tensors) {
    const auto as_loc = MatchStars(recipe_.loc, name);
    const auto as_scale = MatchStars(recipe_.scale, name);
    if (!as_loc && !as_scale) {
      unused.push_back({name});
      continue;
    }
    if (as_loc && as_scale) {
      return absl::InvalidArgumentError(name + " matches both loc and scale");
    }
    Layer& layer = layers[absl::StrJoin(as_loc ? *as_loc : *as_scale, ".")];
    std::string& slot = as_loc ? layer.loc_name : layer.scale_name;
    if (!slot.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat(slot, " and ", name, " would get the same name"));
    }
    slot = name;
    (as_loc ? layer.loc : layer.scale) = tensor;
  }
  if (layers.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("no tensor matches ", Quoted(recipe_.loc),
                     ". Its tensors: ", TensorNames(tensors)));
  }

  std::vector<Variable> variables;
  for (auto& [name, layer] : layers) {
    if (layer.loc_name.empty() || layer.scale_name.empty()) {
      return absl::InvalidArgumentError(absl::StrCat(
          layer.loc_name, layer.scale_name, " has no partner that matches ",
          Quoted(layer.loc_name.empty() ? recipe_.loc : recipe_.scale)));
    }
    if (layer.loc.shape != layer.scale.shape) {
      return absl::InvalidArgumentError(absl::StrCat(
          layer.loc_name, " has the shape ", ShapeText(layer.loc.shape),
          ", but ", layer.scale_name, " has ", ShapeText(layer.scale.shape)));
    }
    variables.push_back(
        {name.empty() ? layer.loc_name : name, layer.loc.shape});
    layers_.push_back(std::move(layer));
  }
  if (!unused.empty()) {
    notes_.push_back(
        absl::StrCat("Left out the tensors that match neither loc nor scale: ",
                     NameList(unused), "."));
  }
  return variables;
}

std::vector<Variable> NormalWeights::Variables() const {
  std::vector<Variable> variables;
  variables.reserve(picks_.size());
  for (const Pick& pick : picks_) variables.push_back(pick.variable);
  return variables;
}

bool NormalWeights::Uses(absl::string_view tensor) const {
  return MatchStars(recipe_.loc, tensor) || MatchStars(recipe_.scale, tensor);
}

absl::Status NormalWeights::Read(absl::Span<double> loc,
                                 absl::Span<double> scale) const {
  for (const Pick& pick : picks_) {
    const Layer& layer = layers_[pick.source];
    const int64_t size = Product(pick.variable.shape);
    absl::Status status =
        Decode(layer.loc_name, layer.loc, pick.offset, loc.first(size));
    status.Update(
        Decode(layer.scale_name, layer.scale, pick.offset, scale.first(size)));
    if (!status.ok()) return status;
    for (int64_t i = 0; i < size; ++i) {
      const auto element = [&](const std::string& name) {
        return core::NameAt({name, layer.loc.shape}, pick.offset + i);
      };
      if (!std::isfinite(loc[i])) {
        return absl::InvalidArgumentError(absl::StrCat(
            element(layer.loc_name), " is ", loc[i], "; it must be finite"));
      }
      const double stored = std::exchange(scale[i], recipe_.Scale(scale[i]));
      if (!std::isfinite(scale[i]) || scale[i] <= 0) {
        return absl::InvalidArgumentError(absl::StrCat(
            element(layer.scale_name), " is ", stored,
            ", which gives the scale ", scale[i],
            "; that must be positive and finite, so check the transform"));
      }
    }
    loc.remove_prefix(size);
    scale.remove_prefix(size);
  }
  return absl::OkStatus();
}

}  // namespace localmass::io
