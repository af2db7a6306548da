// Matches in three steps: whole variables that are described alike, elements
// that were renamed, and then the remaining elements of each array, by their
// keys. Only the last two look at single elements, so a network of millions of
// weights costs no more than its list of layers.

#include "core/naming/alignment.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/exec/status_macros.h"
#include "core/naming/axis.h"
#include "core/naming/indexed_name.h"

namespace localmass::core {
namespace {

constexpr int64_t kUnmatched = -1;

struct Element {
  size_t variable = 0;
  int64_t offset = 0;
};

// One measure's variables, and what they have been matched to so far.
class AlignedSide {
 public:
  explicit AlignedSide(absl::Span<const Variable> variables)
      : variables_(variables), matches_(variables.size()) {
    for (const Variable& variable : variables) {
      starts_.push_back(starts_.back() + std::reduce(variable.shape.begin(),
                                                     variable.shape.end(),
                                                     int64_t{1},
                                                     std::multiplies()));
    }
  }

  size_t size() const { return variables_.size(); }
  const Variable& operator[](size_t i) const { return variables_[i]; }
  int64_t SizeOf(size_t i) const { return starts_[i + 1] - starts_[i]; }
  int64_t Coordinate(Element at) const {
    return starts_[at.variable] + at.offset;
  }
  std::string Label(Element at) const {
    return LabelAt(variables_[at.variable], at.offset);
  }

  bool IsMatchedWhole(size_t i) const {
    return matches_[i].start != kUnmatched;
  }
  bool IsFree(Element at) const {
    const std::vector<int64_t>& partners = matches_[at.variable].partners;
    return !IsMatchedWhole(at.variable) &&
           (partners.empty() || partners[at.offset] == kUnmatched);
  }
  void MatchWhole(size_t i, int64_t start) { matches_[i].start = start; }
  void Match(Element at, int64_t coordinate) {
    std::vector<int64_t>& partners = matches_[at.variable].partners;
    partners.resize(SizeOf(at.variable), kUnmatched);
    partners[at.offset] = coordinate;
  }

  std::vector<MatchedVariable> Matched() const {
    std::vector<MatchedVariable> all;
    for (size_t i = 0; i < size(); ++i) {
      MatchedVariable matched{
          &variables_[i], SizeOf(i), {starts_[i], matches_[i].start}};
      if (!IsMatchedWhole(i)) {
        int64_t coordinate = starts_[i];
        for (const int64_t partner : matches_[i].partners) {
          if (partner != kUnmatched) {
            matched.pairs.push_back({coordinate, partner});
          }
          ++coordinate;
        }
        matched.size = std::ssize(matched.pairs);
      }
      if (matched.size > 0) all.push_back(std::move(matched));
    }
    return all;
  }

  std::vector<std::string> Unmatched() const {
    std::vector<std::string> names;
    for (size_t i = 0; i < size(); ++i) {
      if (IsMatchedWhole(i)) continue;
      if (matches_[i].partners.empty()) {
        names.push_back(LabelOf(variables_[i]));
        continue;
      }
      int64_t count = 0;
      for (int64_t offset = 0; offset < SizeOf(i); ++offset) {
        if (IsFree({i, offset}) && ++count <= kMostListedElements) {
          names.push_back(Label({i, offset}));
        }
      }
      if (count > kMostListedElements) {
        names.push_back(absl::StrCat(count - kMostListedElements, " more of ",
                                     variables_[i].name));
      }
    }
    return names;
  }

 private:
  struct VariableMatch {
    int64_t start = kUnmatched;     // In the other measure, if matched whole.
    std::vector<int64_t> partners;  // Or else each element's, once any has one.
  };

  absl::Span<const Variable> variables_;
  std::vector<int64_t> starts_ = {0};
  std::vector<VariableMatch> matches_;
};

// Returns whether both were still free.
bool Join(AlignedSide& first, Element in_first, AlignedSide& second,
          Element in_second) {
  if (!first.IsFree(in_first) || !second.IsFree(in_second)) return false;
  first.Match(in_first, second.Coordinate(in_second));
  second.Match(in_second, first.Coordinate(in_first));
  return true;
}

absl::Status ShapesDiffer(const Variable& target,
                          const Variable& approximation) {
  return absl::InvalidArgumentError(
      absl::StrCat("approximation.variables gives \"", target.name,
                   "\" the shape [", absl::StrJoin(approximation.shape, ","),
                   "]; it must have the target's, which is [",
                   absl::StrJoin(target.shape, ","), "]"));
}

bool HasOnlyAShape(const Variable& variable) {
  return variable.labels.empty() && variable.dimensions.empty();
}

absl::Status MatchWholeVariables(AlignedSide& p, AlignedSide& q) {
  absl::flat_hash_map<absl::string_view, size_t> in_q;
  for (size_t j = 0; j < q.size(); ++j) in_q.emplace(q[j].name, j);
  for (size_t i = 0; i < p.size(); ++i) {
    const auto found = in_q.find(p[i].name);
    if (found == in_q.end()) continue;
    const size_t j = found->second;
    const bool only_shapes = HasOnlyAShape(p[i]) || HasOnlyAShape(q[j]);
    if (p[i].shape.size() != q[j].shape.size() ||
        (only_shapes && p[i].shape != q[j].shape)) {
      return ShapesDiffer(p[i], q[j]);
    }
    const bool alike =
        p[i] == q[j] ||
        (p[i].labels.empty() && q[j].labels.empty() && only_shapes) ||
        (p[i].shape.empty() && only_shapes);
    if (!alike) continue;
    p.MatchWhole(i, q.Coordinate({j, 0}));
    q.MatchWhole(j, p.Coordinate({i, 0}));
  }
  return absl::OkStatus();
}

// The array that a variable is, or is an element of, and its number of axes.
using ArrayId = std::pair<absl::string_view, size_t>;

std::optional<ArrayId> ArrayOf(const Variable& variable) {
  if (variable.shape.size() > kMostAxes) return std::nullopt;
  if (!variable.shape.empty()) {
    return ArrayId(variable.name, variable.shape.size());
  }
  // Without a label, nothing tells whether its indices count from 0 or 1.
  if (variable.labels.empty()) return std::nullopt;
  const std::optional<IndexedName> name = ParseIndexedName(variable.name);
  if (!name) return std::nullopt;
  return ArrayId(name->array, name->keys.size());
}

// Absent for a label that names no element of this array.
std::optional<IndexedName> ParseLabel(absl::string_view label,
                                      const std::optional<ArrayId>& array) {
  std::optional<IndexedName> name = ParseIndexedName(label);
  if (!name || array != ArrayId(name->array, name->keys.size())) {
    return std::nullopt;
  }
  return name;
}

std::string InBrackets(absl::string_view label) {
  const std::optional<IndexedName> name = ParseIndexedName(label);
  return name ? FormatIndexedName(name->array, name->keys) : std::string(label);
}

// A label that names no element of its own array stands for the other
// measure's coordinate of that label, in brackets or after dots.
void MatchRenamedElements(AlignedSide& renamed, AlignedSide& other) {
  absl::flat_hash_map<std::string, Element> wanted;
  for (size_t i = 0; i < renamed.size(); ++i) {
    if (renamed.IsMatchedWhole(i)) continue;
    const std::optional<ArrayId> array = ArrayOf(renamed[i]);
    int64_t offset = 0;
    for (const std::string& label : renamed[i].labels) {
      if (!ParseLabel(label, array))
        wanted.emplace(InBrackets(label), Element{i, offset});
      ++offset;
    }
  }
  const auto offer = [&](absl::string_view label, Element at) {
    const auto found = wanted.find(InBrackets(label));
    if (found != wanted.end()) Join(renamed, found->second, other, at);
  };
  for (size_t j = 0; j < other.size() && !wanted.empty(); ++j) {
    int64_t offset = 0;
    for (const std::string& label : other[j].labels)
      offer(label, {j, offset++});
    if (offset == 0 && other[j].shape.empty()) offer(other[j].name, {j, 0});
  }
}

// The elements that one measure has of one array.
struct ArrayElements {
  ArrayElements(const AlignedSide& side, absl::Span<const size_t> variables,
                const ArrayId& array)
      : axes(array.second) {
    const Variable& first = side[variables[0]];
    if (variables.size() == 1 && !first.shape.empty()) whole = &first;
    for (size_t k = 0; k < axes.size(); ++k) {
      if (whole != nullptr) axes[k].extent = first.shape[k];
      if (first.dimensions.size() == axes.size()) {
        axes[k].dimension = first.dimensions[k];
      }
    }
    for (const size_t i : variables) {
      for (int64_t offset = 0; offset < side.SizeOf(i); ++offset) {
        Add(side[i], {i, offset}, array);
      }
    }
  }

  void Add(const Variable& variable, Element at, const ArrayId& array) {
    const std::string label = LabelAt(variable, at.offset);
    const std::optional<IndexedName> name = ParseLabel(label, array);
    if (!name) return;
    std::optional<std::vector<int64_t>> position;
    if (!variable.shape.empty()) {
      position = IndicesAt(variable.shape, at.offset);
    } else if (variable.name != label) {
      // It was taken out of an array, and its name says from where.
      position = ParseIndexedName(variable.name).value_or(*name).Numbers();
    }
    for (size_t k = 0; k < axes.size(); ++k) {
      axes[k].dotted = name->dotted;
      keys.push_back(
          axes[k].Add(name->keys[k],
                      position ? std::optional((*position)[k]) : std::nullopt));
    }
    elements.push_back(at);
  }

  absl::Span<const int32_t> KeysOf(size_t element) const {
    return absl::MakeSpan(keys).subspan(element * axes.size(), axes.size());
  }

  const Variable* whole = nullptr;  // If they are one variable, with a shape.
  std::vector<Axis> axes;
  std::vector<Element> elements;
  std::vector<int32_t> keys;  // Each element's places among its axes' keys.
};

// Shapes such as (2, 3) and (3, 2), whose axes have no names, are likelier a
// transposed array than two parts of a larger one.
bool LookTransposed(const ArrayElements& p, const ArrayElements& q,
                    absl::Span<const size_t> axis_in_q) {
  if (p.whole == nullptr || q.whole == nullptr ||
      (!p.whole->dimensions.empty() && !q.whole->dimensions.empty())) {
    return false;
  }
  bool any_longer = false;
  bool any_shorter = false;
  for (size_t k = 0; k < axis_in_q.size(); ++k) {
    const int64_t excess = p.whole->shape[k] - q.whole->shape[axis_in_q[k]];
    any_longer = any_longer || excess > 0;
    any_shorter = any_shorter || excess < 0;
  }
  return any_longer && any_shorter;
}

absl::Status MatchArray(absl::string_view name, AlignedSide& p,
                        const ArrayElements& in_p, AlignedSide& q,
                        const ArrayElements& in_q, Alignment& alignment) {
  const AxisPairing pairing = PairAxes(in_p.axes, in_q.axes);
  const std::vector<size_t>& axis_in_q = pairing.partners;
  std::vector<KeyMatch> matches;
  for (size_t k = 0; k < axis_in_q.size(); ++k) {
    std::optional<KeyMatch> match =
        MatchKeys(in_p.axes[k], in_q.axes[axis_in_q[k]]);
    if (!match || LookTransposed(in_p, in_q, axis_in_q)) {
      return ShapesDiffer(*in_p.whole, *in_q.whole);
    }
    matches.push_back(*std::move(match));
  }

  absl::flat_hash_map<absl::Span<const int32_t>, Element> with_keys;
  for (size_t j = 0; j < in_q.elements.size(); ++j) {
    with_keys.emplace(in_q.KeysOf(j), in_q.elements[j]);
  }
  std::string example;
  std::vector<int32_t> keys(matches.size());
  for (size_t i = 0; i < in_p.elements.size(); ++i) {
    for (size_t k = 0; k < keys.size(); ++k) {
      keys[axis_in_q[k]] =
          matches[k].partners[in_p.KeysOf(i)[k]].value_or(kUnmatched);
    }
    const auto found = with_keys.find(absl::MakeConstSpan(keys));
    if (found == with_keys.end()) continue;
    if (!Join(p, in_p.elements[i], q, found->second) || !example.empty())
      continue;
    example = absl::StrCat("the target's ", p.Label(in_p.elements[i]),
                           " for the approximation's ", q.Label(found->second));
  }
  if (example.empty()) return absl::OkStatus();
  if (absl::c_any_of(matches, std::mem_fn(&KeyMatch::by_position))) {
    alignment.by_position.emplace_back(name);
  }
  if (pairing.is_a_guess ||
      absl::c_any_of(matches, std::mem_fn(&KeyMatch::is_a_guess))) {
    alignment.guesses.push_back(std::move(example));
  }
  return absl::OkStatus();
}

// The variables that make up each array. Single elements that are matched stay
// among them, since their keys help to tell where the indices start.
std::map<ArrayId, std::vector<size_t>> ArraysOf(const AlignedSide& side) {
  std::map<ArrayId, std::vector<size_t>> arrays;
  for (size_t i = 0; i < side.size(); ++i) {
    if (side.IsMatchedWhole(i) && !side[i].shape.empty()) continue;
    if (const std::optional<ArrayId> array = ArrayOf(side[i])) {
      arrays[*array].push_back(i);
    }
  }
  return arrays;
}

}  // namespace

std::optional<std::vector<int64_t>> Alignment::Permutation() const {
  if (!target_only.empty() || !approximation_only.empty()) return std::nullopt;
  std::vector<int64_t> order;
  for (const MatchedVariable& variable : variables) {
    for (int64_t i = 0; i < variable.size; ++i) {
      order.push_back(variable[i].approximation);
    }
  }
  return order;
}

std::optional<Warning> Alignment::WarningOfGuesses() const {
  if (guesses.empty()) return std::nullopt;
  return Warning{
      "INDICES_ASSUMED",
      absl::StrCat("The elements of ", guesses.size(),
                   guesses.size() == 1 ? " array" : " arrays",
                   " could be paired in more than one way, for example because "
                   "indices may count from 0 or from 1. The matching takes ",
                   guesses[0],
                   ". Check this pairing, because the answer depends on it.")};
}

std::string Alignment::ClauseOnPositions() const {
  if (by_position.empty()) return "";
  return absl::StrCat(
      "; the elements of ", by_position[0],
      by_position.size() > 1 ? " and other arrays" : "",
      " are matched by position, since only one measure labels them");
}

absl::StatusOr<Alignment> Align(absl::Span<const Variable> target,
                                absl::Span<const Variable> approximation) {
  AlignedSide p(target);
  AlignedSide q(approximation);
  LOCALMASS_RETURN_IF_ERROR(MatchWholeVariables(p, q));
  MatchRenamedElements(p, q);
  MatchRenamedElements(q, p);
  Alignment alignment;
  const std::map<ArrayId, std::vector<size_t>> arrays_of_q = ArraysOf(q);
  for (const auto& [array, variables] : ArraysOf(p)) {
    const auto other = arrays_of_q.find(array);
    if (other == arrays_of_q.end()) continue;
    LOCALMASS_RETURN_IF_ERROR(
        MatchArray(array.first, p, ArrayElements(p, variables, array), q,
                   ArrayElements(q, other->second, array), alignment));
  }
  alignment.variables = p.Matched();
  alignment.target_only = p.Unmatched();
  alignment.approximation_only = q.Unmatched();
  return alignment;
}

}  // namespace localmass::core
