#include "client/io/draws/select.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/draws/rename.h"
#include "client/io/draws/slice.h"
#include "client/io/formula_names.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"
#include "core/naming/alignment.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

using Picks = std::vector<Pick>;

Box BoxAt(absl::Span<const int64_t> shape, int64_t offset) {
  Box box;
  for (const int64_t index : core::IndicesAt(shape, offset))
    box.push_back({index});
  return box;
}

absl::Status CheckCountable(const Variable& array) {
  if (Product(array.shape) < kCeilingOfProducts) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the shape ", ShapeText(array.shape), " is past the limit of any file"));
}

// Finds what one name in `select` stands for. Each way of looking returns no
// picks where it finds nothing.
class Finder {
 public:
  Finder(const Offer& offer, std::vector<std::string>& notes)
      : offer_(offer), variables_(offer.variables), notes_(notes) {
    for (size_t i = 0; i < variables_.size(); ++i)
      named_.emplace(variables_[i].name, i);
  }

  absl::StatusOr<Picks> Find(absl::string_view name,
                             absl::Span<const Rename> renames) {
    std::string renamed(name);
    for (const Rename& rename : renames) renamed = Renamed(rename, renamed);
    // A header that is written as a comment may have its mark in front.
    for (const absl::string_view spelling :
         {name, absl::string_view(renamed), absl::StripPrefix(name, "#")}) {
      absl::StatusOr<Picks> picks = AsSpelt(spelling);
      if (!picks.ok() || !picks->empty()) return picks;
    }
    const std::vector<std::string> others = InOtherCases(name);
    if (others.size() == 1) {
      absl::StatusOr<Picks> picks = AsSpelt(others[0]);
      if (!picks.ok() || !picks->empty()) return picks;
    }
    return NotFound(name, others);
  }

  // The elements that an earlier file gave, under that file's name for them.
  absl::StatusOr<Picks> Counterpart(const NameHistory::Choice& earlier) {
    const std::optional<core::MatchedVariable>& matched = Match(earlier.source);
    if (!matched) return Picks();
    const std::vector<core::CoordinatePair>& pairs = matched->pairs;
    const std::vector<int64_t> wanted =
        OffsetsIn(earlier.source->shape, earlier.box);
    Pick pick{earlier.picked};
    for (const int64_t offset : wanted) {
      const auto pair = absl::c_partition_point(
          pairs, [&](const auto& each) { return each.target < offset; });
      if (!pairs.empty() && (pair == pairs.end() || pair->target != offset)) {
        return absl::InvalidArgumentError(
            "this file lacks the element " +
            core::LabelAt(*earlier.source, offset));
      }
      const int64_t coordinate =
          (pairs.empty() ? (*matched)[offset] : *pair).approximation;
      const size_t source =
          absl::c_upper_bound(starts_, coordinate) - starts_.begin() - 1;
      if (!pick.listed.empty() && source != pick.source) {
        return absl::InvalidArgumentError(
            "this file does not keep those elements in one array");
      }
      pick.source = source;
      pick.listed.push_back(coordinate - starts_[source]);
    }
    const std::vector<int64_t>& shape = variables_[pick.source].shape;
    if (wanted.size() == 1) {
      pick.box = BoxAt(shape, std::exchange(pick.listed, {})[0]);
    } else if (shape == earlier.source->shape && pick.listed == wanted) {
      pick.box = earlier.box;
      pick.listed.clear();
    } else {
      pick.box = WholeBox(shape);
    }
    return Picks{std::move(pick)};
  }

  // One copy, however many of its elements the history has.
  std::shared_ptr<const Variable> Shared(size_t source) {
    std::shared_ptr<const Variable>& shared = shared_[source];
    if (!shared) shared = std::make_shared<Variable>(variables_[source]);
    return shared;
  }

  template <typename Test>
  Picks ParametersWhere(const Test& test) const {
    Picks picks;
    for (size_t i = 0; i < variables_.size(); ++i) {
      if (!absl::EndsWith(variables_[i].name, "__") &&
          !offer_.bookkeeping.contains(i) && test(variables_[i])) {
        picks.push_back(Whole(i));
      }
    }
    return picks;
  }

 private:
  using Element = std::pair<size_t, int64_t>;  // A source, and an offset in it.

  // How an earlier file's variable lies among those that have few enough
  // elements to be matched. `starts_` gives their coordinates.
  const std::optional<core::MatchedVariable>& Match(
      const std::shared_ptr<const Variable>& earlier) {
    const auto [entry, is_new] = matches_.try_emplace(earlier);
    if (!is_new) return entry->second;
    for (size_t i = starts_.size() - 1; i < variables_.size(); ++i) {
      const int64_t size = Product(variables_[i].shape);
      const bool takes_part = size > 0 && size <= kMaxLabels;
      if (takes_part) candidates_.push_back(variables_[i]);
      starts_.push_back(starts_.back() + (takes_part ? size : 0));
    }
    if (const std::optional<size_t> same = Named(earlier->name);
        same && variables_[*same] == *earlier) {
      return entry->second =
                 core::MatchedVariable{.start = {0, starts_[*same]}};
    }
    auto alignment = core::Align({earlier.get(), 1}, candidates_);
    if (!alignment.ok() || alignment->variables.empty()) return entry->second;
    if (const auto guess = alignment->WarningOfGuesses()) {
      notes_.push_back(guess->message);
    }
    return entry->second = std::move(alignment->variables[0]);
  }

  absl::StatusOr<Picks> AsSpelt(absl::string_view name) {
    Picks picks = ByLabel(name);
    if (!picks.empty()) return picks;
    if (const std::optional<size_t> source = Named(name)) {
      return Picks{Whole(*source)};
    }
    if (const auto element = core::ParseIndexedName(name)) {
      LOCALMASS_ASSIGN_OR_RETURN(picks, ByPosition(name, *element));
      if (picks.empty()) picks = ByKeys(*element);
      if (picks.empty()) {
        LOCALMASS_ASSIGN_OR_RETURN(picks, AsSlice(*element));
      }
      if (!picks.empty()) return picks;
    }
    return ParametersWhere([&](const Variable& variable) {
      return MatchStars(name, variable.name) ||
             IsPartOf(core::LabelOf(variable), name);
    });
  }

  std::optional<size_t> Named(absl::string_view name) const {
    const auto found = named_.find(name);
    if (found == named_.end()) return std::nullopt;
    return found->second;
  }

  Pick Whole(size_t source) const {
    return {variables_[source], source, WholeBox(variables_[source].shape)};
  }

  Pick ElementAt(size_t source, int64_t offset) const {
    const Variable& array = variables_[source];
    if (array.shape.empty()) return {array, source};
    Variable element{core::NameAt(array, offset)};
    if (std::string label = core::LabelAt(array, offset);
        label != element.name) {
      element.labels = {std::move(label)};
      element.dimensions = array.dimensions;
    }
    return {std::move(element), source, BoxAt(array.shape, offset)};
  }

  template <typename Take>
  void ForEachLabel(const Take& take) const {
    for (size_t i = 0; i < variables_.size(); ++i) {
      int64_t offset = 0;
      for (const std::string& label : variables_[i].labels)
        take(label, Element(i, offset++));
    }
  }

  Picks ByLabel(absl::string_view text) {
    if (!labelled_) {
      labelled_.emplace();
      ForEachLabel([&](absl::string_view label, Element element) {
        labelled_->emplace(label, element);
      });
    }
    const auto found = labelled_->find(text);
    if (found == labelled_->end()) return {};
    return {ElementAt(found->second.first, found->second.second)};
  }

  // Indices count from 0 in brackets, and from 1 after dots.
  absl::StatusOr<Picks> ByPosition(absl::string_view name,
                                   const core::IndexedName& element) {
    const std::optional<size_t> source = Named(element.array);
    const std::optional<std::vector<int64_t>> indices = element.Numbers();
    if (!source || !indices || element.quoted) return Picks();
    const Variable& array = variables_[*source];
    LOCALMASS_RETURN_IF_ERROR(CheckCountable(array));
    if (indices->size() != array.shape.size()) return Picks();
    int64_t offset = 0;
    for (size_t axis = 0; axis < indices->size(); ++axis) {
      const int64_t index = (*indices)[axis] - (element.dotted ? 1 : 0);
      if (index < 0 || index >= array.shape[axis]) return Picks();
      offset = offset * array.shape[axis] + index;
    }
    if (!array.labels.empty()) {
      const auto label = core::ParseIndexedName(array.labels[offset]);
      if (!label || label->keys != element.keys) {
        notes_.push_back(absl::StrCat(
            name, " is the element ", array.labels[offset], ", since ",
            element.dotted ? "dots count from 1." : "brackets count from 0."));
      }
    }
    return Picks{ElementAt(*source, offset)};
  }

  // A label that is spelt with other spaces, quotes or dots.
  Picks ByKeys(const core::IndexedName& element) {
    const auto [entry, is_new] = keyed_.try_emplace(element.array);
    KeyedElements& elements = entry->second;
    if (is_new) {
      ForEachLabel([&](absl::string_view text, Element at) {
        if (!absl::StartsWith(text, element.array)) return;
        std::optional<core::IndexedName> label = core::ParseIndexedName(text);
        if (label && label->array == element.array)
          elements[std::move(label->keys)].emplace_back(at, label->dotted);
      });
    }
    for (const auto& [at, dotted] : elements[element.keys]) {
      // Of Stan's w.1 to w.4, w[3] is the last; w[4] must not be that as well.
      if (variables_[at.first].shape.empty() || !dotted || element.dotted ||
          element.quoted) {
        return {ElementAt(at.first, at.second)};
      }
    }
    return {};
  }

  absl::StatusOr<Picks> AsSlice(const core::IndexedName& name) {
    const std::optional<size_t> source = Named(name.array);
    if (!source) return Picks();
    const Variable& array = variables_[*source];
    LOCALMASS_RETURN_IF_ERROR(CheckCountable(array));
    LOCALMASS_ASSIGN_OR_RETURN(std::optional<Slice> slice,
                               FindSlice(array, name));
    if (!slice) return Picks();
    const Variable& part = slice->variable;
    const bool has_numbers = absl::c_any_of(name.keys, [](const auto& key) {
      return absl::c_any_of(key, absl::ascii_isdigit);
    });
    if (has_numbers && !array.labels.empty()) {
      notes_.push_back(
          absl::StrCat(part.name, " runs from ", part.labels.front(), " to ",
                       part.labels.back(), ", since positions count from 0."));
    }
    return Picks{{std::move(slice->variable), *source, std::move(slice->box)}};
  }

  // The file's spellings of a name that it has only in another case.
  std::vector<std::string> InOtherCases(absl::string_view name) const {
    const std::optional<core::IndexedName> element =
        core::ParseIndexedName(name);
    std::set<std::string> spellings;
    for (const Variable& variable : variables_) {
      const std::string start = variable.name.substr(0, name.size());
      if (absl::EqualsIgnoreCase(start, name) &&
          (start == variable.name || IsPartOf(variable.name, start))) {
        spellings.insert(start);
      }
      const size_t before = spellings.size();
      for (const std::string& label : variable.labels) {
        if (absl::EqualsIgnoreCase(label, name)) spellings.insert(label);
      }
      if (spellings.size() == before && element &&
          element->array != variable.name &&
          absl::EqualsIgnoreCase(element->array, variable.name)) {
        spellings.insert(
            absl::StrCat(variable.name, name.substr(variable.name.size())));
      }
    }
    return {spellings.begin(), spellings.end()};
  }

  absl::Status NotFound(absl::string_view name,
                        absl::Span<const std::string> in_other_cases) const {
    if (in_other_cases.size() > 1) {
      return absl::InvalidArgumentError("it could be any of " +
                                        Listed(in_other_cases));
    }
    const auto element = core::ParseIndexedName(name);
    if (const auto source = element ? Named(element->array) : std::nullopt) {
      const Variable& array = variables_[*source];
      return absl::InvalidArgumentError(absl::StrCat(
          "there is no such element in the shape ", ShapeText(array.shape),
          "; indices count from 0 in brackets, and from 1 after dots",
          array.shape.size() > 1 ? ", and a : takes a whole axis" : "",
          array.labels.empty() ? "" : ", and the file has ",
          Listed(array.labels)));
    }
    return absl::InvalidArgumentError(
        Named("") ? "the file names no variables, in a header or in a comment "
                    "with one name for each column; pick columns as in [0],[3]"
                  : "there is no such variable among " + NameList(variables_));
  }

  const Offer& offer_;
  const std::vector<Variable>& variables_;
  std::vector<std::string>& notes_;

  // A list of thousands of names must not search the file for each.
  using KeyedElements =  // With whether each label is dotted.
      absl::flat_hash_map<std::vector<std::string>,
                          std::vector<std::pair<Element, bool>>>;
  absl::flat_hash_map<absl::string_view, size_t> named_;
  std::optional<absl::flat_hash_map<absl::string_view, Element>> labelled_;
  absl::flat_hash_map<std::string, KeyedElements> keyed_;  // By their array.
  absl::flat_hash_map<size_t, std::shared_ptr<const Variable>> shared_;
  std::map<std::shared_ptr<const Variable>,
           std::optional<core::MatchedVariable>>
      matches_;
  std::vector<Variable> candidates_;
  std::vector<int64_t> starts_ = {0};
};

// Finds a name, in step with what it stood for in earlier files.
absl::StatusOr<Picks> FindInStep(absl::string_view name, const Offer& offer,
                                 const DrawsOptions& options,
                                 NameHistory& history, Finder& finder) {
  const auto earlier = history.choices.find(std::string(name));
  const bool is_new = earlier == history.choices.end();
  // A whole array is matched later, element by element.
  const auto is_a_part = [](const NameHistory::Choice& choice) {
    return choice.picked.shape.empty() ||
           choice.picked.name != choice.source->name;
  };
  if (!is_new && is_a_part(earlier->second) &&
      Product(earlier->second.source->shape) <= kMaxLabels) {
    absl::StatusOr<Picks> picks = finder.Counterpart(earlier->second);
    if (!picks.ok() || !picks->empty()) return picks;
  }
  LOCALMASS_ASSIGN_OR_RETURN(Picks picks, finder.Find(name, options.renames));
  const Variable& source = offer.variables[picks[0].source];
  // A pattern, or an array in single columns, may find more in another file.
  if (picks.size() > 1 || source.name.empty() || absl::StrContains(name, '*') ||
      IsPartOf(absl::AsciiStrToLower(core::LabelOf(source)),
               absl::AsciiStrToLower(name))) {
    return picks;
  }
  Variable& picked = picks[0].variable;
  if (is_new) {
    history.choices[std::string(name)] = {finder.Shared(picks[0].source),
                                          picks[0].box, picked};
  } else if (absl::EqualsIgnoreCase(picked.name, earlier->second.picked.name)) {
    const Rename rename = {source.name, earlier->second.source->name};
    picked.name = Renamed(rename, picked.name);
    for (std::string& label : picked.labels) label = Renamed(rename, label);
  }
  return picks;
}

// The element's label, unless a formula could not hold that.
std::string InFormula(const Variable& variable, int64_t offset) {
  std::string label = core::LabelAt(variable, offset);
  const std::vector<absl::string_view> uses = UsesOfNames(label);
  if (uses.size() == 1 && uses[0] == label) return label;
  return core::NameAt(variable, offset);
}

// The elements that formulas use, each once however many ways it is spelt.
absl::StatusOr<Picks> ForFormulas(const Offer& offer,
                                  const DrawsOptions& options,
                                  NameHistory& history, Finder& finder) {
  Picks picks;
  std::map<std::pair<size_t, int64_t>, size_t> positions;
  absl::Status missing;
  for (const absl::string_view name : core::SplitNames(options.select)) {
    const std::string place = "--derive uses " + Quoted(name);
    const auto found = FindInStep(name, offer, options, history, finder);
    if (!found.ok()) {
      missing.Update(At(place, found.status()));
      continue;
    }
    const Pick& pick = found->front();
    if (Dimension(*found) != 1) {
      return absl::InvalidArgumentError(
          absl::StrCat(place, ", which has ", Dimension(*found),
                       " elements; a formula takes them one at a time",
                       Product(pick.variable.shape) == 0
                           ? ""
                           : ", such as " + InFormula(pick.variable, 0)));
    }
    const Variable& source = offer.variables[pick.source];
    const int64_t offset = pick.Offsets(source.shape)[0];
    const auto [same, is_new] =
        positions.try_emplace({pick.source, offset}, picks.size());
    if (is_new) picks.push_back(pick);
    history.spellings[std::string(name)] = {
        InFormula(source, offset), InFormula(picks[same->second].variable, 0)};
  }
  if (missing.ok()) return picks;
  const auto is_there = [&](const std::string& quantity) {
    return absl::c_any_of(offer.variables, [&](const Variable& variable) {
      return variable.name == quantity;
    });
  };
  if (picks.empty() && absl::c_all_of(options.quantities, is_there))
    return absl::NotFoundError(missing.message());
  return missing;
}

absl::Status CheckDisjoint(absl::Span<const Pick> picks, const Offer& offer) {
  std::map<size_t, std::vector<const Pick*>> boxes;  // Of several elements.
  for (const Pick& pick : picks) {
    // Those that are listed were found apart in the earlier file.
    if (Product(pick.variable.shape) > 1 && pick.listed.empty())
      boxes[pick.source].push_back(&pick);
  }
  std::set<std::pair<size_t, int64_t>> elements;
  for (const Pick& pick : picks) {
    const int64_t size = Product(pick.variable.shape);
    if (size == 0 || !pick.listed.empty()) continue;
    bool is_repeated = false;
    for (const Pick* other : boxes[pick.source]) {
      if (other == &pick) break;
      is_repeated = is_repeated || Overlap(pick.box, other->box);
    }
    if (size == 1) {
      const int64_t offset =
          pick.Offsets(offer.variables[pick.source].shape)[0];
      is_repeated |= !elements.emplace(pick.source, offset).second;
    }
    if (is_repeated) {
      return absl::InvalidArgumentError(
          absl::StrCat("--select takes ", size > 1 ? "elements of " : "",
                       core::LabelOf(pick.variable), " twice"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Pick>> Select(Offer offer,
                                         const DrawsOptions& options,
                                         std::vector<std::string>& notes) {
  NameHistory no_history;
  NameHistory& history = options.history ? *options.history : no_history;
  ApplyRenames(options, offer.variables);
  Finder finder(offer, notes);
  Picks picks;
  // One unnamed coordinate can stand for a name that the other measure has.
  const bool nothing_to_choose = offer.variables.size() == 1 &&
                                 offer.variables[0].name.empty() &&
                                 Product(offer.variables[0].shape) == 1;
  const bool for_formulas = !options.quantities.empty();
  if (for_formulas &&
      absl::c_none_of(offer.variables, [](const Variable& variable) {
        return variable.name.empty();
      }))
    return ForFormulas(offer, options, history, finder);
  if (options.select.empty() || nothing_to_choose || for_formulas) {
    picks = finder.ParametersWhere([](const Variable&) { return true; });
  } else {
    for (const absl::string_view name : core::SplitNames(options.select)) {
      const auto found = FindInStep(name, offer, options, history, finder);
      if (!found.ok()) return At("--select " + Quoted(name), found.status());
      picks.insert(picks.end(), found->begin(), found->end());
    }
    LOCALMASS_RETURN_IF_ERROR(CheckDisjoint(picks, offer));
  }
  std::erase_if(picks, [](const Pick& pick) {
    return Product(pick.variable.shape) == 0;
  });
  if (picks.empty()) {
    return absl::InvalidArgumentError("it holds no values of a parameter");
  }
  return picks;
}

int64_t Dimension(absl::Span<const Pick> picks) {
  int64_t dimension = 0;
  for (const Pick& pick : picks) {
    dimension = Product({dimension + Product(pick.variable.shape)});
  }
  return dimension;
}

std::optional<std::vector<std::string>> MatchStars(absl::string_view pattern,
                                                   absl::string_view name) {
  const std::vector<absl::string_view> pieces = absl::StrSplit(pattern, '*');
  std::vector<std::string> parts;
  if (pieces.size() == 1) {
    return name == pattern ? std::optional(parts) : std::nullopt;
  }
  if (!absl::ConsumePrefix(&name, pieces.front()) ||
      !absl::ConsumeSuffix(&name, pieces.back())) {
    return std::nullopt;
  }
  for (size_t i = 1; i + 1 < pieces.size(); ++i) {
    const size_t found = name.find(pieces[i]);
    if (found == name.npos) return std::nullopt;
    parts.emplace_back(name.substr(0, found));
    name.remove_prefix(found + pieces[i].size());
  }
  parts.emplace_back(name);
  return parts;
}

}  // namespace localmass::io
