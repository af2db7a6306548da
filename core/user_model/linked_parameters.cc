#include "core/user_model/linked_parameters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/exec/status_macros.h"
#include "core/user_model/roundest.h"

namespace localmass::core {

namespace {

// Each coordinate is set to these in turn.
constexpr std::array kProbedPlaces = {-2.0, 2.0, 0.5};
constexpr double kRoundingsInMap = 64;

// One parameter's values x at the values u of its coordinate. The first two are
// at the first two probed places.
struct MapSample {
  Eigen::ArrayXd u;
  Eigen::ArrayXd x;
};

std::optional<LinkedParameter> FitLink(const MapSample& sample,
                                       double precision) {
  const Eigen::ArrayXd& u = sample.u;
  const Eigen::ArrayXd& x = sample.x;
  enum Form { kAffine, kExponential, kLogistic };
  for (const Form form : {kAffine, kExponential, kLogistic}) {
    Eigen::ArrayXd basis = u;
    if (form == kExponential) basis = u.exp();
    if (form == kLogistic) basis = 1 / (1 + (-u).exp());
    const double b = (x[1] - x[0]) / (basis[1] - basis[0]);
    const double a = x[0] - b * basis[0];
    const double doubt =
        kRoundingsInMap * precision * (std::abs(a) + std::abs(b));
    if (!(std::abs(b) > 100 * doubt) ||
        !((a + b * basis - x).abs() <= doubt * (1 + basis.abs())).all()) {
      continue;
    }
    const double start = RoundestWithin(a, doubt / 8);
    const double sign = b > 0 ? 1 : -1;
    if (form == kAffine)
      return LinkedParameter{.factor = b, .link = {.shift = start}};
    if (form == kLogistic) {
      const double end = RoundestWithin(a + b, doubt / 8);
      return LinkedParameter{
          .factor = sign, .link = {std::min(start, end), std::max(start, end)}};
    }
    Link link{.shift = sign * std::log(std::abs(b))};
    (b > 0 ? link.lower : link.upper) = start;
    return LinkedParameter{.factor = sign, .link = link};
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::vector<std::optional<LinkedParameter>>>
FindLinkedParameters(const UserDensity& density, const Eigen::MatrixXd& points,
                     Work& work) {
  std::vector<std::optional<LinkedParameter>> linked(density.parameters());
  const Eigen::Index d = points.rows();
  if (!density.links().empty()) {
    for (Eigen::Index i = 0; i < d; ++i) linked[i] = {i, 1, density.links()[i]};
    return linked;
  }
  const auto probes = std::ssize(kProbedPlaces);
  Eigen::MatrixXd all(d, probes * d + points.cols());
  all << points.col(0).replicate(1, probes * d), points;
  for (Eigen::Index k = 0; k < probes; ++k)
    all.middleCols(k * d, d).diagonal().setConstant(kProbedPlaces[k]);
  std::vector<int64_t> parameters(linked.size());
  std::iota(parameters.begin(), parameters.end(), 0);
  LOCALMASS_ASSIGN_OR_RETURN(const Eigen::MatrixXd images,
                             density.Constrain(all, parameters, work));

  std::vector<Eigen::Index> columns(probes + points.cols());
  std::iota(columns.begin() + probes, columns.end(), probes * d);
  for (const int64_t j : parameters) {
    const Eigen::ArrayXd changes =
        (images.row(j).segment(d, d) - images.row(j).head(d)).cwiseAbs();
    if ((changes > 0).count() != 1) continue;
    Eigen::Index i = 0;
    (changes > 0).maxCoeff(&i);
    for (Eigen::Index k = 0; k < probes; ++k) columns[k] = k * d + i;
    linked[j] = FitLink({all.row(i)(columns), images.row(j)(columns)},
                        density.Precision());
    if (linked[j]) linked[j]->coordinate = i;
  }
  return linked;
}

}  // namespace localmass::core
