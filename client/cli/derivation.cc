#include "client/cli/derivation.h"

#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/io/formula_names.h"
#include "client/io/text.h"
#include "core/exec/limits.h"
#include "core/exec/status_macros.h"
#include "core/naming/indexed_name.h"
#include "localmass/builders.h"

namespace localmass::cli {
namespace {

bool IsPlainName(absl::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         absl::c_all_of(
             name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

}  // namespace

absl::Status Derivation::Add(const std::string& definition) {
  LOCALMASS_RETURN_IF_ERROR(io::CheckUtf8(definition));
  const absl::string_view text = definition;
  const size_t mark = std::min(text.find('='), text.size());
  const std::string name(absl::StripAsciiWhitespace(text.substr(0, mark)));
  const std::string formula(
      absl::StripAsciiWhitespace(absl::ClippedSubstr(text, mark + 1)));
  if (formula.empty() || !IsPlainName(name)) {
    return absl::InvalidArgumentError(io::Quoted(text) +
                                      " is not NAME = FORMULA, with a NAME of "
                                      "letters, digits and underscores");
  }
  const std::vector<std::string> earlier = Names();
  if (absl::c_linear_search(earlier, name))
    return absl::InvalidArgumentError(io::Quoted(name) + " is defined twice");
  if (std::ssize(earlier) == core::kMostQuantities) {
    return absl::InvalidArgumentError(absl::StrCat(
        "there can be at most ", core::kMostQuantities, " quantities"));
  }
  const std::vector<std::string> used = io::NamesIn(formula);
  if (used.empty())
    return absl::InvalidArgumentError(io::Quoted(text) + " uses no variable");
  for (const std::string& each : used) {
    if (!absl::c_linear_search(earlier, each) &&
        !absl::c_linear_search(sources_, each)) {
      sources_.push_back(each);
    }
  }
  quantities_.emplace_back(name, formula);
  return absl::OkStatus();
}

std::vector<std::string> Derivation::Names() const {
  std::vector<std::string> names;
  names.reserve(quantities_.size());
  for (const auto& quantity : quantities_) names.push_back(quantity.first);
  return names;
}

bool Derivation::UsesOnlyPositions() const {
  return absl::c_all_of(sources_, [](const std::string& name) {
    const auto element = core::ParseIndexedName(name);
    return element && element->array == "w" && element->Numbers();
  });
}

absl::StatusOr<v1::Measure> Derivation::Apply(
    v1::Measure source, const Spellings& spellings) const {
  std::vector<std::pair<std::string, std::string>> respelt;
  std::set<std::string> earlier;
  for (const auto& [name, formula] : quantities_) {
    std::string text;
    const char* copied = formula.data();
    for (const absl::string_view use : io::UsesOfNames(formula)) {
      const auto spelling = spellings.find(std::string(use));
      if (spelling == spellings.end() || earlier.contains(spelling->first))
        continue;
      if (earlier.contains(spelling->second)) {
        return absl::InvalidArgumentError(absl::StrCat(
            "--derive uses ", io::Quoted(use), ", which the quantity ",
            spelling->second, " hides; give that another name"));
      }
      text.append(copied, use.data()).append(spelling->second);
      copied = use.data() + use.size();
    }
    text.append(copied, formula.data() + formula.size());
    respelt.emplace_back(name, std::move(text));
    earlier.insert(name);
  }
  v1::Measure derived = Derived(std::move(source), respelt);
  AddImpliedVariables(derived);
  return derived;
}

void AddImpliedVariables(v1::Measure& measure) {
  if (!measure.variables().empty()) return;
  for (const v1::Derived::Quantity& quantity : measure.derived().quantities())
    AddVariable(measure, quantity.name());
  for (const v1::Factor& factor : measure.posterior().factors()) {
    if (!measure.variables().empty()) return;
    for (const std::string& name : factor.formula().parameters())
      AddVariable(measure, name);
  }
}

bool IsOnTheLine(const v1::Measure& measure) {
  if (measure.dimension() != 0) return measure.dimension() == 1;
  switch (measure.kind_case()) {
    case v1::Measure::kDraws:
      return measure.draws().values().columns() == 1;
    case v1::Measure::kMixture:
      return absl::c_all_of(measure.mixture().components(), IsOnTheLine);
    case v1::Measure::kSpikeAndSlab:
      return measure.spike_and_slab().spike_weight_size() <= 1 &&
             IsOnTheLine(measure.spike_and_slab().slab());
    case v1::Measure::kTruncated:
      return measure.truncated().lower_size() <= 1 &&
             measure.truncated().upper_size() <= 1 &&
             IsOnTheLine(measure.truncated().measure());
    case v1::Measure::kMarginal:
      return measure.marginal().coordinates_size() == 1;
    case v1::Measure::kContrast:
    case v1::Measure::kIndependent:
    case v1::Measure::kPooled:
      return true;
    case v1::Measure::KIND_NOT_SET:
      return false;
    default:
      break;
  }
  // A family is on the line if each of its lists has a single value.
  const google::protobuf::Message& law =
      v1::Measure::GetReflection()->GetMessage(
          measure,
          v1::Measure::descriptor()->FindFieldByNumber(measure.kind_case()));
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  law.GetReflection()->ListFields(law, &fields);
  return absl::c_all_of(
      fields, [&](const google::protobuf::FieldDescriptor* field) {
        return field->message_type() == nullptr &&
               (!field->is_repeated() ||
                law.GetReflection()->FieldSize(law, field) == 1);
      });
}

}  // namespace localmass::cli
