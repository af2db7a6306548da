#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/naming/alignment.h"
#include "core/naming/indexed_name.h"

namespace localmass::core {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Variables = std::vector<Variable>;
using Words = std::vector<std::string>;

std::string Parts(const std::string& text) {
  const std::optional<IndexedName> name = ParseIndexedName(text);
  return name ? absl::StrCat(name->array, "|", absl::StrJoin(name->keys, "|"))
              : "none";
}

TEST(IndexedName, IsReadInEachProgramsSpelling) {
  for (const char* text :
       {"B.1.2", "B[1,2]", "B[1, 2]", "B.1.2.", "B.1..2.", "B['1', \"2\"]"}) {
    EXPECT_EQ(Parts(text), "B|1|2") << text;
  }
  EXPECT_EQ(Parts("r_site[308,Intercept]"), "r_site|308|Intercept");
  EXPECT_EQ(Parts("b[C(x)[T.1]]"), "b|C(x)[T.1]");
  EXPECT_EQ(Parts("x[1][2]"), "x[1]|2");
  EXPECT_EQ(Parts("t[St. Paul's]"), "t|St. Paul's");
  for (const char* text : {"", "mu", "Sepal.Width", "z.1.real", "a[]", "a[1,]",
                           "a]", "a['1]", "a."}) {
    EXPECT_EQ(Parts(text), "none") << text;
  }
}

TEST(IndexedName, AnyKeysParseBackAndStayOneNameInAList) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random(1);
  const std::string letters = "a1 ,[]'\".";
  for (int trial = 0; trial < 3000; ++trial) {
    Words keys(1 + random() % 3);
    for (std::string& key : keys) {
      for (auto count = random() % 5; count > 0; --count) {
        key += letters[random() % letters.size()];
      }
    }
    const std::string text = FormatIndexedName("w", keys, trial % 2 == 0);
    ASSERT_EQ(Parts(text), "w|" + absl::StrJoin(keys, "|")) << text;
    ASSERT_THAT(SplitNames("a, " + text + ",b"), ElementsAre("a", text, "b"));
  }
}

// An array of one axis, from its labels with spaces between them.
Variable Array(const std::string& labels, const Words& dimensions = {}) {
  const Words split = absl::StrSplit(labels, ' ');
  return {"t", {std::ssize(split)}, split, dimensions};
}

Variables Columns(const std::string& names) {
  Variables variables;
  for (const std::string& name : Words(absl::StrSplit(names, ' '))) {
    variables.push_back({name, {}, {name}});
  }
  return variables;
}

// Such as "0=1 1=0 p:t[c] guess".
std::string Text(const Variables& p, const Variables& q) {
  const absl::StatusOr<Alignment> alignment = Align(p, q);
  if (!alignment.ok()) return std::string(alignment.status().message());
  Words words;
  for (const MatchedVariable& variable : alignment->variables) {
    for (int64_t i = 0; i < variable.size; ++i) {
      words.push_back(
          absl::StrCat(variable[i].target, "=", variable[i].approximation));
    }
  }
  for (const auto& name : alignment->target_only) words.push_back("p:" + name);
  for (const auto& name : alignment->approximation_only) {
    words.push_back("q:" + name);
  }
  if (!alignment->by_position.empty()) words.emplace_back("position");
  if (alignment->WarningOfGuesses()) words.emplace_back("guess");
  return absl::StrJoin(words, " ");
}

TEST(Alignment, GoesByLabelsAndListsTheRest) {
  EXPECT_EQ(Text({Array("t[a] t[b] t[c]", {"i"})},
                 {{"mu"}, Array("t[b] t[d] t[a]", {"i"})}),
            "0=3 1=1 p:t[c] q:mu q:t[d]");
  EXPECT_EQ(Text({Array("t[2001] t[2002]", {"year"})},
                 {Array("t[2002] t[2003]", {"year"})}),
            "1=0 p:t[2001] q:t[2003]");
  EXPECT_EQ(Text({Array("t[a] t[b]", {"i"})}, Columns("t[b] t[a]")), "0=1 1=0");
  EXPECT_EQ(Text({Array("t[308] t[309]", {"site"})}, Columns("t[309]")),
            "1=0 p:t[308]");
  EXPECT_EQ(Text({{"t", {3}, {}, {"i"}}}, {Array("t['2'] t['1']", {"i"})}),
            "1=1 2=0 p:t[0]");
}

TEST(Alignment, AllowsForWhereIndicesStart) {
  const Variables counted_alike = {
      Array("t.1 t.2"),   Array("t[1] t[2]"), Array("t.1. t.2."),
      Array("t[0] t[1]"), {"t", {2}},         {"t", {2}, {}, {"t_dim_0"}}};
  for (const Variable& p : counted_alike) {
    for (const Variable& q : counted_alike) {
      EXPECT_EQ(Text({p}, {q}), "0=0 1=1");
    }
  }
  const Variables from_zero = {{"t", {3}, {}, {"i"}}};
  EXPECT_EQ(Text({Array("t.1 t.2 t.3")}, Columns("t[2] t[3]")),
            "1=0 2=1 p:t.1");
  EXPECT_EQ(Text(from_zero, Columns("t.2")), "1=0 p:t[0] p:t[2]");
  EXPECT_EQ(Text(from_zero, Columns("t[2]")), "1=0 p:t[0] p:t[2] guess");
  EXPECT_EQ(Text(from_zero, Columns("t[0] t[2]")), "0=0 2=1 p:t[1]");
  EXPECT_EQ(Text({Array("t.1 t.2")}, {Array("t['2'] t['1']", {"i"})}),
            "0=1 1=0 guess");
  EXPECT_EQ(Text({{"t", {2}}}, {Array("t['2'] t['1']", {"i"})}),
            "0=0 1=1 guess");
  EXPECT_EQ(Text(Columns("t[0] t[2]"), Columns("t[1] t[2]")),
            "1=1 p:t[0] q:t[1]");
  // The release saved such columns without labels.
  EXPECT_EQ(Text({{"t", {3}}}, {{"t[2]"}}), "p:t q:t[2]");
}

TEST(Alignment, GoesByPositionWhereOnlyOneSideHasLabels) {
  const Variables stan = {Array("t.1 t.2 t.3")};
  for (const char* labels : {"t[c] t[a] t[b]", "t['5'] t['1'] t['10']"}) {
    EXPECT_EQ(Text(stan, {Array(labels, {"i"})}), "0=0 1=1 2=2 position");
  }
  EXPECT_THAT(Text(stan, {Array("t[c] t[a]", {"i"})}), HasSubstr("shape [2]"));
  // The order of a table's columns says nothing of positions.
  EXPECT_EQ(Text(stan, Columns("t[a]")), "p:t q:t[a]");
}

TEST(Alignment, PairsAxesOfOtherNamesByTheirLabelsOrSaysThatItGuessed) {
  const Variables square = {{"w", {2, 2}, {}, {"i", "j"}}};
  EXPECT_EQ(Text(square, {{"w", {2, 2}, {}, {"J", "I"}}}), "0=0 1=2 2=1 3=3");
  EXPECT_EQ(Text(square, {{"w", {2, 2}, {}, {"k", "l"}}}),
            "0=0 1=1 2=2 3=3 guess");
  EXPECT_EQ(Text({{"w", {2, 1}, {"w[2001,30]", "w[2002,30]"}, {"year", "age"}}},
                 {{"w", {1, 2}, {"w[30,2002]", "w[30,2001]"}, {"a", "y"}}}),
            "0=1 1=0");
}

TEST(Alignment, RefusesShapesThatMayBeTransposed) {
  EXPECT_THAT(Text({{"w", {2, 1}, {"w.1.1", "w.2.1"}}},
                   {{"w", {1, 2}, {"w[1,1]", "w[1,2]"}}}),
              HasSubstr("shape [1,2]"));
  EXPECT_THAT(Text({{"t", {3}}}, {Array("t.1 t.2")}), HasSubstr("shape [2]"));
}

TEST(Alignment, JoinsARenamedElementToThatLabel) {
  EXPECT_EQ(Text({Array("t[0] t[1]")}, {{"alpha", {}, {"t[1]"}}}),
            "1=0 p:t[0]");
  EXPECT_EQ(Text({Array("t.1 t.2")}, {{"alpha", {}, {"t[1]"}}}), "0=0 p:t.2");
  EXPECT_EQ(Text({Array("alpha t[1]")}, {Array("t.1 t.2"), {"alpha"}}),
            "0=2 1=1 q:t.1");
}

TEST(Alignment, FindsEachElementInAnyOrderOfLabelsAndDimensions) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937 random(2);
  // The same array, laid out at random. `cells` names each element uniquely.
  const auto shuffled = [&](const std::vector<int64_t>& extents, Words& cells) {
    std::vector<size_t> axes(extents.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::shuffle(axes.begin(), axes.end(), random);
    Variable variable{"w"};
    std::vector<Words> keys;
    int64_t size = 1;
    for (const size_t axis : axes) {
      variable.shape.push_back(extents[axis]);
      variable.dimensions.push_back(absl::StrCat("d", axis));
      size *= extents[axis];
      Words& words = keys.emplace_back();
      for (int64_t i = 0; i < extents[axis]; ++i) {
        words.push_back(absl::StrCat(axis == 0 ? "" : "k,", i));
      }
      std::shuffle(words.begin(), words.end(), random);
    }
    for (int64_t offset = 0; offset < size; ++offset) {
      const std::vector<int64_t> at = IndicesAt(variable.shape, offset);
      Words label(axes.size());
      Words cell(axes.size());
      for (size_t k = 0; k < axes.size(); ++k) {
        cell[axes[k]] = label[k] = keys[k][at[k]];
      }
      variable.labels.push_back(FormatIndexedName("w", label));
      cells.push_back(absl::StrJoin(cell, "|"));
    }
    return Variables{variable};
  };
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<int64_t> extents(1 + random() % 3);
    for (int64_t& extent : extents) extent = 1 + static_cast<int>(random() % 4);
    Words in_p;
    Words in_q;
    const Variables p = shuffled(extents, in_p);
    const Variables q = shuffled(extents, in_q);
    Words reordered;
    for (const int64_t i :
         Align(p, q)->Permutation().value_or(std::vector<int64_t>())) {
      reordered.push_back(in_q[i]);
    }
    ASSERT_EQ(reordered, in_p);
  }
}

TEST(Alignment, CountsTheElementsThatItDoesNotList) {
  const Variables large = {{"t", {1201}}};
  const Variables one = Columns("t.7");
  const absl::StatusOr<Alignment> alignment = Align(large, one);
  ASSERT_EQ(alignment->target_only.size(), 1001);
  EXPECT_EQ(alignment->target_only.back(), "200 more of t");
}

}  // namespace
}  // namespace localmass::core
