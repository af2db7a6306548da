#include "core/index/scale_rules.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "core/index/term_scale.h"
#include "core/likelihood/near_point.h"
#include "core/measure/structure.h"
#include "core/prepare/distance.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

// A measure may have millions of parts; its derivation is for people.
constexpr size_t kMostSteps = 40;
constexpr size_t kMostKindsOfCoordinate = 6;

bool IsRegular(const LocalScale& scale) {
  return scale.kind == LocalScale::kPowerLog && scale.exponent == 1 &&
         scale.log_exponent == 0;
}

std::string Reason(const LocalScale& scale) {
  if (scale.undecided) return "holds a posterior that no theorem covers here";
  if (scale.IsAtom()) return "has an atom at the point";
  if (scale.kind == LocalScale::kHole) return "has no support at the point";
  if (IsRegular(scale)) return "has a finite, positive density at the point";
  return CompareScales(scale, LocalScale::Power(1, 0)) > 0
             ? "has a density with a pole at the point"
             : "has a density that falls to 0 at the point";
}

class Deriver {
 public:
  Deriver(std::vector<std::string>* steps, Work& work)
      : steps_(steps), work_(work) {}

  absl::StatusOr<LocalScale> Derive(const Measure& measure, Broadcast center,
                                    const std::string& path) {
    const int64_t dimension = measure.dimension();
    LOCALMASS_RETURN_IF_ERROR(work_.Spend(
        center.IsConstant() ? 4 : 4 + static_cast<double>(dimension) / 8));
    if (const auto* node = As<MixtureNode>(measure)) {
      return OfMixture(*node, center, path);
    }
    if (const auto* node = As<ProductNode>(measure)) {
      return OfProduct(*node, center, path);
    }
    if (const auto* node = As<GaussianNode>(measure)) {
      return OfGaussian(measure, *node, center, path);
    }
    if (const auto* node = As<RadialNode>(measure); node && dimension > 1) {
      return OfRadial(*node, dimension, center, path);
    }
    if (const auto* node = As<PosteriorNode>(measure)) {
      return OfPosterior(measure, *node->update, center, path);
    }
    return OfCoordinates(measure, center, path);
  }

 private:
  // Past the limit, only the whole measure's steps are told.
  bool Tells(const std::string& path) {
    if (steps_ == nullptr) return false;
    if (steps_->size() == kMostSteps) {
      steps_->emplace_back("The other parts follow the same rules.");
    }
    return steps_->size() < kMostSteps || path.empty();
  }

  template <typename... Words>
  LocalScale Step(const LocalScale& scale, const std::string& path,
                  const Words&... rule) {
    if (Tells(path)) {
      steps_->push_back(absl::StrCat(path, path.empty() ? "" : ": ", rule...,
                                     ": ", DescribeScale(scale), "."));
    }
    return scale;
  }

  static std::string PathOf(const std::string& path, const char* part,
                            size_t i) {
    return absl::StrCat(path, path.empty() ? "" : ".", part, "[", i, "]");
  }

  absl::StatusOr<LocalScale> OfMixture(const MixtureNode& node,
                                       Broadcast center,
                                       const std::string& path) {
    LocalScale sum;
    for (size_t i = 0; i < node.components.size(); ++i) {
      LOCALMASS_ASSIGN_OR_RETURN(
          const LocalScale part,
          Derive(node.components[i], center, PathOf(path, "components", i)));
      sum = AddScales(sum, part.Weighted(node.log_weights[i]));
    }
    return Step(sum, path,
                "A mixture takes its thickest component's scale, however small "
                "its weight");
  }

  absl::StatusOr<LocalScale> OfProduct(const ProductNode& node,
                                       Broadcast center,
                                       const std::string& path) {
    ScaleProduct product;
    int64_t first = 0;
    for (size_t i = 0; i < node.factors.size(); ++i) {
      const int64_t dimension = node.factors[i].dimension();
      LOCALMASS_ASSIGN_OR_RETURN(
          const LocalScale part,
          Derive(node.factors[i], center.Slice(first, dimension),
                 PathOf(path, "factors", i)));
      product.Multiply(part);
      first += dimension;
    }
    return Step(product.scale(), path, "A product adds its factors' exponents");
  }

  absl::StatusOr<LocalScale> OfPosterior(const Measure& measure,
                                         const Update& update, Broadcast center,
                                         const std::string& path) {
    const std::string prefix = path.empty() ? "" : path + ".";
    LOCALMASS_RETURN_IF_ERROR(
        Derive(update.prior, center, prefix + "prior").status());
    LOCALMASS_RETURN_IF_ERROR(
        work_.Spend(update.likelihood->CostOfDerivatives()));
    Values point(measure.dimension());
    for (int64_t j = 0; j < std::ssize(point); ++j) point[j] = center[j];
    const NearPoint near = NearPoint::Of(*update.likelihood, point);
    for (const std::string& words : near.words) {
      if (Tells(prefix + "factors")) steps_->push_back(words);
    }
    if (near.on_wall_by_rounding) {
      work_.Warn("MASS_ON_BOUNDARY",
                 "The point is within rounding error of a constraint's wall, "
                 "and is taken to be on it.");
    }
    LocalScale scale;
    if (update.law) {
      scale = update.law->ScalesAt(point[0]).Total();
    } else if (update.closed_form) {
      LOCALMASS_ASSIGN_OR_RETURN(
          scale, DeriveScale(*update.closed_form, center, nullptr, work_));
    } else {
      LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Term> terms,
                                 TermsOf(measure, work_));
      for (const Term& term : terms) {
        LOCALMASS_ASSIGN_OR_RETURN(const TermScale own,
                                   ScaleOfTerm(term, center, work_));
        scale = AddScales(scale, own.scale);
      }
    }
    return Step(scale, path,
                "The posterior is the prior times these factors, over a finite "
                "normaliser");
  }

  LocalScale OfGaussian(const Measure& measure, const GaussianNode& node,
                        Broadcast center, const std::string& path) {
    if (node.rank() < measure.dimension() &&
        SpectrumOf(measure, center).gap > 0) {
      return Step({}, path,
                  "The point is off the support of a Gaussian of rank ",
                  node.rank());
    }
    return Step(LocalScale::Power(static_cast<double>(node.rank()), 0), path,
                "The point is on the support of a Gaussian of rank ",
                node.rank());
  }

  LocalScale OfRadial(const RadialNode& node, int64_t dimension,
                      Broadcast center, const std::string& path) {
    const Distance distance =
        DistanceBetween(Broadcast(node.center), center, dimension);
    const double excess = distance.value - node.profile.max_radius;
    const auto volume = static_cast<double>(dimension);
    if (distance.value == 0) {
      return Step(node.profile.ScaleAtCenter(), path,
                  "At its center, a radial law has the scale that defines it");
    }
    if (std::abs(excess) < distance.error) {
      work_.Warn(
          "MASS_ON_BOUNDARY",
          "The point is within rounding error of a radial law's rim, and "
          "is taken to be on it.");
    }
    if (excess > distance.error) {
      return Step({}, path, "The point is beyond the radial law's rim");
    }
    if (excess >= -distance.error && node.profile.FadesAtRim()) {
      return Step(LocalScale::Power(volume + 1, 0), path,
                  "The radial law's density falls linearly to 0 at its rim");
    }
    return Step(LocalScale::Power(volume, 0), path,
                "Off its center, a radial law has a finite, positive density");
  }

  absl::StatusOr<LocalScale> OfCoordinates(const Measure& measure,
                                           Broadcast center,
                                           const std::string& path) {
    struct Tally {
      LocalScale scale;
      int64_t first = 0;
      int64_t count = 0;
    };
    const int64_t dimension = measure.dimension();
    const int64_t alike =
        HasOneLaw(measure) && center.IsConstant() ? dimension : 1;
    LOCALMASS_RETURN_IF_ERROR(
        work_.Foresee(alike > 1 ? 0 : 4 * static_cast<double>(dimension)));
    ScaleProduct product;
    std::vector<Tally> tallies;
    for (int64_t i = 0; i < dimension; i += alike) {
      const LineMeasure line = CoordinateLaw(measure, i);
      LOCALMASS_RETURN_IF_ERROR(
          work_.Spend(4 * static_cast<double>(1 + line.parts().size())));
      const LocalScale scale = line.ScalesAt(center[i]).Total();
      product.Multiply(scale, static_cast<double>(alike));
      const auto tally = std::ranges::find_if(tallies, [&](const Tally& seen) {
        return CompareScales(seen.scale, scale) == 0;
      });
      if (tally != tallies.end()) {
        tally->count += alike;
      } else if (tallies.size() < kMostKindsOfCoordinate) {
        tallies.push_back({scale, i, alike});
      }
    }
    if (const auto* pooled = As<PooledNode>(measure);
        pooled && dimension == 1) {
      return Step(product.scale(), path, "The pool of ",
                  pooled->source.dimension(),
                  " coordinates takes the scale of the thickest, which ",
                  Reason(product.scale()));
    }
    if (dimension == 1) {
      return Step(product.scale(), path, "The ", KindName(measure), " law ",
                  Reason(product.scale()));
    }
    for (const Tally& tally : tallies) {
      Step(tally.scale, path, "In coordinate ", tally.first,
           tally.count > 1 ? absl::StrCat(" and ", tally.count - 1, " more")
                           : "",
           ", the ", KindName(measure), " law ", Reason(tally.scale));
    }
    return Step(product.scale(), path, "The exponents of ", dimension,
                " independent coordinates add");
  }

  std::vector<std::string>* steps_;
  Work& work_;
};

}  // namespace

absl::StatusOr<LocalScale> DeriveScale(const Measure& measure, Broadcast center,
                                       std::vector<std::string>* derivation,
                                       Work& work) {
  return Deriver(derivation, work).Derive(measure, center, "");
}

std::string DescribeScale(const LocalScale& scale) {
  if (scale.undecided) return "a scale that the theorems do not give";
  if (scale.kind == LocalScale::kHole) return "no mass in small balls";
  if (scale.kind == LocalScale::kSuperPolynomial) {
    return "mass that vanishes faster than every power of r";
  }
  if (scale.IsAtom()) {
    return scale.log_constant < -700
               ? absl::StrCat("an atom of mass exp(", scale.log_constant, ")")
               : absl::StrCat("an atom of mass ", std::exp(scale.log_constant));
  }
  std::string text = "mass like";
  const auto add = [&](const char* base, double power) {
    if (power == 0) return;
    absl::StrAppend(&text, " ", base);
    if (power != 1) absl::StrAppend(&text, "^", power);
  };
  add("r", scale.exponent);
  add("(log 1/r)", scale.log_exponent);
  return text;
}

}  // namespace localmass::core
