#include "server/admission/wire_scan.h"

#include <bit>
#include <cmath>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/exec/status_macros.h"
#include "google/protobuf/io/coded_stream.h"
#include "localmass/v1/batch.pb.h"
#include "server/field_path.h"

namespace localmass::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;

// What protobuf allocates, with room for its pointers and rounding.
constexpr int64_t kBytesPerMessage = 160;
constexpr int64_t kBytesPerString = 96;
constexpr int64_t kBytesPerList = 48;
// A list that grows piecemeal doubles, and an arena keeps the old copies.
constexpr int64_t kGrowthFactor = 4;

enum class Wire { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

Wire WireOf(uint32_t tag) { return static_cast<Wire>(tag & 7); }
int NumberOf(uint32_t tag) { return static_cast<int>(tag >> 3); }

Wire WireOf(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_DOUBLE:
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
      return Wire::kFixed64;
    case FieldDescriptor::TYPE_FLOAT:
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_SFIXED32:
      return Wire::kFixed32;
    case FieldDescriptor::TYPE_MESSAGE:
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
      return Wire::kDelimited;
    default:
      return Wire::kVarint;
  }
}

absl::Status Malformed(const FieldPath& path) {
  const std::string place = path.ToString();
  return absl::InvalidArgumentError(absl::StrCat(
      place.empty() ? "the request" : place, " is not valid protobuf"));
}

absl::Status UnknownField(const FieldPath& path, int number) {
  const std::string place = path.ToString();
  return absl::UnimplementedError(absl::StrCat(
      place.empty() ? "the request" : place, " has field number ", number,
      ", which this server does not know; it may be older than the client"));
}

// Reads a message's fields in turn, and never past its end.
class Reader {
 public:
  explicit Reader(absl::string_view bytes)
      : bytes_(bytes),
        input_(reinterpret_cast<const uint8_t*>(bytes.data()),
               static_cast<int>(bytes.size())) {}

  bool done() const { return rest().empty(); }
  // 0 if it is malformed.
  uint32_t Tag() { return input_.ReadTagNoLastTag(); }

  bool Number(Wire wire, uint64_t& bits) {
    if (wire == Wire::kVarint) return input_.ReadVarint64(&bits);
    if (wire == Wire::kFixed64) return input_.ReadLittleEndian64(&bits);
    uint32_t narrow = 0;
    const bool read = input_.ReadLittleEndian32(&narrow);
    bits = narrow;
    return read;
  }

  bool Delimited(absl::string_view& contents) {
    uint64_t size = 0;
    if (!input_.ReadVarint64(&size) || size > rest().size()) return false;
    contents = rest().substr(0, size);
    return input_.Skip(static_cast<int>(size));
  }

 private:
  absl::string_view rest() const {
    return bytes_.substr(input_.CurrentPosition());
  }

  absl::string_view bytes_;
  CodedInputStream input_;
};

class WireScanner {
 public:
  explicit WireScanner(const Limits& limits) : limits_(limits) {}

  int64_t memory() const {
    return object_bytes_ + list_bytes_ * (piecemeal_ ? kGrowthFactor : 1);
  }

  // `depth` counts the measures around this message.
  absl::Status Message(const Descriptor& type, absl::string_view bytes,
                       const FieldPath& path, int depth) {
    if (&type == measure_ && depth++ > limits_.max_depth) {
      return OverLimit(absl::StrCat(path.ToString(), " is nested ", depth - 1,
                                    " measures deep"),
                       absl::StrCat(limits_.max_depth), "max-depth");
    }
    object_bytes_ += kBytesPerMessage;
    if (memory() > limits_.max_memory_bytes) {
      return CheckMemory(static_cast<double>(memory()),
                         limits_.max_memory_bytes);
    }
    absl::InlinedVector<int, 24> occurrences(type.field_count());
    for (Reader reader(bytes); !reader.done();) {
      const uint32_t tag = reader.Tag();
      if (NumberOf(tag) == 0) return Malformed(path);
      const FieldDescriptor* field = type.FindFieldByNumber(NumberOf(tag));
      if (field == nullptr) return UnknownField(path, NumberOf(tag));
      const int occurrence = occurrences[field->index()]++;
      const bool indexed = field->is_repeated() && !field->is_packable();
      // The parser merges a field that comes twice.
      if (occurrence > 0 && !indexed) piecemeal_ = true;
      const FieldPath place =
          &type == call_
              ? path
              : path.Field(field->name(),
                           indexed ? occurrence : FieldPath::kNoIndex);
      LOCALMASS_RETURN_IF_ERROR(
          Field(*field, WireOf(tag), reader, place, depth));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Field(const FieldDescriptor& field, Wire wire, Reader& reader,
                     const FieldPath& path, int depth) {
    const Wire declared = WireOf(field);
    if (wire != Wire::kDelimited) {
      if (wire != declared) return Malformed(path);
      if (field.is_repeated()) CountList(1, /*reserved_at_once=*/false);
      return Number(field, wire, reader, path);
    }
    absl::string_view contents;
    if (!reader.Delimited(contents)) return Malformed(path);
    if (field.is_packable()) return PackedList(field, contents, path);
    if (declared != Wire::kDelimited) return Malformed(path);
    if (field.message_type() != nullptr) {
      return Message(*field.message_type(), contents, path, depth);
    }
    object_bytes_ += kBytesPerString + std::ssize(contents);
    return absl::OkStatus();
  }

  absl::Status PackedList(const FieldDescriptor& field,
                          absl::string_view contents, const FieldPath& path) {
    const Wire wire = WireOf(field);
    if (wire == Wire::kFixed64) {
      if (contents.size() % 8 != 0) return Malformed(path);
      CountList(std::ssize(contents) / 8, /*reserved_at_once=*/true);
      return absl::OkStatus();
    }
    int64_t count = 0;
    for (Reader reader(contents); !reader.done(); ++count) {
      LOCALMASS_RETURN_IF_ERROR(Number(field, wire, reader, path));
    }
    CountList(count, /*reserved_at_once=*/false);
    return absl::OkStatus();
  }

  static absl::Status Number(const FieldDescriptor& field, Wire wire,
                             Reader& reader, const FieldPath& path) {
    uint64_t bits = 0;
    if (!reader.Number(wire, bits)) return Malformed(path);
    if (wire == Wire::kVarint && field.enum_type() != nullptr &&
        field.enum_type()->FindValueByNumber(static_cast<int>(bits)) ==
            nullptr) {
      return absl::UnimplementedError(
          absl::StrCat(path.ToString(), " is ", static_cast<int>(bits),
                       ", which this server does not know; it may be older "
                       "than the client"));
    }
    return absl::OkStatus();
  }

  void CountList(int64_t values, bool reserved_at_once) {
    object_bytes_ += kBytesPerList;
    list_bytes_ += 8 * values * (reserved_at_once ? 1 : kGrowthFactor);
  }

  const Limits& limits_;
  const Descriptor* const measure_ = v1::Measure::descriptor();
  const Descriptor* const call_ = v1::Call::descriptor();
  int64_t object_bytes_ = 0;
  int64_t list_bytes_ = 0;
  bool piecemeal_ = false;
};

bool IsNan(uint64_t bits) { return std::isnan(std::bit_cast<double>(bits)); }

// Empty if there is none. Every response passes through here, so the schema is
// consulted only where the bytes alone do not settle it.
std::string PathOfNan(const Descriptor& type, absl::string_view bytes) {
  uint32_t tag = 0;
  int index = 0;  // Protobuf writes a list's items one after another.
  for (Reader reader(bytes); !reader.done();) {
    const uint32_t previous = std::exchange(tag, reader.Tag());
    index = tag == previous ? index + 1 : 0;
    uint64_t bits = 0;
    absl::string_view contents;
    if (WireOf(tag) == Wire::kDelimited) {
      if (!reader.Delimited(contents)) break;
    } else {
      if (!reader.Number(WireOf(tag), bits)) break;
      if (!IsNan(bits)) continue;
    }
    const FieldDescriptor* field = type.FindFieldByNumber(NumberOf(tag));
    if (field == nullptr) continue;
    if (const Descriptor* inner = field->message_type()) {
      const std::string path = PathOfNan(*inner, contents);
      if (path.empty()) continue;
      return field->is_repeated()
                 ? absl::StrCat(field->name(), "[", index, "].", path)
                 : absl::StrCat(field->name(), ".", path);
    } else if (field->type() == FieldDescriptor::TYPE_DOUBLE) {
      Reader list(contents);
      while (!IsNan(bits) && list.Number(Wire::kFixed64, bits)) {
      }
      if (IsNan(bits)) return std::string(field->name());
    }
  }
  return "";
}

}  // namespace

absl::StatusOr<int64_t> ScanRequest(const Descriptor& type,
                                    absl::string_view bytes,
                                    const Limits& limits) {
  WireScanner scanner(limits);
  LOCALMASS_RETURN_IF_ERROR(scanner.Message(type, bytes, FieldPath(), 0));
  LOCALMASS_RETURN_IF_ERROR(CheckMemory(static_cast<double>(scanner.memory()),
                                        limits.max_memory_bytes));
  return scanner.memory();
}

absl::Status ForEachCall(
    absl::string_view batch,
    absl::FunctionRef<absl::Status(absl::string_view)> visit) {
  for (Reader reader(batch); !reader.done();) {
    const uint32_t tag = reader.Tag();
    if (NumberOf(tag) == 0) return Malformed(FieldPath());
    if (NumberOf(tag) != v1::RunBatchRequest::kCallsFieldNumber) {
      return UnknownField(FieldPath(), NumberOf(tag));
    }
    absl::string_view call;
    if (WireOf(tag) != Wire::kDelimited || !reader.Delimited(call)) {
      return Malformed(FieldPath("calls"));
    }
    LOCALMASS_RETURN_IF_ERROR(visit(call));
  }
  return absl::OkStatus();
}

absl::StatusOr<ChosenField> ReadChoice(const Descriptor& type,
                                       absl::string_view bytes) {
  const auto refusal = [&](absl::string_view problem) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the ", type.name(), " ", problem,
        "; it needs exactly one field, such as ", type.field(0)->name()));
  };
  Reader reader(bytes);
  if (reader.done()) return refusal("is empty");
  const uint32_t tag = reader.Tag();
  if (NumberOf(tag) == 0) return Malformed(FieldPath());
  ChosenField chosen = {.field = type.FindFieldByNumber(NumberOf(tag))};
  if (chosen.field == nullptr) return UnknownField(FieldPath(), NumberOf(tag));
  if (WireOf(tag) != Wire::kDelimited || !reader.Delimited(chosen.contents))
    return Malformed(FieldPath(chosen.field->name()));
  if (!reader.done()) return refusal("has several fields");
  return chosen;
}

absl::Status CheckNoNan(const Descriptor& type, absl::string_view bytes) {
  const std::string path = PathOfNan(type, bytes);
  if (path.empty()) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("the response's ", path,
                   " came out as NaN; this is a fault in the server"));
}

}  // namespace localmass::server
