#include "client/io/draws/sample.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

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

absl::Status SettleMissing(bool drop_missing, PlaceOfValue place,
                           SelectedDraws& sample) {
  const int64_t dimension = sample.dimension;
  const bool weighted = !sample.log_weights.empty();
  int64_t draw = 0;
  int64_t kept = 0;
  for (int64_t& length : sample.chain_lengths) {
    for (const int64_t end = draw + length; draw < end; ++draw) {
      const double* values = &sample.values[draw * dimension];
      bool complete = true;
      for (int64_t i = 0; i < dimension + weighted; ++i) {
        const double value =
            i < dimension ? values[i] : sample.log_weights[draw];
        if (std::isfinite(value) || (i == dimension && value < 0)) continue;
        if (std::isinf(value)) {
          return absl::InvalidArgumentError(absl::StrCat(
              place(draw, i), ": the value is ", value,
              "; draws must be finite, so --select other variables"));
        }
        if (!drop_missing) {
          return absl::InvalidArgumentError(
              place(draw, i) +
              ": the value is missing; --drop-missing leaves such draws out");
        }
        complete = false;
      }
      if (!complete) {
        --length;
        continue;
      }
      if (kept < draw) {
        std::copy_n(values, dimension, &sample.values[kept * dimension]);
        if (weighted) sample.log_weights[kept] = sample.log_weights[draw];
      }
      ++kept;
    }
  }
  if (kept == 0) {
    return absl::InvalidArgumentError(
        draw == 0 ? "it holds no draws" : "every draw has a missing value");
  }
  if (kept < draw) {
    sample.notes.push_back(absl::StrCat("Left out ", draw - kept, " of ", draw,
                                        " draws for a missing value."));
  }
  sample.values.resize(kept * dimension);
  if (weighted) sample.log_weights.resize(kept);
  std::erase(sample.chain_lengths, 0);
  return absl::OkStatus();
}

absl::Status AppendChains(const SelectedDraws& more, SelectedDraws& sample) {
  if ((!more.log_weights.empty() || !sample.log_weights.empty()) &&
      !(more.weights_count_repeats && sample.weights_count_repeats)) {
    return absl::InvalidArgumentError(
        "each file's weights have a constant of their own, so weighted draws "
        "must come from one file");
  }
  if (more.stan_method != sample.stan_method) {
    const auto text = [](const SelectedDraws& each) {
      return each.stan_method.empty() ? "none" : each.stan_method;
    };
    return absl::InvalidArgumentError(absl::StrCat(
        "their Stan methods are ", text(sample), " and ", text(more)));
  }
  absl::Status size = CheckSize(
      "together they", std::ssize(sample.values) + std::ssize(more.values));
  if (!size.ok()) return size;
  sample.kind = std::max(sample.kind, more.kind);
  sample.significant_digits =
      std::min(sample.significant_digits, more.significant_digits);
  if (more.variables == sample.variables) {
    sample.values.insert(sample.values.end(), more.values.begin(),
                         more.values.end());
  } else {
    LOCALMASS_ASSIGN_OR_RETURN(const std::vector<int64_t> order,
                               OrderIn(more, sample));
    for (size_t row = 0; row < more.values.size(); row += order.size()) {
      for (const int64_t i : order)
        sample.values.push_back(more.values[row + i]);
    }
  }
  sample.log_weights.insert(sample.log_weights.end(), more.log_weights.begin(),
                            more.log_weights.end());
  sample.chain_lengths.insert(sample.chain_lengths.end(),
                              more.chain_lengths.begin(),
                              more.chain_lengths.end());
  return absl::OkStatus();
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
