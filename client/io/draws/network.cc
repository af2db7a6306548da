#include "client/io/draws/network.h"

#include <algorithm>
#include <cfloat>
#include <map>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/draws/box_reader.h"
#include "client/io/draws/file_source.h"
#include "client/io/draws/layers.h"
#include "client/io/draws/select.h"
#include "client/io/text.h"
#include "core/exec/input_checks.h"
#include "core/exec/status_macros.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

// So many weights go from the file to the message within the processor's cache.
constexpr int64_t kWeightsInBlock = 2048;
// Above this, 1 minus a probability has lost two digits.
constexpr double kNearlyCertain = 0.99;

// One tensor, as a layer uses it.
struct LayerInput {
  std::string name;
  FileBytes bytes;
  NumberType type;
  std::vector<int64_t> strides;
};

struct PickedWeights {
  Pick pick;
  std::map<std::string, LayerInput> inputs;  // By pattern.
};

struct ValidValues {
  const char* quantity;
  double lowest;
  double highest;
  const char* in_words;
};

constexpr ValidValues kValidLocs = {"loc", -DBL_MAX, DBL_MAX, "finite"};
constexpr ValidValues kValidScales = {"scale", 0, DBL_MAX,
                                      "finite and not negative"};
constexpr ValidValues kValidInclusions = {"inclusion probability", 0, 1,
                                          "from 0 to 1"};

// Works out formulas for some of one pick's weights.
class WeightReader {
 public:
  explicit WeightReader(const PickedWeights& weights) : weights_(weights) {
    for (const auto& [pattern, input] : weights.inputs) {
      readers_.try_emplace(pattern, input.bytes, input.type, input.strides,
                           weights.pick.box);
    }
  }

  void Evaluate(const TensorFormula& formula, int64_t first,
                absl::Span<double> values) {
    if (formula.IsOneTensor()) return Read(formula.patterns[0], first, values);
    const size_t count = values.size();
    origin_.resize(formula.patterns.size());
    stored_.resize(formula.patterns.size() * count);
    for (size_t i = 0; i < formula.patterns.size(); ++i)
      Read(formula.patterns[i], first, {&stored_[i * count], count});
    formula.expression.RowValues({origin_, stored_.data(), count}, 0, 1,
                                 values.data());
  }

  absl::Status EvaluateValid(const TensorFormula& formula,
                             const ValidValues& valid, int64_t first,
                             absl::Span<double> values) {
    Evaluate(formula, first, values);
    const auto wrong = absl::c_find_if_not(values, [&](double value) {
      return value >= valid.lowest && value <= valid.highest;
    });
    if (wrong == values.end()) return absl::OkStatus();
    const int64_t index = first + (wrong - values.begin());
    std::vector<std::string> causes;
    for (const std::string& pattern : formula.patterns) {
      double stored = 0;
      Read(pattern, index, {&stored, 1});
      causes.push_back(
          absl::StrCat(weights_.inputs.at(pattern).name, " is ", stored));
    }
    return absl::InvalidArgumentError(absl::StrCat(
        core::LabelAt(weights_.pick.variable, index), " gets the ",
        valid.quantity, " ", *wrong, causes.empty() ? "" : ", since ",
        absl::StrJoin(causes, " and "), "; that must be ", valid.in_words,
        ", so check the formulas after the #"));
  }

 private:
  void Read(const std::string& pattern, int64_t first,
            absl::Span<double> values) {
    BoxReader& reader = readers_.at(pattern);
    const std::vector<int64_t>& listed = weights_.pick.listed;
    if (listed.empty()) return reader.Read(first, values);
    for (double& value : values) reader.Read(listed[first++], {&value, 1});
  }

  const PickedWeights& weights_;
  std::map<std::string, BoxReader> readers_;
  std::vector<double> origin_;  // Zeros.
  std::vector<double> stored_;
};

// Adds weights to a message that has room for them.
class WeightWriter {
 public:
  WeightWriter(const TensorRecipe& recipe, int count) : recipe_(recipe) {
    normal_.mutable_loc()->Reserve(count);
    normal_.mutable_scale()->Reserve(count);
    if (recipe.gate) gated_.mutable_spike_weight()->Reserve(count);
  }

  absl::Status Add(WeightReader& reader, int64_t first, int64_t count) {
    const auto room = [count](google::protobuf::RepeatedField<double>* field) {
      return absl::MakeSpan(field->AddNAlreadyReserved(static_cast<int>(count)),
                            count);
    };
    LOCALMASS_RETURN_IF_ERROR(reader.EvaluateValid(
        recipe_.loc, kValidLocs, first, room(normal_.mutable_loc())));
    const absl::Span<double> scales = room(normal_.mutable_scale());
    LOCALMASS_RETURN_IF_ERROR(
        reader.EvaluateValid(recipe_.scale, kValidScales, first, scales));
    for (double& scale : scales) {
      // The service takes no scale between this and 0, to which a formula soon
      // underflows.
      if (scale >= core::kSmallestScale) continue;
      scale = 0;
      any_atom_ = true;
    }
    if (!recipe_.gate) return absl::OkStatus();
    const absl::Span<double> spikes = room(gated_.mutable_spike_weight());
    LOCALMASS_RETURN_IF_ERROR(reader.EvaluateValid(
        recipe_.gate->inclusion, kValidInclusions, first, spikes));
    exclusions_.clear();
    for (int64_t i = 0; i < count; ++i) {
      // A stored probability has no more digits to give.
      const bool is_exact =
          spikes[i] <= kNearlyCertain || recipe_.gate->inclusion.IsOneTensor();
      spikes[i] = 1 - spikes[i];
      if (is_exact) continue;
      if (exclusions_.empty()) {
        exclusions_.resize(count);
        reader.Evaluate(recipe_.gate->exclusion, first,
                        absl::MakeSpan(exclusions_));
      }
      // It is NaN where the probability passed 1 by less than its rounding.
      if (exclusions_[i] >= 0) spikes[i] = exclusions_[i];
    }
    return absl::OkStatus();
  }

  v1::Measure Finish() && {
    v1::Measure slab;
    *(any_atom_ ? slab.mutable_normal_or_atom() : slab.mutable_normal()) =
        std::move(normal_);
    if (!recipe_.gate) return slab;
    *gated_.mutable_slab() = std::move(slab);
    v1::Measure measure;
    *measure.mutable_spike_and_slab() = std::move(gated_);
    return measure;
  }

 private:
  const TensorRecipe& recipe_;
  v1::LocationScale normal_;
  v1::SpikeAndSlab gated_;
  bool any_atom_ = false;
  std::vector<double> exclusions_;
};

int64_t NumbersInAWeight(const TensorRecipe& recipe) {
  return recipe.gate ? 3 : 2;
}

class NetworkSource final : public FileSource {
 public:
  NetworkSource(std::string path, std::vector<Variable> variables,
                TensorRecipe recipe, std::vector<PickedWeights> picked)
      : FileSource(std::move(path), std::move(variables)),
        recipe_(std::move(recipe)),
        picked_(std::move(picked)) {
    for (const PickedWeights& weights : picked_)
      starts_.push_back(starts_.back() + Product(weights.pick.variable.shape));
  }

  int64_t numbers_per_coordinate() const override {
    return NumbersInAWeight(recipe_);
  }
  bool is_draws() const override { return false; }

 private:
  absl::StatusOr<v1::Measure> Read(absl::Span<const parts::Run> runs,
                                   int count) const override {
    WeightWriter writer(recipe_, count);
    std::optional<WeightReader> reader;
    size_t pick = 0;
    for (const parts::Run& run : runs) {
      const int64_t end = run.first + run.count;
      for (int64_t next = run.first; next < end;) {
        if (!reader || next < starts_[pick] || next >= starts_[pick + 1]) {
          pick = absl::c_upper_bound(starts_, next) - starts_.begin() - 1;
          reader.emplace(picked_[pick]);
        }
        const int64_t block =
            std::min({end - next, starts_[pick + 1] - next, kWeightsInBlock});
        LOCALMASS_RETURN_IF_ERROR(
            writer.Add(*reader, next - starts_[pick], block));
        next += block;
      }
    }
    return std::move(writer).Finish();
  }

  TensorRecipe recipe_;
  std::vector<PickedWeights> picked_;
  std::vector<int64_t> starts_ = {0};
};

// Integers serve as masks, or with a factor. Alone they are likely quantized
// values or counters.
absl::Status CheckTensorType(const TensorRecipe& recipe,
                             const std::string& pattern,
                             const std::string& name, const Tensor& tensor) {
  const auto is_all_of = [&](const TensorFormula& formula) {
    return formula.IsOneTensor() && formula.patterns[0] == pattern;
  };
  if (tensor.type && !(tensor.type->is_integer &&
                       (is_all_of(recipe.loc) || is_all_of(recipe.scale)))) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat(name, " has the type ", Quoted(tensor.type_name),
                   tensor.type ? "; a tensor of integers can be used only "
                                 "within a formula, or as the spike"
                               : "; save it as floats of 16, 32 or 64 bits"));
}

// Opens each tensor that the picks need, once.
absl::StatusOr<std::vector<PickedWeights>> OpenInputs(
    const TensorRecipe& recipe, const Tensors& tensors,
    absl::Span<const Layer> layers, std::vector<Pick> picks) {
  std::map<std::string, int64_t> wanted;
  for (const Pick& pick : picks) {
    for (const auto& [pattern, name] : layers[pick.source].tensors)
      wanted[name] = Product({wanted[name] + Product(pick.variable.shape)});
  }
  std::map<std::string, FileBytes> opened;
  std::vector<PickedWeights> picked;
  for (Pick& pick : picks) {
    const Layer& layer = layers[pick.source];
    PickedWeights& weights =
        picked.emplace_back(PickedWeights{std::move(pick)});
    for (const auto& [pattern, name] : layer.tensors) {
      const Tensor& tensor = tensors.at(name);
      LOCALMASS_RETURN_IF_ERROR(CheckTensorType(recipe, pattern, name, tensor));
      LOCALMASS_ASSIGN_OR_RETURN(std::vector<int64_t> strides,
                                 StridesInLayer(layer, name, tensor));
      if (!opened.contains(name)) {
        absl::StatusOr<FileBytes> bytes = tensor.open(wanted[name]);
        if (!bytes.ok()) return At(Quoted(name), bytes.status());
        opened[name] = *std::move(bytes);
      }
      weights.inputs[pattern] = {name, opened[name], *tensor.type,
                                 std::move(strides)};
    }
  }
  return picked;
}

}  // namespace

absl::StatusOr<std::unique_ptr<parts::CoordinateSource>> OpenNetwork(
    const std::string& path, const Shards& shards, absl::string_view recipe,
    const DrawsOptions& options, std::vector<std::string>& notes) {
  LOCALMASS_ASSIGN_OR_RETURN(TensorRecipe parsed,
                             TensorRecipe::Parse(recipe, shards.tensors));
  for (const std::string& pattern : parsed.Patterns()) {
    for (const std::string& tensor : shards.repeated) {
      if (!MatchStars(pattern, tensor)) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("several files have the tensor ", Quoted(tensor),
                       ", so they are not shards of one network"));
    }
  }
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Layer> layers,
                             FindLayers(parsed, shards.tensors, notes));
  Offer offer;
  for (const Layer& layer : layers) offer.variables.push_back(layer.variable);
  LOCALMASS_ASSIGN_OR_RETURN(std::vector<Pick> picks,
                             Select(std::move(offer), options, notes));
  LOCALMASS_RETURN_IF_ERROR(CheckLimit(
      Dimension(picks) * NumbersInAWeight(parsed), options.max_numbers));
  std::vector<Variable> variables;
  variables.reserve(picks.size());
  for (const Pick& pick : picks) variables.push_back(pick.variable);
  LOCALMASS_RETURN_IF_ERROR(CheckNames(variables));
  LOCALMASS_ASSIGN_OR_RETURN(
      std::vector<PickedWeights> picked,
      OpenInputs(parsed, shards.tensors, layers, std::move(picks)));
  return std::make_unique<NetworkSource>(path, std::move(variables),
                                         std::move(parsed), std::move(picked));
}

}  // namespace localmass::io
