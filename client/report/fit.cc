#include "client/report/fit.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/naming/indexed_name.h"

namespace localmass::report {
namespace {

// Empty unless the matrix is square. It is symmetric, so its order is no
// matter.
Eigen::MatrixXd Symmetric(const v1::Matrix& matrix) {
  if (matrix.values_size() != matrix.rows() * matrix.rows()) return {};
  return Eigen::MatrixXd::Map(matrix.values().data(), matrix.rows(),
                              matrix.rows());
}

std::vector<double> Deviations(const Eigen::MatrixXd& covariance) {
  std::vector<double> deviations;
  // Eigen's view of an empty matrix's diagonal reads a null pointer.
  if (covariance.size() == 0) return deviations;
  for (const double variance : covariance.diagonal())
    deviations.push_back(std::sqrt(std::max(variance, 0.0)));
  return deviations;
}

void AddLabels(const v1::Variable& variable, std::vector<std::string>& labels) {
  const core::Variable array = {
      variable.name(),
      {variable.shape().begin(), variable.shape().end()},
      {variable.labels().begin(), variable.labels().end()}};
  int64_t size = 1;
  for (const int64_t extent : array.shape) size *= extent;
  for (int64_t i = 0; i < size; ++i) labels.push_back(core::LabelAt(array, i));
}

std::vector<std::string> Names(const v1::AnalyzeModelRequest& request,
                               const v1::AnalyzeModelResponse& response) {
  if (!request.parameters().empty())
    return {request.parameters().begin(), request.parameters().end()};
  for (const v1::Factor& factor : request.model().factors()) {
    const auto& names = factor.formula().parameters();
    if (!names.empty()) return {names.begin(), names.end()};
  }
  std::vector<std::string> names;
  if (request.model().prior().has_log_density()) {
    for (const v1::Variable& variable : request.model().prior().variables())
      AddLabels(variable, names);
  }
  if (!names.empty()) return names;
  names.resize(std::max(
      {response.maximum_likelihood_size(), response.maximum_a_posteriori_size(),
       response.posterior_mean_size(), response.marginals_size()}));
  for (size_t i = 0; i < names.size(); ++i)
    names[i] = absl::StrCat("w[", i, "]");
  return names;
}

}  // namespace

Fit::Fit(const v1::AnalyzeModelRequest& request,
         v1::AnalyzeModelResponse analysis, std::vector<Row> description)
    : response(std::move(analysis)),
      description(std::move(description)),
      parameters(Names(request, response)),
      is_log_density(request.model().prior().has_log_density()) {
  if (!response.laplace_is_unconstrained())
    laplace_deviation = Deviations(Symmetric(response.laplace().covariance()));
  const Eigen::MatrixXd hessian = Symmetric(response.hessian());
  const Eigen::MatrixXd scores = Symmetric(response.score_covariance());
  if (hessian.size() == 0 || scores.size() != hessian.size()) return;
  const Eigen::LLT<Eigen::MatrixXd> cholesky(hessian);
  if (cholesky.info() != Eigen::Success) return;
  Eigen::MatrixXd inverse =
      Eigen::MatrixXd::Identity(hessian.rows(), hessian.cols());
  cholesky.solveInPlace(inverse);
  const auto rows = static_cast<double>(response.observations());
  standard_error = Deviations(inverse / rows);
  sandwich_error = Deviations(inverse * scores * inverse / rows);
}

std::vector<LossPair> LossPairs(const v1::AnalyzeModelResponse& response) {
  std::vector<LossPair> pairs;
  const auto add = [&](const char* name, int64_t rows, auto has, auto get) {
    const auto find = [&](const v1::Losses& losses) {
      return (losses.*has)() ? &(losses.*get)() : nullptr;
    };
    const LossPair pair = {name, rows, find(response.losses()),
                           find(response.asymptotic_losses())};
    if (pair.integrated || pair.expanded) pairs.push_back(pair);
  };
  using v1::Losses;
  const int64_t rows = response.observations();
  add("training", rows, &Losses::has_training, &Losses::training);
  add("cross-validation", rows, &Losses::has_cross_validation,
      &Losses::cross_validation);
  add("WAIC", rows, &Losses::has_waic, &Losses::waic);
  add("held out", response.held_out_observations(), &Losses::has_generalization,
      &Losses::generalization);
  return pairs;
}

}  // namespace localmass::report
