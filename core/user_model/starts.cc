#include "core/user_model/starts.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "core/naming/alignment.h"
#include "core/sample/sample.h"
#include "core/sampler/ensemble.h"
#include "core/sampler/robust.h"

namespace localmass::core {

namespace {

constexpr Eigen::Index kCandidateStarts = 256;

// For each of the model's parameters, its column in the draws' sample.
absl::StatusOr<std::vector<int64_t>> ColumnsOfParameters(
    const UserDensity& density, const SpareStart& start) {
  const std::vector<int64_t>& all = start.draws->columns;
  const absl::Span<const Variable> own = density.model().variables.empty()
                                             ? start.model_variables
                                             : density.model().variables;
  if (own.empty() || start.variables.empty()) {
    const auto& mapping = density.model().mapping;
    const int64_t extra = std::ssize(all) - density.parameters();
    if (start.matches_by_position && (extra == 0 || (mapping && extra > 0)))
      return std::vector(all.begin(), all.begin() + density.parameters());
    return FieldError("start", " has ", all.size(),
                      " coordinates; it must have one for each of the model's ",
                      density.parameters(), " parameters");
  }
  LOCALMASS_ASSIGN_OR_RETURN(const Alignment alignment,
                             Align(own, start.variables));
  std::vector<int64_t> columns(density.parameters(), -1);
  for (const MatchedVariable& variable : alignment.variables) {
    for (int64_t i = 0; i < variable.size; ++i) {
      if (variable[i].target < density.parameters())
        columns[variable[i].target] = all[variable[i].approximation];
    }
  }
  const auto missing = std::ranges::find(columns, -1);
  if (missing == columns.end()) return columns;
  return FieldError("start", " lacks ",
                    density.NameOf(missing - columns.begin()),
                    "; it must have draws of all the model's parameters");
}

// Rows at even steps of their summed weights.
Eigen::MatrixXd EvenlyWeightedRows(const Sample& sample,
                                   absl::Span<const int64_t> columns) {
  Eigen::MatrixXd chosen(std::ssize(columns), kCandidateStarts);
  int64_t row = 0;
  double passed = sample.Weight(0);
  for (Eigen::Index k = 0; k < kCandidateStarts; ++k) {
    const double goal = (static_cast<double>(k) + 0.5) / kCandidateStarts *
                        static_cast<double>(sample.values.rows);
    while (passed < goal && row + 1 < sample.values.rows)
      passed += sample.Weight(++row);
    for (Eigen::Index j = 0; j < chosen.rows(); ++j)
      chosen(j, k) = sample.Row(row)[columns[j]];
  }
  return chosen;
}

// A model with a mapping knows its own parameters. For any other, draws of a
// few small whole numbers are the only sign.
absl::Status CheckContinuous(const UserDensity& density,
                             const Eigen::MatrixXd& parameters, int64_t rows) {
  constexpr int64_t kFewestRowsThatTell = 50;
  constexpr double kLargestCount = 1e4;
  if (density.model().mapping || rows < kFewestRowsThatTell)
    return absl::OkStatus();
  for (Eigen::Index j = 0; j < parameters.rows(); ++j) {
    const Eigen::ArrayXd x = parameters.row(j);
    if ((x == x.round()).all() && x.abs().maxCoeff() < kLargestCount &&
        x.minCoeff() < x.maxCoeff()) {
      return absl::UnimplementedError(
          absl::StrCat("every draw of ", density.NameOf(j),
                       " is a whole number, and a model's parameters must be "
                       "continuous; sum a "
                       "discrete one out of the log density"));
    }
  }
  return absl::OkStatus();
}

// Equal candidates would show no scale, so each is moved a little.
std::optional<Eigen::MatrixXd> ChooseStarts(const Eigen::MatrixXd& candidates,
                                            GradientSource& source) {
  constexpr double kJitter = 1e-3;
  std::vector<Eigen::Index> usable;
  for (Eigen::Index k = 0; k < candidates.cols(); ++k) {
    if (candidates.col(k).allFinite()) usable.push_back(k);
  }
  if (usable.empty()) return std::nullopt;
  Eigen::MatrixXd points = candidates(Eigen::indexing::all, usable);
  Eigen::VectorXd lengths = RowSpreads(points);
  for (Eigen::Index j = 0; j < lengths.size(); ++j) {
    if (lengths[j] == 0)
      lengths[j] = points(j, 0) == 0 ? 1 : std::abs(points(j, 0));
  }
  points += kJitter * lengths.asDiagonal() *
            source.Normals(points.rows(), points.cols());
  const Eigen::VectorXd logs = source.At(points).logs;
  usable.clear();
  for (Eigen::Index k = 0; k < logs.size(); ++k) {
    if (logs[k] > kLogZero) usable.push_back(k);
  }
  if (usable.empty()) return std::nullopt;
  Eigen::MatrixXd starts(points.rows(), kEnsembleChains);
  for (size_t k = 0; k < kEnsembleChains; ++k)
    starts.col(static_cast<Eigen::Index>(k)) =
        points.col(usable[k * usable.size() / kEnsembleChains]);
  return starts;
}

absl::StatusOr<std::optional<Eigen::MatrixXd>> StartsFromDraws(
    const UserDensity& density, const Sample& sample,
    absl::Span<const int64_t> columns, GradientSource& source) {
  const Eigen::MatrixXd parameters = EvenlyWeightedRows(sample, columns);
  LOCALMASS_RETURN_IF_ERROR(
      CheckContinuous(density, parameters, sample.values.rows));
  LOCALMASS_ASSIGN_OR_RETURN(const Eigen::MatrixXd points,
                             density.Unconstrain(parameters));
  std::optional<Eigen::MatrixXd> starts = ChooseStarts(points, source);
  LOCALMASS_RETURN_IF_ERROR(source.status());
  return starts;
}

}  // namespace

absl::StatusOr<Eigen::MatrixXd> FindStarts(const UserDensity& density,
                                           const SpareStart& spare,
                                           GradientSource& source) {
  const UserModel& model = density.model();
  const SpareStart start = model.start ? SpareStart{As<DrawsNode>(*model.start),
                                                    model.start_variables,
                                                    spare.model_variables, true}
                                       : spare;
  if (start.draws != nullptr) {
    const absl::StatusOr<std::vector<int64_t>> columns =
        ColumnsOfParameters(density, start);
    if (model.start) LOCALMASS_RETURN_IF_ERROR(columns.status());
    if (columns.ok()) {
      LOCALMASS_ASSIGN_OR_RETURN(
          std::optional<Eigen::MatrixXd> starts,
          StartsFromDraws(density, *start.draws->sample, *columns, source));
      if (starts) return *std::move(starts);
    }
    if (model.start) {
      return FieldError("start",
                        " has no draw at which the model has a finite log "
                        "density and gradient; "
                        "each breaks a bound, or is rejected");
    }
  }
  for (const double spread : {1.0, 0.05, 10.0}) {
    std::optional<Eigen::MatrixXd> starts = ChooseStarts(
        spread * source.Normals(model.dimension, kCandidateStarts), source);
    LOCALMASS_RETURN_IF_ERROR(source.status());
    if (starts) return *std::move(starts);
  }
  return absl::InvalidArgumentError(
      "the model has no finite log density and gradient at any of the random "
      "points "
      "that were tried; give it draws to start from");
}

}  // namespace localmass::core
