#include "core/prepare/gaussian_form.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/measure/node.h"
#include "core/measure/structure.h"
#include "core/prepare/gaussian_spectrum.h"

namespace localmass::core {
namespace {

// A basis that the caller did not supply whole must not be a surprise in
// memory.
constexpr double kMostBasisEntries = 4096.0 * 4096.0;

class FormBuilder {
 public:
  FormBuilder(GaussianForm& form, bool with_basis)
      : form_(form), with_basis_(with_basis) {}

  void Add(const Measure& measure) {
    const int64_t dimension = measure.dimension();
    Visit(
        measure,
        [&](const FamilyNode& node) {
          AddAligned(node.parameters[0], node.parameters[1], dimension);
        },
        [&](const AtomNode& node) { AddAligned(node.location, {}, dimension); },
        [&](const GaussianNode& node) {
          if (node.independent_scales.empty()) return AddDense(node, dimension);
          AddAligned(node.mean, node.independent_scales, dimension);
        },
        [&](const ProductNode& node) {
          for (const Measure& factor : node.factors) Add(factor);
        },
        [](const WithoutSpectrum auto&) {});
  }

 private:
  void AddAligned(const Values& means, const Values& scales,
                  int64_t dimension) {
    for (int64_t i = 0; i < dimension; ++i, ++row_) {
      const double scale = Broadcast(scales)[i];
      form_.mean[row_] = Broadcast(means)[i];
      if (with_basis_ && scale == 0) continue;
      if (with_basis_) form_.basis(row_, column_) = 1;
      form_.scales[column_++] = scale;
    }
  }

  void AddDense(const GaussianNode& node, int64_t dimension) {
    for (int64_t i = 0; i < dimension; ++i)
      form_.mean[row_ + i] = Broadcast(node.mean)[i];
    form_.basis.block(row_, column_, dimension, node.rank()) =
        Eigen::Map<const Eigen::MatrixXd>(node.basis.data(), dimension,
                                          node.rank());
    std::ranges::copy(node.scales, &form_.scales[column_]);
    form_.relative_error = std::max(form_.relative_error, node.relative_error);
    row_ += dimension;
    column_ += node.rank();
  }

  GaussianForm& form_;
  bool with_basis_;
  int64_t row_ = 0;
  int64_t column_ = 0;
};

}  // namespace

int64_t RankOf(const Measure& gaussian) {
  if (const auto* node = As<GaussianNode>(gaussian)) return node->rank();
  if (const auto* node = As<ProductNode>(gaussian)) {
    int64_t rank = 0;
    for (const Measure& factor : node->factors) rank += RankOf(factor);
    return rank;
  }
  if (const auto* node = As<FamilyNode>(gaussian);
      node && node->family == &kNormalOrAtomFamily) {
    const Values& scales = node->parameters[1];
    const int64_t atoms = std::ranges::count(scales, 0.0);
    return gaussian.dimension() -
           (scales.size() == 1 ? atoms * gaussian.dimension() : atoms);
  }
  return As<AtomNode>(gaussian) ? 0 : gaussian.dimension();
}

bool IsAligned(const Measure& gaussian) {
  const auto* product = As<ProductNode>(gaussian);
  return product ? std::ranges::all_of(product->factors, IsAligned)
                 : IsCoordinatewise(gaussian);
}

absl::StatusOr<GaussianForm> FormOf(const Measure& gaussian, bool with_basis) {
  const int64_t dimension = gaussian.dimension();
  const int64_t axes = with_basis ? RankOf(gaussian) : dimension;
  GaussianForm form;
  if (with_basis) {
    if (As<ProductNode>(gaussian) &&
        static_cast<double>(dimension) * static_cast<double>(axes) >
            kMostBasisEntries) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a product of Gaussians of rank ", axes, " in ", dimension,
          " dimensions needs a matrix past the limit of 4096 x 4096 entries to "
          "be compared, as some coordinates are correlated"));
    }
    form.basis.setZero(dimension, axes);
  }
  form.mean.resize(dimension);
  form.scales.resize(axes);
  FormBuilder(form, with_basis).Add(gaussian);
  return form;
}

}  // namespace localmass::core
