#include "server/convert/family_message.h"

#include <map>
#include <vector>

#include "google/protobuf/reflection.h"

namespace localmass::server {

using google::protobuf::FieldDescriptor;

struct FamilyMessage::Schema {
  const core::Family* family;
  const FieldDescriptor* kind;
  const google::protobuf::Reflection* reflection;
  std::vector<const FieldDescriptor*> parameters;
};

// Names are looked up once, since a small request takes only microseconds.
const FamilyMessage::Schema& FamilyMessage::SchemaOf(int field_number) {
  static const auto* const schemas = [] {
    auto* made = new std::map<int, Schema>();
    for (const core::Family* family : core::AllFamilies()) {
      const FieldDescriptor* kind =
          v1::Measure::descriptor()->FindFieldByName(family->name);
      Schema& schema = (*made)[kind->number()] = {
          family, kind,
          v1::Measure::GetReflection()
              ->GetMessage(v1::Measure::default_instance(), kind)
              .GetReflection()};
      for (const core::Family::Parameter& parameter : family->parameters) {
        if (parameter.name == nullptr) break;
        schema.parameters.push_back(
            kind->message_type()->FindFieldByName(parameter.name));
      }
    }
    return made;
  }();
  return schemas->at(field_number);
}

FamilyMessage::FamilyMessage(const v1::Measure& measure)
    : schema_(SchemaOf(measure.kind_case())),
      message_(
          v1::Measure::GetReflection()->GetMessage(measure, schema_.kind)) {}

const core::Family& FamilyMessage::family() const { return *schema_.family; }

int FamilyMessage::parameters() const {
  return static_cast<int>(schema_.parameters.size());
}

int FamilyMessage::Length(int parameter) const {
  return schema_.reflection->FieldSize(message_, schema_.parameters[parameter]);
}

core::Values FamilyMessage::List(int parameter) const {
  // A network's millions of weights come in these, and reflection reads one at
  // a time.
  if (message_.GetDescriptor() == v1::LocationScale::descriptor()) {
    const auto& law = static_cast<const v1::LocationScale&>(message_);
    const bool is_loc = schema_.parameters[parameter]->number() ==
                        v1::LocationScale::kLocFieldNumber;
    const auto& list = is_loc ? law.loc() : law.scale();
    return {list.begin(), list.end()};
  }
  const auto list = schema_.reflection->GetRepeatedFieldRef<double>(
      message_, schema_.parameters[parameter]);
  core::Values values(list.size());
  for (int i = 0; i < std::ssize(values); ++i) values[i] = list.Get(i);
  return values;
}

}  // namespace localmass::server
