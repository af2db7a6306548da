#include "core/formula/stable_logs.h"

#include <numbers>
#include <utility>

namespace localmass::core {
namespace {

// Bounds the recursion into a very long sum or product.
constexpr int kDeepestSplit = 64;

}  // namespace

int StableLogs::Apply(const Operation& operation, int a, int b,
                      size_t position) {
  position_ = position;
  const absl::string_view name = operation.name;
  std::optional<int> stable;
  if (name == "log") stable = LogOf(a);
  if (name == "log1p") stable = LogOfOnePlus(a);
  if (name == "if_positive" || name == "if_nonnegative") {
    // The guard would hide the form of an argument that always passes it.
    const Split split = SplitOf(a);
    if (split.exponent && !split.factor) stable = a;
  }
  if (name == "lmultiply") {
    if (const std::optional<int> log = LogOf(b)) {
      stable = Make("times_log", a, *log);
    } else if (Is(b, "-") && builder_.Equals(builder_[b].a, 1)) {
      stable = Make("lmultiply1m", a, builder_[b].b);
    }
  }
  return stable ? *stable : builder_.Apply(operation, a, b, position);
}

std::optional<int> StableLogs::LogOf(int x) {
  const Instruction it = builder_[x];
  if (Is(x, "-") && builder_.Equals(it.a, 1)) {
    return LogOfOnePlus(Negative(it.b));
  }
  const auto [factor, exponent] = SplitOf(x);
  if (!exponent || !factor) return exponent;
  return Make("+", Make("log", *factor), *exponent);
}

std::optional<int> StableLogs::LogOfOnePlus(int x) {
  const std::optional<int> subtracted = Negated(x);
  if (subtracted) {
    const std::optional<int> rest = OneMinus(*subtracted);
    if (rest) {
      // The complement of a complement is plain, and so is its logarithm.
      const std::optional<int> log =
          Is(*rest, "-") ? std::nullopt : LogOf(*rest);
      return log ? *log : Make("log", *rest);
    }
  }
  const auto [factor, exponent] =
      WithConstantInExponent(SplitOf(subtracted.value_or(x)));
  if (factor || !exponent || builder_.IsConstant(*exponent))
    return std::nullopt;
  return Make(subtracted ? "log1m_exp" : "log1p_exp", *exponent);
}

// 1 - x without a subtraction, where x has a form that allows it.
std::optional<int> StableLogs::OneMinus(int x) {
  const Instruction it = builder_[x];
  if (Is(x, "-") && builder_.Equals(it.a, 1)) return it.b;
  if (Is(x, "Phi")) return Make("Phi", Negative(it.a));
  if (Is(x, "erf")) return Make("erfc", it.a);
  if (Is(x, "exp")) {
    // inv_logit(y) is exp(-log1p_exp(-y)).
    const std::optional<int> softplus = Negated(it.a);
    if (!softplus || !Is(*softplus, "log1p_exp")) return std::nullopt;
    return Make("exp",
                Negative(Make("log1p_exp", Negative(builder_[*softplus].a))));
  }
  if (Is(x, "/") && Is(it.b, "+")) {
    const Instruction sum = builder_[it.b];
    if (sum.a == it.a) return Make("/", sum.b, it.b);
    if (sum.b == it.a) return Make("/", sum.a, it.b);
  }
  // Such as (1 + erf(y)) / 2.
  const auto [factor, exponent] = SplitOf(x);
  if (!factor && exponent && Is(*exponent, "std_normal_lcdf")) {
    return Make("Phi", Negative(builder_[*exponent].a));
  }
  return std::nullopt;
}

StableLogs::Split StableLogs::SplitOf(int x) {
  if (const auto known = splits_.find(x); known != splits_.end()) {
    return known->second;
  }
  Split split = {x};
  if (builder_[x].operation != nullptr && depth_ < kDeepestSplit) {
    ++depth_;
    split = SplitOfOperation(x);
    --depth_;
  }
  if (!split.exponent) split = {x};
  if (split.factor && builder_.Equals(*split.factor, 1)) split.factor.reset();
  return splits_[x] = split;
}

StableLogs::Split StableLogs::SplitOfOperation(int x) {
  const Instruction it = builder_[x];
  const absl::string_view name = it.operation->name;
  if (name == "exp") return {.exponent = it.a};
  if (name == "Phi") return {.exponent = Make("std_normal_lcdf", it.a)};
  if (name == "erfc") {
    return {Number(2), Make("std_normal_lcdf",
                            Make("*", it.a, Number(-std::numbers::sqrt2)))};
  }
  if (name == "cosh") {
    return {Number(0.5), Make("log_sum_exp", it.a, Negative(it.a))};
  }
  if (name == "*" || name == "/") return SplitOfProduct(name, it.a, it.b);
  if (name == "+" || name == "-") {
    return SplitOfSum(name, it.a, it.b).value_or(Split{x});
  }
  if (name != "sqrt" && name != "pow") return {x};
  const auto [factor, exponent] = SplitOf(it.a);
  if (!exponent) return {x};
  const int power = name == "sqrt" ? Number(0.5) : it.b;
  Split split = {.exponent = Make("times_log", power, *exponent)};
  if (factor)
    split.factor = Make(name, *factor, name == "sqrt" ? *factor : it.b);
  return split;
}

StableLogs::Split StableLogs::SplitOfProduct(absl::string_view operation, int a,
                                             int b) {
  const Split first = SplitOf(a);
  const Split second = SplitOf(b);
  if (!first.exponent && !second.exponent) return {};
  const bool divides = operation == "/";
  Split split = first;
  if (second.factor) {
    split.factor =
        first.factor || divides
            ? Make(operation, first.factor.value_or(Number(1)), *second.factor)
            : *second.factor;
  }
  if (second.exponent) {
    const int term = divides ? Negative(*second.exponent) : *second.exponent;
    split.exponent = first.exponent ? Make("+", *first.exponent, term) : term;
  }
  return split;
}

std::optional<StableLogs::Split> StableLogs::SplitOfSum(
    absl::string_view operation, int a, int b) {
  const bool subtracts = operation == "-";
  if (builder_.Equals(a, 1) && subtracts) {
    if (const std::optional<int> rest = OneMinus(b)) return SplitOf(*rest);
  }
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (!subtracts && builder_.Equals(one, 1) && Is(other, "erf")) {
      return SplitOf(Make("erfc", Negative(builder_[other].a)));
    }
  }
  if (!SplitOf(a).exponent && !SplitOf(b).exponent) return std::nullopt;
  const Split first = WithConstantInExponent(SplitOf(a));
  const Split second = WithConstantInExponent(SplitOf(b));
  if (!first.exponent || !second.exponent) return std::nullopt;
  const int u = *first.exponent;
  const int v = *second.exponent;
  // The first two forms have vector kernels.
  const int total = builder_.Equals(u, 0)   ? Make("log1p_exp", v)
                    : builder_.Equals(v, 0) ? Make("log1p_exp", u)
                                            : Make("log_sum_exp", u, v);
  if (!first.factor && !second.factor) {
    if (!subtracts) return Split{.exponent = total};
    // (e^u - e^v) / (e^u + e^v)
    return Split{Make("tanh", Make("*", Make("-", u, v), Number(0.5))), total};
  }
  const auto share = [&](const Split& term, int exponent) {
    const int weight = Make("exp", Make("-", exponent, total));
    return term.factor ? Make("*", *term.factor, weight) : weight;
  };
  const int first_share = share(first, u);
  return Split{Make(operation, first_share, share(second, v)), total};
}

StableLogs::Split StableLogs::WithConstantInExponent(const Split& split) {
  if (!split.factor) return {.exponent = split.exponent.value_or(Number(0))};
  if (!builder_.IsConstant(*split.factor) ||
      !(builder_[*split.factor].constant > 0)) {
    return split;
  }
  const int log = Make("log", *split.factor);
  return {.exponent = split.exponent ? Make("+", *split.exponent, log) : log};
}

bool StableLogs::Is(int x, absl::string_view operation) const {
  return builder_[x].operation != nullptr &&
         builder_[x].operation->name == operation;
}

std::optional<int> StableLogs::Negated(int x) const {
  if (!Is(x, "*") || !builder_.Equals(builder_[x].b, -1)) return std::nullopt;
  return builder_[x].a;
}

int StableLogs::Make(absl::string_view operation, int a, int b) {
  return builder_.Apply(*FindOperation(operation), a, b, position_);
}

int StableLogs::Negative(int x) {
  const std::optional<int> positive = Negated(x);
  return positive ? *positive : Make("*", x, Number(-1));
}

}  // namespace localmass::core
