#include "client/io/draws/weights.h"

#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

using Kind = WeightsOption::Kind;

// Keeps an expanded chain, and a second one, within a server's default limit on
// a request.
constexpr double kMostExpandedValues = 3e6;

// R's posterior package reserves it, so no model has it.
constexpr absl::string_view kReservedName = ".log_weight";

bool IsSpelledAs(absl::string_view name,
                 std::initializer_list<absl::string_view> spellings) {
  return absl::c_linear_search(
      spellings,
      absl::StrReplaceAll(absl::AsciiStrToLower(name), {{" ", "_"}}));
}

bool NamesLogWeights(absl::string_view name) {
  return IsSpelledAs(name, {"log_weight", "log_weights", "logwt"});
}

bool CouldNameWeights(absl::string_view name) {
  return NamesLogWeights(name) ||
         IsSpelledAs(
             name, {"weight", "weights", ".weight", "wt", "logweight",
                    "logweights", "log.weight", "log.weights", "log_w", "logw",
                    "lw", "importance_weight", "importance_weights",
                    "sample_weight", "multiplicity"});
}

bool HasOneValue(const Variable& variable) {
  return variable.labels.empty() && Product(variable.shape) == 1;
}

absl::StatusOr<size_t> FindNamed(const std::string& name, const Offer& offer) {
  std::vector<size_t> found;
  for (size_t i = 0; i < offer.variables.size(); ++i) {
    if (offer.variables[i].name == name) {
      found = {i};
      break;
    }
    if (absl::EqualsIgnoreCase(offer.variables[i].name, name))
      found.push_back(i);
  }
  if (found.size() != 1) {
    return absl::InvalidArgumentError(absl::StrCat("the weights ", Quoted(name),
                                                   " are not among ",
                                                   NameList(offer.variables)));
  }
  if (Product(offer.variables[found[0]].shape) != 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the weights ", Quoted(name), " must have one value for each draw"));
  }
  return found[0];
}

// The variables whose names alone make them weights.
std::vector<Weights> Recognise(NameSource names, const DrawsOptions& options,
                               const Offer& offer) {
  std::vector<std::string> columns;
  columns.reserve(offer.variables.size());
  for (const Variable& each : offer.variables) columns.push_back(each.name);
  const bool is_chain =
      names == NameSource::kAnyones && IsGetDistChain(columns);
  const std::vector<absl::string_view> selected =
      core::SplitNames(options.select);
  std::vector<Weights> found;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i];
    const bool counts = is_chain && IsSpelledAs(name, {"weight"});
    const bool is_log =
        name == kReservedName ||
        (names == NameSource::kAnyones && !is_chain && NamesLogWeights(name));
    if ((counts || is_log) && HasOneValue(offer.variables[i]) &&
        absl::c_none_of(selected, [&](absl::string_view each) {
          return absl::EqualsIgnoreCase(each, name);
        })) {
      found.push_back({i, is_log, counts});
    }
  }
  return found;
}

void OfferWeights(const DrawsOptions& options, const Offer& offer,
                  std::vector<std::string>& notes) {
  for (const Variable& variable : offer.variables) {
    if (!HasOneValue(variable) || !CouldNameWeights(variable.name) ||
        absl::c_linear_search(core::SplitNames(options.select),
                              variable.name)) {
      continue;
    }
    notes.push_back(absl::StrCat(
        "Read ", variable.name,
        " as a parameter. If it weights the draws, add #weights=",
        variable.name, " to the file's name, or #log_weights=", variable.name,
        " for logarithms."));
  }
}

}  // namespace

bool IsGetDistChain(const std::vector<std::string>& columns) {
  const auto weight = absl::c_find_if(columns, [](const std::string& name) {
    return IsSpelledAs(name, {"weight"});
  });
  if (weight == columns.end()) return false;
  // "like" and its kin are plain words, so they count only in GetDist's place.
  return (weight == columns.begin() && columns.size() > 1 &&
          IsSpelledAs(columns[1], {"like", "minusloglike", "-loglike"})) ||
         absl::c_any_of(columns, [](const std::string& name) {
           return IsSpelledAs(name, {"minuslogpost"});
         });
}

absl::StatusOr<std::optional<Weights>> FindWeights(
    NameSource names, const DrawsOptions& options, Offer& offer,
    std::vector<std::string>& notes) {
  const Kind kind = options.weights.kind;
  const std::vector<Weights> recognised = Recognise(names, options, offer);
  for (const Weights& each : recognised) {
    if (kind != Kind::kNone ||
        offer.variables[each.source].name == kReservedName) {
      offer.bookkeeping.insert(each.source);
    }
  }
  if (kind == Kind::kNone) return std::nullopt;
  if (kind != Kind::kAutomatic) {
    LOCALMASS_ASSIGN_OR_RETURN(const size_t source,
                               FindNamed(options.weights.name, offer));
    offer.bookkeeping.insert(source);
    Weights weights{source, kind == Kind::kLogWeights};
    for (const Weights& each : recognised) {
      if (each.source == source) {
        weights.count_repeats = each.count_repeats && !weights.are_logarithms;
      } else {
        notes.push_back(absl::StrCat("Left out ",
                                     offer.variables[each.source].name,
                                     ", since other weights are named."));
      }
    }
    return weights;
  }
  if (recognised.empty()) {
    OfferWeights(options, offer, notes);
    return std::nullopt;
  }
  // The reserved name leaves no doubt, and any other is then a parameter.
  const auto reserved = absl::c_find_if(recognised, [&](const Weights& each) {
    return offer.variables[each.source].name == kReservedName;
  });
  const Weights chosen =
      reserved == recognised.end() ? recognised[0] : *reserved;
  const std::string& name = offer.variables[chosen.source].name;
  for (const Weights& each : recognised) {
    if (each.source == chosen.source) continue;
    if (reserved == recognised.end()) {
      return absl::InvalidArgumentError(absl::StrCat(
          name, " and ", offer.variables[each.source].name,
          " could both be the weights; add #log_weights=NAME or #weights=none "
          "to the file's name"));
    }
    offer.bookkeeping.erase(each.source);
  }
  notes.push_back(absl::StrCat(
      "The draws are weighted by ", name,
      chosen.count_repeats ? ", which counts a row's repeats" : "",
      ". To ignore the weights, add #weights=none to the file's name."));
  return chosen;
}

absl::Status SetWeights(const Weights& weights, std::vector<double> values,
                        PlaceOfValue place, SelectedDraws& sample) {
  for (size_t draw = 0; draw < values.size() && !weights.are_logarithms;
       ++draw) {
    if (values[draw] < 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          place(static_cast<int64_t>(draw), sample.values.columns()),
          ": the weight is ", values[draw],
          "; if the weights are logarithms, write #log_weights=NAME"));
    }
    values[draw] = std::log(values[draw]);
  }
  sample.log_weights = std::move(values);
  sample.weights_count_repeats = weights.count_repeats;
  return absl::OkStatus();
}

void ExpandRepeats(SelectedDraws& sample) {
  if (!sample.weights_count_repeats) return;
  std::vector<double> counts;
  double total = 0;
  for (const double log_weight : sample.log_weights) {
    const double weight = std::exp(log_weight);
    total += counts.emplace_back(std::round(weight));
    if (std::abs(weight - counts.back()) > 1e-12 * weight) return;
  }
  if (total == 0 || total * static_cast<double>(sample.values.columns()) >
                        kMostExpandedValues) {
    return;
  }
  std::vector<int64_t> rows;
  int64_t row = 0;
  for (int64_t& length : sample.chain_lengths) {
    for (const int64_t end = row + std::exchange(length, 0); row < end; ++row) {
      const auto repeats = static_cast<int64_t>(counts[row]);
      rows.insert(rows.end(), repeats, row);
      length += repeats;
    }
  }
  std::erase(sample.chain_lengths, 0);
  sample.values.Rearrange(std::move(rows));
  sample.log_weights.clear();
}

}  // namespace localmass::io
