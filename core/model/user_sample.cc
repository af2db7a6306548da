#include "core/model/user_sample.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"

namespace localmass::core {
namespace {

constexpr double kMostImageValues = 3e6;
constexpr double kFewestImages = 500;

std::nullopt_t WithoutSummaries(absl::string_view reason, Work& work) {
  work.Warn("AVERAGES_UNDETERMINED",
            absl::StrCat("The posterior means and credible intervals are left "
                         "out, because ",
                         reason, "."));
  return std::nullopt;
}

// Every `stride`th point that has weight.
SamplerRun Thinned(const SamplerRun& run, Eigen::Index stride) {
  SamplerRun kept{Eigen::MatrixXd(run.points.rows(), run.points.cols())};
  for (Eigen::Index i = 0; i < run.points.cols(); i += stride) {
    if (!(run.weights[i] > 0)) continue;
    kept.points.col(std::ssize(kept.weights)) = run.points.col(i);
    kept.weights.push_back(run.weights[i]);
  }
  kept.points.conservativeResize(Eigen::NoChange, std::ssize(kept.weights));
  return kept;
}

}  // namespace

std::vector<SamplerRun> RunsOfChains(const ChainDraws& draws) {
  const Eigen::Index length = draws.points.cols() / draws.chains;
  const double weight = 1 / static_cast<double>(draws.points.cols());
  std::vector<SamplerRun> runs;
  runs.reserve(draws.chains);
  for (Eigen::Index k = 0; k < draws.chains; ++k) {
    runs.push_back(
        {draws.points.middleCols(k * length, length), Values(length, weight)});
  }
  return runs;
}

absl::StatusOr<std::optional<WeightedSample>> ConstrainedSample(
    const UserDensity& density, absl::Span<const int64_t> columns,
    const std::vector<SamplerRun>& runs, Work& work) {
  const double room = kMostImageValues / static_cast<double>(columns.size());
  if (room < kFewestImages) {
    return WithoutSummaries(
        absl::StrCat("the model has over ", kMostImageValues / kFewestImages,
                     " parameters and transformed parameters"),
        work);
  }
  double count = 0;
  for (const SamplerRun& run : runs)
    count += static_cast<double>(run.weights.size());
  const auto stride = static_cast<Eigen::Index>(std::ceil(count / room));

  WeightedSample sample{.origin = Values(columns.size())};
  double total = 0;
  double squares = 0;
  for (size_t k = 0; k < runs.size(); ++k) {
    SamplerRun run = Thinned(runs[k], stride);
    if (run.weights.empty()) continue;
    LOCALMASS_ASSIGN_OR_RETURN(const Eigen::MatrixXd images,
                               density.Constrain(run.points, columns, work));
    if (!images.allFinite()) {
      return WithoutSummaries(
          "some draws have a parameter or a transformed parameter that is not "
          "finite",
          work);
    }
    WeightedSample::Replicate& replicate = sample.replicates[k % kReplicates];
    for (const double weight : run.weights) {
      replicate.weight += weight;
      total += weight;
      squares += weight * weight;
    }
    sample.points += static_cast<double>(images.cols());
    sample.heaviest.assign(images.data(), images.data() + images.rows());
    Values coordinates(images.size());
    Eigen::MatrixXd::Map(coordinates.data(), images.cols(), images.rows()) =
        images.transpose();
    replicate.chunks.push_back({.coordinates = std::move(coordinates),
                                .weights = std::move(run.weights)});
  }
  if (total == 0) return WithoutSummaries("no draw has any weight", work);
  sample.effective_total = total * total / squares;
  sample.effective_points.assign(columns.size(), sample.effective_total);
  return sample;
}

}  // namespace localmass::core
