#ifndef LOCALMASS_SERVER_HANDLERS_AS_FIELD_H_
#define LOCALMASS_SERVER_HANDLERS_AS_FIELD_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/io/coded_stream.h"

namespace localmass::server {

// Wraps serialised bytes as a field of another message, which spares parsing
// a response again to put it inside a batch's or a stream's.
inline std::string AsField(int number, absl::string_view contents) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint32_t kDelimited = 2;
  std::array<uint8_t, 16> header;
  uint8_t* end = CodedOutputStream::WriteTagToArray(number << 3 | kDelimited,
                                                    header.data());
  end = CodedOutputStream::WriteVarint64ToArray(contents.size(), end);
  std::string field;
  field.reserve(header.size() + contents.size());
  field.append(header.data(), end).append(contents.data(), contents.size());
  return field;
}

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_HANDLERS_AS_FIELD_H_
