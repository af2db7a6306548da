// The formula language where its values are very large, very small or zero.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/formula/expression.h"
#include "core/testing/chance.h"
#include "core/testing/expect.h"
#include "gtest/gtest.h"

namespace localmass::core {
namespace {

Expression Parsed(const std::string& text, size_t parameters = 2) {
  std::vector<std::string> names = {"a", "b", "c", "d"};
  names.resize(parameters);
  return {Compile("f", text, names, {}).value(), {.rows = 1}};
}

double ValueAt(const std::string& text, const Values& point) {
  const Values zeros(point.size());
  double sum = 0;
  Parsed(text, point.size()).AddValues({point, zeros.data(), 1}, &sum);
  return sum;
}

// A value may be off by what 1e-13 of each argument would change. A logarithm
// may also be off by an amount that would not show in a likelihood, and so may
// its derivatives in the logarithms of the arguments.
TEST(Formula, MatchesMpmathOverItsWholeRange) {
  std::ifstream file("core/testing/references/formula_functions.jsonl");
  int cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    const auto json = nlohmann::json::parse(line);
    const std::string text = json["formula"];
    const Values x = json["point"];
    const Values expected = json["logs"];
    const size_t d = x.size();
    const auto slope = [&](size_t i) { return expected[1 + i] * x[i]; };
    const auto bend = [&](size_t i, size_t j) {
      return expected[1 + d + i * d + j] * x[i] * x[j];
    };
    const bool is_logarithm = text.find("log") != std::string::npos ||
                              text.find("_lp") != std::string::npos ||
                              absl::StartsWith(text, "l");
    double size = std::abs(expected[0]) + (is_logarithm ? 10 : 1e-290);
    for (size_t i = 0; i < d; ++i) size += std::abs(slope(i));
    EXPECT_NEAR(ValueAt(text, x), expected[0], 1e-13 * size) << line;

    const Derivatives found = Parsed(text, d).Differentiate(x);
    // A function that has levelled off must still have its own small slope.
    const double floor = is_logarithm || d > 1 ? 1e-12 * size : 1e-290;
    for (size_t i = 0; i < d; ++i) {
      double row = std::abs(slope(i));
      for (size_t j = 0; j < d; ++j) row += std::abs(bend(i, j));
      EXPECT_NEAR(found.gradient[i] * x[i], slope(i), 1e-12 * row + floor)
          << line;
      for (size_t j = 0; j < d; ++j) {
        EXPECT_NEAR(found.Second(i, j) * x[i] * x[j], bend(i, j),
                    1e-9 * row + 1000 * floor)
            << line;
      }
    }
  }
  EXPECT_GT(cases, 1000);
}

TEST(Formula, ADensityIsZeroOutsideItsSupport) {
  for (const char* text : {"lognormal_lpdf(a, 0, b)", "exponential_lpdf(a, b)",
                           "gamma_lpdf(a, b, 1)", "inv_gamma_lpdf(a, b, 1)",
                           "weibull_lpdf(a, b, 1)", "beta_lpdf(a, b, 1)",
                           "beta_lpdf(1 - a, b, 1)", "uniform_lpdf(a, 0, b)"}) {
    for (const double shape : {0.5, 1.0, 2.0}) {
      EXPECT_EQ(ValueAt(text, {-0.1, shape}), -kInf) << text;
    }
    EXPECT_TRUE(std::isnan(ValueAt(text, {-0.1, -1}))) << text;
  }
  EXPECT_EQ(ValueAt("lognormal_lpdf(a, 0, b)", {0, 1}), -kInf);
  EXPECT_EQ(ValueAt("inv_gamma_lpdf(a, b, 1)", {0, 1}), -kInf);
  EXPECT_EQ(ValueAt("exponential_lpdf(a, b)", {0, 1}), 0);
  EXPECT_EQ(ValueAt("bernoulli_lpmf(1, a) + bernoulli_lpmf(0, b)", {1, 0}), 0);
}

std::string RandomFormula(Chance& chance, int depth) {
  const auto pick = [&](const std::vector<std::string>& texts) {
    return texts[static_cast<size_t>(
        chance.Between(0, static_cast<double>(texts.size())))];
  };
  if (depth == 0) return pick({"a", "b", "1", "0.5", "-2"});
  const std::string inner = RandomFormula(chance, depth - 1);
  if (chance.Between(0, 1) < 0.5) {
    return pick({"exp", "Phi", "inv_logit", "erf", "erfc", "-", "1 - ", "sqrt",
                 "square"}) +
           "(" + inner + ")";
  }
  return "((" + inner + ")" + pick({"+", "-", "*", "/"}) + "(" +
         RandomFormula(chance, depth - 1) + "))";
}

TEST(Formula, ARewrittenLogarithmIsTheSameFunction) {
  Chance chance;
  int compared = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const std::string text = RandomFormula(chance, 1 + trial % 4);
    const Values point = {chance.Between(-2, 2), chance.Between(-2, 2)};
    const double plain = ValueAt(text, point);
    // Elsewhere the plain form is the less accurate.
    if (!(std::abs(plain) > 1e-4 && std::abs(plain) < 1e4) ||
        std::abs(std::abs(plain) - 1) < 1e-4) {
      continue;
    }
    for (const auto& [call, expected] :
         {std::pair("log(", std::log(plain)),
          {"log1p(", std::log1p(plain)},
          {"log1m(", std::log1p(-plain)},
          {"lmultiply(3, ", 3 * std::log(plain)}}) {
      const double found = ValueAt(call + text + ")", point);
      ++compared;
      EXPECT_TRUE(std::isnan(expected) ? std::isnan(found)
                                       : std::abs(found - expected) < 1e-7)
          << call << text << ") is " << found << ", not " << expected;
    }
  }
  EXPECT_GT(compared, 3000);
}

TEST(Formula, TellsAZeroByRoundingFromATrueOne) {
  const std::string guessing = "bernoulli_lpmf(0, b + (1 - b) * Phi(a))";
  EXPECT_EQ(ValueAt(guessing, {10, 0.25}), -kInf);
  EXPECT_TRUE(Parsed(guessing).may_round_to_zero());
  EXPECT_TRUE(Parsed(guessing).FindRoundedZero({10, 0.25}));
  EXPECT_TRUE(Parsed("log(1 - tanh(a))").FindRoundedZero({30, 0}));
  EXPECT_FALSE(
      Parsed(guessing + " + log(step(-a))").FindRoundedZero({10, 0.25}));
  EXPECT_FALSE(Parsed("log(step(b) * tanh(a))").FindRoundedZero({1, -1}));
  EXPECT_FALSE(Parsed("log(fmax(0, tanh(a)))").FindRoundedZero({-1, 0}));
  EXPECT_FALSE(Parsed("gamma_lpdf(a, 2, exp(b))").FindRoundedZero({-1, 0}));
  EXPECT_FALSE(Parsed("normal_lpdf(1, a, exp(b))").may_round_to_zero());
}

}  // namespace
}  // namespace localmass::core
