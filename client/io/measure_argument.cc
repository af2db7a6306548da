#include "client/io/measure_argument.h"

#include <google/protobuf/descriptor.h>

#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/io/message_file.h"
#include "client/io/numbers.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

using ::google::protobuf::Descriptor;
using ::google::protobuf::FieldDescriptor;

// The short form is read off the schema, so a new family needs nothing here.
bool HasShortForm(const FieldDescriptor& kind) {
  const Descriptor* family = kind.message_type();
  if (family == nullptr || kind.containing_oneof() == nullptr) return false;
  for (int i = 0; i < family->field_count(); ++i) {
    if (family->field(i)->type() != FieldDescriptor::TYPE_DOUBLE) return false;
  }
  return true;
}

// "normal(loc, scale)"
std::string Signature(const FieldDescriptor& kind) {
  const Descriptor& family = *kind.message_type();
  std::vector<absl::string_view> names(family.field_count());
  for (int i = 0; i < family.field_count(); ++i)
    names[i] = family.field(i)->name();
  return absl::StrCat(kind.name(), "(", absl::StrJoin(names, ", "), ")");
}

absl::Status NoShortForm(absl::string_view name) {
  const Descriptor& measure = *v1::Measure::descriptor();
  std::vector<absl::string_view> names;
  for (int i = 0; i < measure.field_count(); ++i) {
    if (HasShortForm(*measure.field(i)))
      names.push_back(measure.field(i)->name());
  }
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(name), " is not one of ", absl::StrJoin(names, ", "),
                   "; write other measures as protobuf text, as in "
                   "'spike_and_slab {spike_weight: 0.5 slab {normal {}}}'"));
}

absl::StatusOr<v1::Measure> ParseShortForm(absl::string_view name,
                                           absl::string_view parameters) {
  const FieldDescriptor* kind =
      v1::Measure::descriptor()->FindFieldByName(absl::AsciiStrToLower(name));
  if (kind == nullptr || !HasShortForm(*kind)) return NoShortForm(name);
  if (!absl::ConsumeSuffix(&parameters, ")")) {
    return absl::InvalidArgumentError("write it as " + Signature(*kind));
  }
  absl::StatusOr<std::vector<double>> values = std::vector<double>();
  if (!absl::StripAsciiWhitespace(parameters).empty())
    values = ParseNumbers(parameters);
  if (!values.ok()) return At(Signature(*kind), values.status());
  const Descriptor& fields = *kind->message_type();
  if (std::cmp_greater(values->size(), fields.field_count())) {
    return absl::InvalidArgumentError(absl::StrCat(
        values->size(), " parameters are too many for ", Signature(*kind)));
  }

  v1::Measure measure;
  auto* family = v1::Measure::GetReflection()->MutableMessage(&measure, kind);
  int position = 0;
  for (const double value : *values) {
    const FieldDescriptor* field = fields.field(position++);
    if (field->is_repeated()) {
      family->GetReflection()->AddDouble(family, field, value);
    } else {
      family->GetReflection()->SetDouble(family, field, value);
    }
  }
  return measure;
}

}  // namespace

absl::StatusOr<v1::Measure> ParseMeasure(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::StrContains(text, '{')) {
    v1::Measure measure;
    absl::Status status = ParseProtoText(text, measure);
    if (!status.ok()) return status;
    return measure;
  }
  const size_t open = text.find('(');
  if (open == absl::string_view::npos) {
    return absl::InvalidArgumentError(
        "a measure is a family such as 'normal(0, 1)', protobuf text, a "
        ".json or .txtpb file, or a .csv, .tsv, .txt, .dat, .log, .p, .nc, "
        ".npy, .npz or .safetensors file");
  }
  return ParseShortForm(absl::StripAsciiWhitespace(text.substr(0, open)),
                        text.substr(open + 1));
}

absl::StatusOr<v1::Measure> ReadMeasure(const std::string& argument) {
  if (!IsMessageFile(argument)) {
    absl::StatusOr<v1::Measure> measure = ParseMeasure(argument);
    if (!measure.ok()) return At(Quoted(argument), measure.status());
    return measure;
  }
  v1::Measure measure;
  absl::Status status = ReadMessageFile(argument, measure);
  if (!status.ok()) return status;
  return measure;
}

}  // namespace localmass::io
