#include "core/formula/expression.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/exec/input_checks.h"
#include "core/formula/rounded_zero.h"
#include "core/numerics/log_math.h"

namespace localmass::core {
namespace {

constexpr size_t kMostLanes = 128;
// In evaluations, for one value of one instruction.
constexpr double kCostOfArithmetic = 0.01;
constexpr double kCostOfKernel = 0.06;
constexpr double kCostOfScalar = 0.6;

// Runs a program over a grid of points and rows. The longer of the two axes
// lies along the vector lanes, and the other is taken a step at a time. What
// depends on one axis alone is not repeated along the other.
class Grid {
 public:
  Grid(const Program& program, const Matrix& data, size_t first_row,
       size_t rows, const PointBlock& points)
      : code_(program.instructions),
        data_(data),
        first_row_(first_row),
        rows_(rows),
        points_(points),
        points_on_lanes_(points.count >= std::min(rows, kMostLanes / 2)),
        width_(PaddedSize(std::min(Length(points_on_lanes_), kMostLanes))),
        registers_(code_.size() * width_),
        broadcast_(code_.size()) {
    broadcast_.back() = true;
    for (const Instruction& it : code_) {
      if (it.operation && OnLanes(it))
        broadcast_[it.a] = broadcast_[it.b] = true;
    }
  }

  void AddTo(double* sums) {
    Run([&](const double* result, size_t first, size_t count, size_t step) {
      if (points_on_lanes_) {
        for (size_t k = 0; k < count; ++k) sums[first + k] += result[k];
      } else {
        sums[step] += std::reduce(result, result + count);
      }
    });
  }

  void WriteTo(double* values) {
    Run([&](const double* result, size_t first, size_t count, size_t step) {
      if (points_on_lanes_) {
        std::copy_n(result, count, values + step * points_.count + first);
        return;
      }
      for (size_t k = 0; k < count; ++k) {
        values[(first + k) * points_.count + step] = result[k];
      }
    });
  }

 private:
  template <typename Take>
  void Run(const Take& take) {
    const double* result = Register(code_.size() - 1);
    const size_t length = Length(points_on_lanes_);
    for (size_t first = 0; first < length; first += width_) {
      const size_t count = std::min(width_, length - first);
      for (size_t step = 0; step < Length(!points_on_lanes_); ++step) {
        for (size_t i = 0; i < code_.size(); ++i) {
          if (step == 0 || OnSteps(code_[i])) Execute(i, first, count, step);
        }
        take(result, first, count, step);
      }
    }
  }

  size_t Length(bool of_points) const {
    return of_points ? points_.count : rows_;
  }
  bool OnLanes(const Instruction& it) const {
    return points_on_lanes_ ? it.on_parameters : it.on_columns;
  }
  bool OnSteps(const Instruction& it) const {
    return points_on_lanes_ ? it.on_columns : it.on_parameters;
  }
  double* Register(size_t i) { return registers_.data() + i * width_; }

  double Load(const Instruction& it, size_t index) const {
    if (it.on_parameters) return points_.At(it.a, index);
    return it.on_columns
               ? data_.values[(first_row_ + index) * data_.columns + it.a]
               : it.constant;
  }

  void Execute(size_t i, size_t first, size_t count, size_t step) {
    const Instruction& it = code_[i];
    const Operation* operation = it.operation;
    double* out = Register(i);
    if (!OnLanes(it)) {
      const double value =
          operation ? operation->value(*Register(it.a), *Register(it.b))
                    : Load(it, step);
      std::fill_n(out, broadcast_[i] ? width_ : 1, value);
    } else if (operation == nullptr && it.on_parameters && count == width_ &&
               points_.origin[it.a] == 0) {
      std::copy_n(points_.Offsets(it.a) + first, count, out);
    } else if (operation == nullptr) {
      for (size_t k = 0; k < width_; ++k) {
        out[k] = Load(it, first + std::min(k, count - 1));
      }
    } else if (operation->kernel) {
      MapArray(*operation->kernel, Register(it.a), Register(it.b),
               PaddedSize(count), out);
    } else {
      std::transform(Register(it.a), Register(it.a) + count, Register(it.b),
                     out, operation->value);
    }
  }

  const std::vector<Instruction>& code_;
  const Matrix& data_;
  size_t first_row_;
  size_t rows_;
  const PointBlock& points_;
  bool points_on_lanes_;
  size_t width_;
  std::vector<double> registers_;
  std::vector<bool> broadcast_;  // Whether anything reads past the first lane.
};

// target += factor * source
void AddMultiple(double factor, const double* source, size_t count,
                 double* target) {
  if (factor == 0) return;
  for (size_t j = 0; j < count; ++j) target[j] += factor * source[j];
}

// hessian += factor * u v'
void AddOuterProduct(double factor, const double* u, const double* v,
                     Derivatives& sum) {
  if (factor == 0) return;
  for (size_t i = 0; i < sum.dimension(); ++i) {
    AddMultiple(factor * u[i], v, sum.dimension(), &sum.Second(i, 0));
  }
}

}  // namespace

Expression::Expression(Program program, Matrix data)
    : program_(std::move(program)),
      data_(std::move(data)),
      may_round_to_zero_(MayRoundToZero(program_)) {
  for (const Instruction& it : program_.instructions) {
    double cost = kCostOfArithmetic;
    if (it.operation && it.on_parameters) {
      const std::optional<ArrayFunction>& kernel = it.operation->kernel;
      if (!kernel) cost = kCostOfScalar;
      if (kernel > ArrayFunction::kAbs) cost = kCostOfKernel;
    }
    cost_ += it.on_columns ? cost * rows() : cost;
  }
}

void Expression::AddValues(const PointBlock& points, double* sums) const {
  Grid(program_, data_, 0, data_.rows, points).AddTo(sums);
}

void Expression::RowValues(const PointBlock& points, size_t first_row,
                           size_t rows, double* values) const {
  Grid(program_, data_, first_row, rows, points).WriteTo(values);
}

std::string Expression::DescribePoint(absl::Span<const double> point) const {
  return absl::StrCat("(", absl::StrJoin(program_.parameters, ", "), ") = (",
                      absl::StrJoin(point, ", "), ")");
}

double Expression::CostOfSweep() const {
  return rows() * static_cast<double>(program_.instructions.size()) / 2;
}

void Expression::EvaluateRow(absl::Span<const double> point, int64_t row,
                             std::vector<double>& values) const {
  values.clear();
  for (const Instruction& it : program_.instructions) {
    values.push_back(it.operation
                         ? it.operation->value(values[it.a], values[it.b])
                     : it.on_parameters ? point[it.a]
                     : it.on_columns ? data_.values[row * data_.columns + it.a]
                                     : it.constant);
  }
}

Derivatives Expression::Differentiate(absl::Span<const double> point,
                                      DerivativeOrder order) const {
  Derivatives sum(point.size(), order);
  Sweep(point, sum, [] {});
  return sum;
}

void Expression::DifferentiateRows(
    absl::Span<const double> point,
    absl::FunctionRef<void(const Derivatives&)> take) const {
  Derivatives row(point.size());
  Sweep(point, row, [&] {
    take(row);
    std::ranges::fill(row.gradient, 0);
    std::ranges::fill(row.hessian, 0);
  });
}

// The Hessian is the sum, over instructions, of the result's sensitivity to
// each times that one's own curvature along its operands' gradients. The
// gradient alone is the sensitivity to the parameters, which needs none of
// them.
void Expression::Sweep(absl::Span<const double> point, Derivatives& sum,
                       absl::FunctionRef<void()> after_row) const {
  const std::vector<Instruction>& code = program_.instructions;
  const bool second_order = sum.HasHessian();
  const size_t d = second_order ? point.size() : 0;
  std::vector<double> values;
  std::vector<Partials> partials(code.size());
  std::vector<double> gradients(code.size() * d);
  std::vector<double> sensitivities(code.size());
  const auto gradient = [&](size_t i) { return gradients.data() + i * d; };
  for (int64_t row = 0; row < data_.rows; ++row) {
    EvaluateRow(point, row, values);
    for (size_t i = 0; i < code.size(); ++i) {
      const Instruction& it = code[i];
      if (!it.on_parameters) continue;
      if (it.operation == nullptr) {
        if (second_order) gradient(i)[it.a] = 1;
        continue;
      }
      Partials& p = partials[i] =
          it.operation->partials(values[it.a], values[it.b], values[i]);
      // The slope in a fixed operand need not exist.
      if (!code[it.a].on_parameters) p.a = p.aa = p.ab = 0;
      if (!code[it.b].on_parameters) p.b = p.bb = p.ab = 0;
      std::fill_n(gradient(i), d, 0);
      AddMultiple(p.a, gradient(it.a), d, gradient(i));
      AddMultiple(p.b, gradient(it.b), d, gradient(i));
    }
    AddMultiple(1, gradient(code.size() - 1), d, sum.gradient.data());
    std::ranges::fill(sensitivities, 0);
    sensitivities.back() = 1;
    for (size_t i = code.size(); i-- > 0;) {
      const Instruction& it = code[i];
      const double weight = sensitivities[i];
      if (!it.on_parameters || weight == 0) continue;
      if (it.operation == nullptr) {
        if (!second_order) sum.gradient[it.a] += weight;
        continue;
      }
      const Partials& p = partials[i];
      sensitivities[it.a] += weight * p.a;
      sensitivities[it.b] += weight * p.b;
      if (!second_order) continue;
      AddOuterProduct(weight * p.aa, gradient(it.a), gradient(it.a), sum);
      AddOuterProduct(weight * p.ab, gradient(it.a), gradient(it.b), sum);
      AddOuterProduct(weight * p.ab, gradient(it.b), gradient(it.a), sum);
      AddOuterProduct(weight * p.bb, gradient(it.b), gradient(it.b), sum);
    }
    after_row();
  }
}

Smoothness Expression::SmoothnessAt(absl::Span<const double> point) const {
  const std::vector<Instruction>& code = program_.instructions;
  Smoothness smoothness = Smoothness::kSmooth;
  std::vector<double> values;
  for (int64_t row = 0; row < data_.rows; ++row) {
    EvaluateRow(point, row, values);
    if (!std::isfinite(values.back())) return Smoothness::kBroken;
    for (size_t i = 0; i < code.size(); ++i) {
      const Instruction& it = code[i];
      if (!it.on_parameters) continue;
      if (!std::isfinite(values[i])) return Smoothness::kBroken;
      if (it.operation == nullptr || !it.operation->smoothness) continue;
      smoothness = std::min(smoothness,
                            it.operation->smoothness(values[it.a], values[it.b],
                                                     code[it.a].on_parameters,
                                                     code[it.b].on_parameters));
    }
  }
  return smoothness;
}

std::optional<std::string> Expression::FindRoundedZero(
    absl::Span<const double> point) const {
  std::optional<std::string> place;
  std::vector<double> values;
  for (int64_t row = 0; row < data_.rows; ++row) {
    EvaluateRow(point, row, values);
    if (values.back() != kLogZero) continue;
    const std::optional<size_t> cause = core::FindRoundedZero(program_, values);
    // One true zero makes the product 0, whatever the other rows are.
    if (!cause) return std::nullopt;
    if (place) continue;
    place = program_.Place(program_.instructions[*cause].position);
    if (data_.columns > 0) absl::StrAppend(&*place, " in row ", row);
  }
  return place;
}

std::optional<Expression::Undefined> Expression::FindUndefined(
    absl::Span<const double> point) const {
  std::vector<double> values;
  for (int64_t row = 0; row < data_.rows; ++row) {
    EvaluateRow(point, row, values);
    const auto nan =
        std::ranges::find_if(values, [](double x) { return std::isnan(x); });
    if (nan == values.end()) continue;
    const Instruction& it = program_.instructions[nan - values.begin()];
    Undefined found{.place = program_.Place(it.position)};
    if (data_.columns > 0) absl::StrAppend(&found.place, " in row ", row);
    if (it.operation == nullptr) return found;
    const double a = values[it.a];
    const double b = values[it.b];
    found.by_overflow = std::isinf(a) || std::isinf(b) || (a == 0 && b == 0);
    const std::string name = it.operation->name;
    if (name == "as_count") {
      absl::StrAppend(&found.place, ", where ", ExactText(a),
                      " is not a possible count");
    } else if (name == "as_nonnegative") {
      absl::StrAppend(&found.place, ", where ", a, " must not be negative");
    } else {
      absl::StrAppend(
          &found.place, ", where ", name, " is given ", a,
          it.operation->operands == 2 ? absl::StrCat(" and ", b) : "");
    }
    return found;
  }
  return std::nullopt;
}

}  // namespace localmass::core
