#include "core/algebra/linear_program.h"

#include <isl/aff.h>
#include <isl/ctx.h>
#include <isl/local_space.h>
#include <isl/lp.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

namespace localmass::core::algebra {
namespace {

template <auto Free>
struct IslDeleter {
  void operator()(auto* object) const { Free(object); }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, IslDeleter<Free>>;

// The sets of isl hold whole numbers, and it rounds 2 x >= 1 to x >= 1. That
// cannot harm a cone, so constants here multiply a coordinate of their own, the
// first. Each solver has its own context, since threads may not share one.
class IslCone {
 public:
  IslCone(const Polyhedron& polyhedron, const Polynomial& objective,
          Allowance& allowance)
      : allowance_(allowance) {
    Variables variables = VariablesOf(polyhedron.zero);
    variables.merge(VariablesOf(polyhedron.nonnegative));
    variables.merge(VariablesOf(objective));
    for (const int x : variables) columns_[x] = width_++;
    height_ = width_ + static_cast<int>(polyhedron.zero.size() +
                                        polyhedron.nonnegative.size());
    if (!allowance.Spend(1000 + 10.0 * width_ * height_ +
                         0.5 * width_ * height_ *
                             static_cast<double>(polyhedron.zero.size()))) {
      return;
    }
    context_.reset(isl_ctx_alloc());
    isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);
    Polynomials nonnegative = polyhedron.nonnegative;
    nonnegative.push_back(Term(1));
    for (const int x : variables) nonnegative.push_back(Term(1, Variable(x)));
    cone_.reset(isl_basic_set_from_constraint_matrices(
        isl_space_set_alloc(context_.get(), 0, width_),
        MatrixOf(polyhedron.zero), MatrixOf(nonnegative), isl_dim_set,
        isl_dim_cst, isl_dim_param, isl_dim_div));
  }

  std::optional<Rational> Least(const Polynomial& objective) {
    if (!allowance_.ok()) return std::nullopt;
    // The slice is marked as rational, and passes that on to the intersection.
    std::string slice = "{ rat: [1";
    for (int i = 1; i < width_; ++i) absl::StrAppend(&slice, ", x", i);
    const Owned<isl_basic_set, isl_basic_set_free> set(isl_basic_set_intersect(
        isl_basic_set_read_from_str(context_.get(), (slice + "] }").c_str()),
        isl_basic_set_copy(cone_.get())));
    Owned<isl_aff, isl_aff_free> form(isl_aff_zero_on_domain(
        isl_local_space_from_space(isl_basic_set_get_space(set.get()))));
    for (const auto& [monomial, coefficient] : objective) {
      form.reset(isl_aff_set_coefficient_val(form.release(), isl_dim_in,
                                             ColumnOf(monomial),
                                             ValueOf(numerator(coefficient))));
    }
    Owned<isl_val, isl_val_free> least;
    Solve(
        [&] { least.reset(isl_basic_set_min_lp_val(set.get(), form.get())); });
    if (!allowance_.ok() || isl_val_is_nan(least.get()) == isl_bool_true) {
      return std::nullopt;
    }
    const Owned<char, std::free> text(isl_val_to_str(least.get()));
    if (text == nullptr || isl_basic_set_is_rational(set.get()) != 1 ||
        isl_val_is_rat(least.get()) != isl_bool_true) {
      allowance_.Exceed("the linear programme solver");
      return std::nullopt;
    }
    return Rational(text.get());
  }

  int Dimension() {
    int rank = 0;
    Solve([&] {
      const Owned<isl_basic_set, isl_basic_set_free> hull(
          isl_basic_set_affine_hull(isl_basic_set_copy(cone_.get())));
      const Owned<isl_mat, isl_mat_free> equations(
          isl_basic_set_equalities_matrix(hull.get(), isl_dim_set, isl_dim_cst,
                                          isl_dim_param, isl_dim_div));
      rank = isl_mat_rank(equations.get());
    });
    return width_ - rank;
  }

 private:
  int ColumnOf(const Monomial& monomial) const {
    return monomial.empty() ? 0 : columns_.at(monomial[0].first);
  }

  isl_val* ValueOf(const Integer& x) {
    if (abs(x) < 1 << 30) {
      return isl_val_int_from_si(context_.get(), x.convert_to<int>());
    }
    longest_ = std::max(longest_, static_cast<int>(msb(abs(x))));
    return isl_val_read_from_str(context_.get(), x.str().c_str());
  }

  isl_mat* MatrixOf(const Polynomials& rows) {
    isl_mat* matrix = isl_mat_alloc(context_.get(), rows.size(), width_ + 1);
    for (int i = 0; i < std::ssize(rows); ++i) {
      for (int j = 0; j <= width_; ++j) {
        matrix = isl_mat_set_element_si(matrix, i, j, 0);
      }
      Integer scale = 1;
      for (const auto& term : rows[i]) {
        scale = lcm(scale, denominator(term.second));
      }
      for (const auto& [monomial, coefficient] : rows[i]) {
        matrix = isl_mat_set_element_val(
            matrix, i, ColumnOf(monomial),
            ValueOf(numerator(coefficient) * scale / denominator(coefficient)));
      }
    }
    return matrix;
  }

  // isl counts its pivots and allocations against a quota, but does not tell
  // the count. So a quota is paid for in advance, and doubled until it serves.
  void Solve(auto solve) {
    const double cost_each = 0.5 * width_ * height_ * (1 + longest_ / 64.0);
    for (int64_t quota = 32 + width_;
         allowance_.Spend(cost_each * static_cast<double>(quota)); quota *= 2) {
      isl_ctx_reset_operations(context_.get());
      isl_ctx_set_max_operations(context_.get(), quota);
      isl_ctx_reset_error(context_.get());
      solve();
      isl_ctx_set_max_operations(context_.get(), 0);
      if (isl_ctx_last_error(context_.get()) == isl_error_none) return;
    }
  }

  Allowance& allowance_;
  std::map<int, int> columns_;
  int width_ = 1;
  int height_ = 0;
  int longest_ = 0;  // The bits of the longest entry.
  Owned<isl_ctx, isl_ctx_free> context_;
  Owned<isl_basic_set, isl_basic_set_free> cone_;
};

}  // namespace

std::optional<Rational> LeastValue(const Polyhedron& polyhedron,
                                   const Polynomial& objective,
                                   Allowance& allowance) {
  return IslCone(polyhedron, objective, allowance).Least(objective);
}

int DimensionOf(const Polyhedron& polyhedron, Allowance& allowance) {
  return IslCone(polyhedron, {}, allowance).Dimension() - 1;
}

}  // namespace localmass::core::algebra
