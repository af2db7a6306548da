#ifndef LOCALMASS_SERVER_FIELD_PATH_H_
#define LOCALMASS_SERVER_FIELD_PATH_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace localmass::server {

// A place in a message, such as measure.mixture.components[1]. It points at its
// parent and name without owning them, so it is free until an error prints it.
class FieldPath {
 public:
  static constexpr int64_t kNoIndex = -1;

  // The message itself.
  FieldPath() = default;
  // One of its fields.
  explicit FieldPath(absl::string_view name) : name_(name) {}

  FieldPath Field(absl::string_view name, int64_t index = kNoIndex) const {
    FieldPath child(name);
    child.parent_ = this;
    child.index_ = index;
    return child;
  }

  std::string ToString() const {
    std::string text = parent_ == nullptr ? "" : parent_->ToString();
    absl::StrAppend(&text, text.empty() ? "" : ".", name_);
    if (index_ != kNoIndex) absl::StrAppend(&text, "[", index_, "]");
    return text;
  }

 private:
  const FieldPath* parent_ = nullptr;
  absl::string_view name_;
  int64_t index_ = kNoIndex;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_FIELD_PATH_H_
