#include "client/io/draws/layers.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/draws/box.h"
#include "client/io/draws/select.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

size_t StarsIn(absl::string_view pattern) {
  return absl::c_count(pattern, '*');
}

size_t MostStars(absl::Span<const std::string> patterns) {
  size_t most = 0;
  for (const std::string& pattern : patterns)
    most = std::max(most, StarsIn(pattern));
  return most;
}

// The pattern with stars that spells out most of a tensor's name, if any does.
// So *_rho takes its tensors from *.
absl::StatusOr<std::optional<std::string>> ClosestPattern(
    absl::Span<const std::string> patterns, const std::string& name) {
  std::multimap<size_t, std::string> by_letters;
  for (const std::string& pattern : patterns) {
    if (MatchStars(pattern, name))
      by_letters.emplace(pattern.size() - StarsIn(pattern), pattern);
  }
  if (by_letters.empty()) return std::nullopt;
  const auto best = by_letters.rbegin();
  if (by_letters.count(best->first) > 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " matches both ", Quoted(std::next(best)->second),
                     " and ", Quoted(best->second)));
  }
  return best->second;
}

class LayerFinder {
 public:
  LayerFinder(const TensorRecipe& recipe, const Tensors& tensors)
      : tensors_(tensors),
        patterns_(recipe.Patterns()),
        leading_(recipe.loc.patterns.empty() ? patterns_ : recipe.loc.patterns),
        stars_(MostStars(leading_)) {}

  absl::StatusOr<std::vector<Layer>> Run(std::vector<std::string>& notes) {
    if (patterns_.empty())
      return absl::InvalidArgumentError("the text after the # names no tensor");
    if (MostStars(patterns_) > stars_) {
      return absl::InvalidArgumentError(
          "after the #, the pattern for loc needs at least as many stars (*) "
          "as every other pattern");
    }
    LOCALMASS_RETURN_IF_ERROR(SortTensors());
    const std::string& lead = *absl::c_find_if(
        leading_,
        [&](const std::string& each) { return StarsIn(each) == stars_; });
    std::vector<Layer> layers;
    std::set<std::string> used;
    std::string lack = "every tensor that matches " + Quoted(lead) +
                       " is taken by a more specific name";
    for (const auto& [key, name] : by_pattern_[lead]) {
      Layer layer{{key.empty() ? name : key}};
      if (const auto lacking = Fill(*MatchStars(lead, name), layer)) {
        lack = absl::StrCat(name, " has no partner that matches ",
                            Quoted(*lacking));
        continue;
      }
      for (const auto& [pattern, tensor] : layer.tensors) used.insert(tensor);
      layers.push_back(std::move(layer));
    }
    if (layers.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat(lack, ". Its tensors: ", TensorNames(tensors_)));
    }
    NoteTheRest(used, notes);
    return layers;
  }

 private:
  absl::Status SortTensors() {
    for (const auto& [name, tensor] : tensors_) {
      LOCALMASS_ASSIGN_OR_RETURN(const std::optional<std::string> pattern,
                                 ClosestPattern(patterns_, name));
      if (!pattern) {
        unmatched_.push_back(name);
        continue;
      }
      const auto [entry, is_new] = by_pattern_[*pattern].emplace(
          absl::StrJoin(*MatchStars(*pattern, name), "."), name);
      if (is_new) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          entry->second, " and ", name, " would get the same name"));
    }
    return absl::OkStatus();
  }

  // A pattern with fewer stars shares the first ones. Returns one that finds no
  // tensor, if there is any.
  std::optional<std::string> Fill(absl::Span<const std::string> parts,
                                  Layer& layer) {
    for (const std::string& pattern : patterns_) {
      const auto& named = by_pattern_[pattern];
      const auto found =
          named.find(absl::StrJoin(parts.first(StarsIn(pattern)), "."));
      if (found == named.end()) return pattern;
      layer.tensors[pattern] = found->second;
    }
    const auto size = [&](const std::string& name) {
      const std::vector<int64_t>& shape = tensors_.at(name).shape;
      return std::pair(Product(shape), shape.size());
    };
    for (const std::string& pattern : leading_) {
      const std::string& name = layer.tensors[pattern];
      if (&pattern == leading_.data() || size(name) > size(layer.shaped_by))
        layer.shaped_by = name;
    }
    layer.variable.shape = tensors_.at(layer.shaped_by).shape;
    return std::nullopt;
  }

  void NoteTheRest(const std::set<std::string>& used,
                   std::vector<std::string>& notes) const {
    std::vector<std::string> alone;
    for (const auto& [pattern, named] : by_pattern_) {
      for (const auto& [key, name] : named) {
        if (!used.contains(name)) alone.push_back(name);
      }
    }
    if (!alone.empty()) {
      notes.push_back(absl::StrCat(
          "Left out the tensors that have no partner: ", Listed(alone), "."));
    }
    if (!unmatched_.empty()) {
      notes.push_back(
          absl::StrCat("Left out the tensors that match no name after the #: ",
                       Listed(unmatched_), "."));
    }
  }

  const Tensors& tensors_;
  const std::vector<std::string> patterns_;
  // These give the layers their names and shapes.
  const std::vector<std::string> leading_;
  const size_t stars_;
  // The tensors of each pattern, by what its stars stand for.
  std::map<std::string, std::map<std::string, std::string>> by_pattern_;
  std::vector<std::string> unmatched_;
};

// Lays the tensor's axes along the layer's, starting at `first`.
std::optional<std::vector<int64_t>> StridesFrom(size_t first,
                                                absl::Span<const int64_t> shape,
                                                const Tensor& tensor) {
  const std::vector<int64_t> own = StridesOf(tensor.shape, tensor.column_major);
  std::vector<int64_t> strides(shape.size());
  for (size_t axis = 0; axis < own.size(); ++axis) {
    if (tensor.shape[axis] == 1) continue;
    if (tensor.shape[axis] != shape[first + axis]) return std::nullopt;
    strides[first + axis] = own[axis];
  }
  return strides;
}

}  // namespace

absl::StatusOr<std::vector<Layer>> FindLayers(const TensorRecipe& recipe,
                                              const Tensors& tensors,
                                              std::vector<std::string>& notes) {
  return LayerFinder(recipe, tensors).Run(notes);
}

absl::StatusOr<std::vector<int64_t>> StridesInLayer(const Layer& layer,
                                                    const std::string& name,
                                                    const Tensor& tensor) {
  const std::vector<int64_t>& shape = layer.variable.shape;
  const int64_t size = Product(tensor.shape);
  if (size == 1) return std::vector<int64_t>(shape.size());
  if (tensor.shape.size() == 1 && size == Product(shape))
    return StridesOf(shape);
  std::set<std::vector<int64_t>> ways;
  for (size_t first = 0; first + tensor.shape.size() <= shape.size(); ++first) {
    if (auto strides = StridesFrom(first, shape, tensor))
      ways.insert(*std::move(strides));
  }
  if (ways.size() == 1) return *ways.begin();
  return absl::InvalidArgumentError(absl::StrCat(
      layer.shaped_by, " has the shape ", ShapeText(shape), ", but ", name,
      " has ", ShapeText(tensor.shape),
      ways.empty() ? ""
                   : ", which fits more than one of its axes; save it with a "
                     "length of 1 on the other axes, as in (n, 1) for rows"));
}

}  // namespace localmass::io
