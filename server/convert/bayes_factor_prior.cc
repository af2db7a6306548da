#include "server/convert/bayes_factor_prior.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace localmass::server {
namespace {

constexpr int kMostListedOfPrior = 8;

// Joins the first few of `count` texts, which are made only if they are shown.
template <typename TextAt>
std::string JoinFirstFew(int64_t count, const char* separator, TextAt text_at) {
  std::vector<std::string> texts;
  for (int i = 0; i < count && i < kMostListedOfPrior; ++i)
    texts.push_back(text_at(i));
  if (count > kMostListedOfPrior) texts.emplace_back("...");
  return absl::StrJoin(texts, separator);
}

std::string ShortFormOfPrior(const v1::Measure& prior,
                             std::optional<int64_t> coordinate);

// Empty if the field is not set.
std::string ArgumentOfPrior(const google::protobuf::Message& family,
                            const google::protobuf::FieldDescriptor* field,
                            std::optional<int64_t> coordinate) {
  const auto& values = *family.GetReflection();
  const bool is_list = field->is_repeated();
  const int count = is_list ? values.FieldSize(family, field)
                            : static_cast<int>(values.HasField(family, field));
  const auto text_at = [&](int i) -> std::string {
    if (field->message_type() == nullptr) {
      return absl::StrCat(is_list ? values.GetRepeatedDouble(family, field, i)
                                  : values.GetDouble(family, field));
    }
    return ShortFormOfPrior(
        static_cast<const v1::Measure&>(
            is_list ? values.GetRepeatedMessage(family, field, i)
                    : values.GetMessage(family, field)),
        std::nullopt);
  };
  if (count <= 1 || field->message_type() != nullptr)
    return JoinFirstFew(count, ", ", text_at);
  if (coordinate && *coordinate < count)
    return text_at(static_cast<int>(*coordinate));
  return absl::StrCat("[", JoinFirstFew(count, ", ", text_at), "]");
}

// Gives the law of one coordinate where the message shows it, and otherwise the
// whole measure.
std::string ShortFormOfPrior(const v1::Measure& prior,
                             std::optional<int64_t> coordinate) {
  if (prior.has_posterior()) return "an earlier posterior";
  if (prior.has_independent()) {
    return absl::StrCat("independent(",
                        ShortFormOfPrior(prior.independent(), std::nullopt),
                        ")");
  }
  if (prior.has_radial()) coordinate.reset();
  const auto* kind =
      v1::Measure::descriptor()->FindFieldByNumber(prior.kind_case());
  if (kind == nullptr) return "";
  const auto& family = v1::Measure::GetReflection()->GetMessage(prior, kind);
  const auto& fields = *family.GetDescriptor();
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto* field = fields.field(i);
    if (field->message_type() == v1::Measure::descriptor()) {
      // A list beside a measure, such as a mixture's weights, need not have a
      // value for each coordinate.
      coordinate.reset();
    } else if (field->type() !=
               google::protobuf::FieldDescriptor::TYPE_DOUBLE) {
      return absl::StrCat(kind->name(), "(...)");
    }
  }
  std::vector<std::string> arguments;
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto* field = fields.field(i);
    const std::string value = ArgumentOfPrior(family, field, coordinate);
    if (value.empty()) continue;
    const bool needs_name =
        std::ssize(arguments) < i &&
        !(field->is_repeated() && field->message_type() != nullptr);
    arguments.push_back(needs_name ? absl::StrCat(field->name(), "=", value)
                                   : value);
  }
  return absl::StrCat(kind->name(), "(", absl::StrJoin(arguments, ", "), ")");
}

}  // namespace

std::string PriorInWords(const v1::Posterior& model, int64_t dimension,
                         const std::vector<NamedCoordinate>& parameters) {
  const v1::Measure& prior = model.prior();
  const bool has_factor_for_each = prior.product().factors_size() == dimension;
  // Neighbours that have one law are listed together.
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const auto& [name, coordinate] : parameters) {
    std::string law =
        has_factor_for_each
            ? ShortFormOfPrior(
                  prior.product().factors(static_cast<int>(coordinate)), 0)
            : ShortFormOfPrior(prior, coordinate);
    if (groups.empty() || groups.back().first != law) {
      if (std::ssize(groups) > kMostListedOfPrior) break;
      groups.emplace_back(std::move(law), std::vector<std::string>());
    }
    groups.back().second.push_back(name);
  }
  const auto phrase = [&](int i) {
    const std::vector<std::string>& names = groups[i].second;
    return absl::StrCat(
        JoinFirstFew(std::ssize(names), ", ", [&](int k) { return names[k]; }),
        " ~ ", groups[i].first);
  };
  const bool is_constrained = std::ranges::any_of(
      model.factors(),
      [](const v1::Factor& factor) { return factor.has_constraint(); });
  return absl::StrCat(groups.empty()
                          ? ShortFormOfPrior(prior, std::nullopt)
                          : JoinFirstFew(std::ssize(groups), "; ", phrase),
                      is_constrained ? ", within the model's constraints" : "");
}

}  // namespace localmass::server
