#include "client/io/draws/sample.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/naming/alignment.h"

namespace localmass::io {
namespace {

// For each coordinate of `sample`, that of `more`.
absl::StatusOr<std::vector<int64_t>> OrderIn(const SelectedDraws& more,
                                             const SelectedDraws& sample) {
  const auto alignment = core::Align(sample.variables, more.variables);
  if (alignment.ok()) {
    std::optional<std::vector<int64_t>> order = alignment->Permutation();
    if (order && alignment->guesses.empty()) return *std::move(order);
  }
  const auto [first, second] =
      std::mismatch(sample.variables.begin(), sample.variables.end(),
                    more.variables.begin(), more.variables.end());
  const auto text = [](const SelectedDraws& each,
                       auto variable) -> std::string {
    if (variable == each.variables.end()) return "nothing";
    return variable->name +
           (variable->shape.empty() ? "" : ShapeText(variable->shape));
  };
  if (text(sample, first) == text(more, second)) {
    return absl::InvalidArgumentError("they label the elements of " +
                                      first->name + " differently");
  }
  return absl::InvalidArgumentError(
      absl::StrCat("one has ", text(sample, first), " where the other has ",
                   text(more, second)));
}

}  // namespace

int64_t SelectedDraws::Numbers() const {
  return absl::c_accumulate(chain_lengths, int64_t{0}) * values.columns();
}

absl::Status DrawCollector::Add(std::vector<double> band) {
  const int64_t dimension = sample_.values.columns();
  const int64_t first = std::ssize(is_complete_);
  is_complete_.resize(first + std::ssize(band) / dimension, true);
  for (int64_t i = 0; i < std::ssize(band); ++i) {
    if (std::isfinite(band[i])) continue;
    LOCALMASS_RETURN_IF_ERROR(
        Settle(first + i / dimension, i % dimension, band[i]));
  }
  return sample_.values.AddBand(std::move(band));
}

absl::Status DrawCollector::Settle(int64_t draw, int64_t coordinate,
                                   double value) {
  if (std::isinf(value)) {
    return absl::InvalidArgumentError(
        absl::StrCat(place_(draw, coordinate), ": the value is ", value,
                     "; draws must be finite, so --select other variables"));
  }
  if (!drop_missing_) {
    return absl::InvalidArgumentError(
        place_(draw, coordinate) +
        ": the value is missing; --drop-missing leaves such draws out");
  }
  is_complete_[draw] = false;
  return absl::OkStatus();
}

absl::Status DrawCollector::Finish(absl::Span<const int64_t> order) {
  std::vector<double>& log_weights = sample_.log_weights;
  for (int64_t draw = 0; draw < std::ssize(log_weights); ++draw) {
    if (log_weights[draw] < INFINITY) continue;
    LOCALMASS_RETURN_IF_ERROR(
        Settle(draw, sample_.values.columns(), log_weights[draw]));
  }
  const int64_t draws = std::ssize(is_complete_);
  const int64_t missing = absl::c_count(is_complete_, false);
  if (missing == draws) {
    return absl::InvalidArgumentError(
        draws == 0 ? "it holds no draws" : "every draw has a missing value");
  }
  if (missing == 0 && order.empty()) return absl::OkStatus();
  if (missing > 0) {
    sample_.notes.push_back(
        absl::StrCat("Left out ", missing, " of ", draws,
                     " draws, because they have a missing value."));
  }
  std::vector<int64_t> kept;
  std::vector<double> kept_weights;
  int64_t place = 0;
  for (int64_t& length : sample_.chain_lengths) {
    for (const int64_t end = place + length; place < end; ++place) {
      const int64_t draw = order.empty() ? place : order[place];
      if (!is_complete_[draw]) {
        --length;
        continue;
      }
      kept.push_back(draw);
      if (!log_weights.empty()) kept_weights.push_back(log_weights[draw]);
    }
  }
  sample_.values.Rearrange(std::move(kept));
  log_weights = std::move(kept_weights);
  std::erase(sample_.chain_lengths, 0);
  return absl::OkStatus();
}

absl::Status AppendChains(SelectedDraws more, SelectedDraws& sample) {
  if ((!more.log_weights.empty() || !sample.log_weights.empty()) &&
      !(more.weights_count_repeats && sample.weights_count_repeats)) {
    return absl::InvalidArgumentError(
        "the weights of different files may be normalised differently, so "
        "weighted draws must come from one file");
  }
  if (more.stan_method != sample.stan_method) {
    const auto text = [](const SelectedDraws& each) {
      return each.stan_method.empty() ? "none" : each.stan_method;
    };
    return absl::InvalidArgumentError(absl::StrCat(
        "their Stan methods are ", text(sample), " and ", text(more)));
  }
  sample.kind = std::max(sample.kind, more.kind);
  sample.significant_digits =
      std::min(sample.significant_digits, more.significant_digits);
  std::vector<int64_t> order;
  if (more.variables != sample.variables) {
    LOCALMASS_ASSIGN_OR_RETURN(order, OrderIn(more, sample));
  }
  LOCALMASS_RETURN_IF_ERROR(
      sample.values.Append(std::move(more.values), order));
  sample.log_weights.insert(sample.log_weights.end(), more.log_weights.begin(),
                            more.log_weights.end());
  sample.chain_lengths.insert(sample.chain_lengths.end(),
                              more.chain_lengths.begin(),
                              more.chain_lengths.end());
  return absl::OkStatus();
}

DrawsOptions OptionsForPart(DrawsOptions options, size_t part, size_t parts,
                            int64_t numbers_before) {
  const auto share = [&](size_t done) {
    return static_cast<double>(done) / static_cast<double>(parts);
  };
  options.progress = StageOf(options.progress, share(part), share(part + 1));
  if (options.max_numbers) *options.max_numbers -= numbers_before;
  return options;
}

std::vector<std::string> MergeNotes(absl::Span<const NotesOfPart> parts,
                                    const std::string& all_parts) {
  std::map<absl::string_view, std::set<const NotesOfPart*>> parts_with_note;
  for (const NotesOfPart& part : parts) {
    for (const std::string& note : part.notes)
      parts_with_note[note].insert(&part);
  }
  std::vector<std::string> merged;
  for (const NotesOfPart& part : parts) {
    for (const std::string& note : part.notes) {
      if (parts.size() == 1 || parts_with_note[note].size() < parts.size()) {
        merged.push_back(absl::StrCat(part.part, ": ", note));
      } else if (&part == parts.data()) {
        merged.push_back(absl::StrCat(all_parts, ": ", note));
      }
    }
  }
  return merged;
}

std::string DivergenceNote(int64_t divergent, int64_t draws) {
  return absl::StrCat(divergent, " of ", draws,
                      " transitions diverged, so the sampler may have missed "
                      "part of the posterior.");
}

}  // namespace localmass::io
