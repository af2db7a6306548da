#ifndef LOCALMASS_CLIENT_CPP_SUBMESSAGES_H_
#define LOCALMASS_CLIENT_CPP_SUBMESSAGES_H_

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <vector>

namespace localmass::internal {

// Whether `holds` is true of every message directly inside this one. It stops
// at the first of which it is not.
template <typename Predicate>
bool AllSubmessages(const google::protobuf::Message& message,
                    const Predicate& holds) {
  using google::protobuf::FieldDescriptor;
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) continue;
    const int count =
        field->is_repeated() ? reflection.FieldSize(message, field) : 1;
    for (int i = 0; i < count; ++i) {
      if (!holds(field->is_repeated()
                     ? reflection.GetRepeatedMessage(message, field, i)
                     : reflection.GetMessage(message, field)))
        return false;
    }
  }
  return true;
}

}  // namespace localmass::internal

#endif  // LOCALMASS_CLIENT_CPP_SUBMESSAGES_H_
