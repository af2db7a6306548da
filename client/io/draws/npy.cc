#include "client/io/draws/npy.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/io/draws/arrays.h"
#include "client/io/draws/box_reader.h"
#include "client/io/draws/number_type.h"
#include "client/io/draws/variable.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxAxes = 64;  // As in NumPy.

// What follows a key in the header, which is a Python dictionary.
absl::string_view After(absl::string_view dictionary, absl::string_view key) {
  const std::string label = absl::StrCat("'", key, "':");
  const size_t found = dictionary.find(label);
  if (found == dictionary.npos) return {};
  return absl::StripLeadingAsciiWhitespace(
      dictionary.substr(found + label.size()));
}

std::optional<std::vector<int64_t>> ParseShape(absl::string_view text) {
  if (!absl::ConsumePrefix(&text, "(") || !absl::StrContains(text, ')')) {
    return std::nullopt;
  }
  std::vector<int64_t> shape;
  for (const absl::string_view extent : absl::StrSplit(
           text.substr(0, text.find(')')), ',', absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(extent, &shape.emplace_back()) || shape.back() < 0 ||
        shape.size() > kMaxAxes) {
      return std::nullopt;
    }
  }
  return shape;
}

}  // namespace

absl::StatusOr<NpyHeader> ParseNpyHeader(absl::string_view start) {
  absl::string_view rest = start;
  if (!absl::ConsumePrefix(&rest, kMagic) || rest.size() < 6) {
    return absl::InvalidArgumentError("it is not an array from numpy.save");
  }
  const int version = static_cast<unsigned char>(rest[0]);
  if (version < 1 || version > 3) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it is in version ", version, " of NumPy's format; 1 to 3 are read"));
  }
  const NumberType length_type = *NumpyType(version == 1 ? "<u2" : "<u4");
  double length = 0;
  length_type.decode(rest.substr(2, length_type.bytes), &length);
  rest.remove_prefix(2 + length_type.bytes);

  NpyHeader header;
  header.bytes = start.size() - rest.size() + static_cast<size_t>(length);
  if (header.bytes > std::min(start.size(), NpyHeader::kMaxBytes)) {
    return absl::InvalidArgumentError(
        absl::StrCat("its header claims ", header.bytes,
                     " bytes; it is cut short or damaged"));
  }
  const absl::string_view dictionary =
      rest.substr(0, static_cast<size_t>(length));
  absl::string_view type = After(dictionary, "descr");
  const absl::string_view order = After(dictionary, "fortran_order");
  std::optional<std::vector<int64_t>> shape =
      ParseShape(After(dictionary, "shape"));
  header.column_major = absl::StartsWith(order, "True");
  if (type.empty() || !shape ||
      !(header.column_major || absl::StartsWith(order, "False"))) {
    return absl::InvalidArgumentError("its header is damaged: " +
                                      Quoted(dictionary));
  }
  header.type = absl::ConsumePrefix(&type, "'")
                    ? std::string(type.substr(0, type.find('\'')))
                    : "records";
  header.shape = *std::move(shape);
  return header;
}

absl::Status CheckNpy(const NpyHeader& header, uint64_t file_bytes) {
  const std::optional<NumberType> type = NumpyType(header.type);
  if (!type) {
    return absl::InvalidArgumentError(
        absl::StrCat("its type is ", Quoted(header.type),
                     "; save a plain array of floats, integers or booleans"));
  }
  if (file_bytes != header.bytes + Product(header.shape) * type->bytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "its ", file_bytes, " bytes are not one array of shape ",
        ShapeText(header.shape), "; it is cut short, or has more appended"));
  }
  return absl::OkStatus();
}

std::vector<double> DecodeNpy(const NpyHeader& header, const FileBytes& file,
                              Box box) {
  std::vector<int64_t> shape = header.shape;
  std::vector<size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  // That is row-major order with the axes reversed.
  if (header.column_major) {
    std::reverse(shape.begin(), shape.end());
    std::reverse(order.begin(), order.end());
    std::reverse(box.begin(), box.end());
  }
  const std::vector<int64_t> extents = ExtentsOf(box);
  std::vector<double> values(Product(extents));
  const FileBytes data = file.Part(header.bytes);
  BoxReader(data, *NumpyType(header.type), StridesOf(shape), box)
      .Read(0, absl::MakeSpan(values));
  return Transpose(std::move(values), extents, order);
}

}  // namespace localmass::io
