#include "core/sampling/term.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/measure/structure.h"
#include "core/sampling/piece.h"

namespace localmass::core {
namespace {

using Terms = std::vector<Term>;

absl::Status CheckCount(size_t count) {
  if (count <= kMostTerms) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the measure has more components and patterns of atoms than the limit "
      "of ",
      kMostTerms, ", which allows spikes in 12 coordinates"));
}

Terms OfLine(LineMeasure line) {
  line.MergeAtoms();
  Terms terms;
  for (const auto& [location, log_mass] : line.atoms()) {
    terms.push_back({log_mass, {{.fixed = location}}});
  }
  if (line.parts().empty()) return terms;
  auto density = std::make_shared<LineMeasure>();
  for (const LineMeasure::Part& part : line.parts()) density->AddPart(part);
  terms.push_back({0, {{.line = std::move(density)}}});
  return terms;
}

// The terms of two independent measures, one after the other.
absl::StatusOr<Terms> Joined(const Terms& heads, const Terms& tails,
                             Work& work) {
  LOCALMASS_RETURN_IF_ERROR(CheckCount(heads.size() * tails.size()));
  LOCALMASS_RETURN_IF_ERROR(
      work.Spend(10 * static_cast<double>(heads.size() * tails.size())));
  Terms terms;
  for (const Term& head : heads) {
    const size_t shift = head.coordinates.size();
    for (const Term& tail : tails) {
      Term& term = terms.emplace_back(head);
      term.log_weight += tail.log_weight;
      term.coordinates.insert(term.coordinates.end(), tail.coordinates.begin(),
                              tail.coordinates.end());
      for (const auto& [first, measure] : tail.blocks) {
        term.blocks.push_back({shift + first, measure});
      }
      for (const auto& [first, likelihood] : tail.weighings) {
        term.weighings.push_back({shift + first, likelihood});
      }
    }
  }
  return terms;
}

absl::StatusOr<Terms> OfPosterior(const Update& update, Work& work) {
  Terms terms;
  if (update.pieces) {
    for (const Piece& piece : *update.pieces) {
      terms.emplace_back(piece.section.term()).modes = piece.modes;
    }
  } else {
    LOCALMASS_ASSIGN_OR_RETURN(terms, TermsOf(update.prior, work));
    for (Term& term : terms) term.weighings.push_back({0, update.likelihood});
  }
  for (Term& term : terms) term.log_weight -= update.log_normaliser.value;
  return terms;
}

absl::Span<const Measure> PartsOf(const Measure& measure) {
  if (const auto* node = As<MixtureNode>(measure)) return node->components;
  if (const auto* node = As<ProductNode>(measure)) return node->factors;
  if (const auto* node = As<SpikeAndSlabNode>(measure)) return {&node->slab, 1};
  if (const auto* node = As<PooledNode>(measure)) return {&node->source, 1};
  return {};
}

}  // namespace

bool Term::HasFormula() const {
  return std::ranges::any_of(weighings, [](const Weighing& weighing) {
    return !weighing.likelihood->formulas.empty();
  });
}

bool Term::HasDensity() const {
  return std::ranges::all_of(coordinates, &Coordinate::IsFree);
}

std::vector<std::optional<double>> Term::Pattern() const {
  std::vector<std::optional<double>> pattern(coordinates.size());
  std::ranges::transform(coordinates, pattern.begin(), &Coordinate::fixed);
  return pattern;
}

absl::StatusOr<Terms> TermsOf(const Measure& measure, Work& work) {
  const int64_t dimension = measure.dimension();
  if (dimension > kMostSampledDimensions) {
    return absl::UnimplementedError(absl::StrCat(
        "only sampling would serve ", Describe(measure),
        " here, and its limit is ", kMostSampledDimensions, " dimensions"));
  }
  Terms terms(1);
  if (IsCoordinatewise(measure)) {
    for (int64_t i = 0; i < dimension; ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(
          terms, Joined(terms, OfLine(CoordinateLaw(measure, i)), work));
    }
  } else if (const auto* product = As<ProductNode>(measure)) {
    for (const Measure& factor : product->factors) {
      LOCALMASS_ASSIGN_OR_RETURN(const Terms tails, TermsOf(factor, work));
      LOCALMASS_ASSIGN_OR_RETURN(terms, Joined(terms, tails, work));
    }
  } else if (const auto* mixture = As<MixtureNode>(measure)) {
    terms.clear();
    for (size_t i = 0; i < mixture->components.size(); ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(Terms part,
                                 TermsOf(mixture->components[i], work));
      LOCALMASS_RETURN_IF_ERROR(CheckCount(terms.size() + part.size()));
      for (Term& term : part) {
        terms.emplace_back(std::move(term)).log_weight +=
            mixture->log_weights[i];
      }
    }
  } else if (const auto* posterior = As<PosteriorNode>(measure)) {
    return OfPosterior(*posterior->update, work);
  } else if (const auto* gaussian = As<GaussianNode>(measure);
             As<RadialNode>(measure) ||
             (gaussian && gaussian->rank() == dimension)) {
    terms[0].coordinates.resize(dimension);
    terms[0].blocks.push_back({0, measure});
  } else {
    return absl::UnimplementedError(absl::StrCat(
        gaussian ? "a singular " : "", Describe(measure),
        " has neither a density nor atoms, which the only method here needs"));
  }
  return terms;
}

double NormaliserError(const Measure& measure) {
  if (const auto* posterior = As<PosteriorNode>(measure)) {
    return posterior->update->log_normaliser.error;
  }
  double error = 0;
  for (const Measure& part : PartsOf(measure)) {
    const double own = NormaliserError(part);
    error = As<ProductNode>(measure) ? error + own : std::max(error, own);
  }
  return error;
}

void WarnOfPosteriors(const Measure& measure, Work& work) {
  absl::Span<const Warning> warnings;
  if (const auto* node = As<DrawsNode>(measure)) warnings = node->warnings;
  if (const auto* node = As<PosteriorNode>(measure))
    warnings = node->update->warnings;
  for (const auto& [code, message] : warnings) work.Warn(code, message);
  for (const Measure& part : PartsOf(measure)) WarnOfPosteriors(part, work);
}

}  // namespace localmass::core
