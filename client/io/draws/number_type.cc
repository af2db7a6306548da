#include "client/io/draws/number_type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace localmass::io {
namespace {

// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
struct Half {
  explicit operator double() const {
    const int exponent = (bits >> 10) & 0x1F;
    const int fraction = bits & 0x3FF;
    double size = fraction == 0 ? INFINITY : NAN;
    if (exponent == 0) {
      size = fraction * 0x1p-24;
    } else if (exponent < 0x1F) {
      // The same fields in a float, whose exponent has a bias of 127, not 15.
      size = std::bit_cast<float>(((bits & 0x7FFF) << 13) + ((127 - 15) << 23));
    }
    return std::copysign(size, static_cast<int16_t>(bits));
  }
  uint16_t bits;
};

// The upper half of a float.
struct BrainFloat {
  explicit operator double() const {
    return std::bit_cast<float>(uint32_t{bits} << 16);
  }
  uint16_t bits;
};

template <typename Stored, std::endian kOrder, size_t kCount>
void DecodeSome(const char* data, double* values) {
  std::array<std::array<char, sizeof(Stored)>, kCount> numbers;
  std::memcpy(numbers.data(), data, sizeof(numbers));
  if (kOrder != std::endian::native) {
    for (auto& bytes : numbers) std::reverse(bytes.begin(), bytes.end());
  }
  const auto stored = std::bit_cast<std::array<Stored, kCount>>(numbers);
  for (size_t i = 0; i < kCount; ++i)
    values[i] = static_cast<double>(stored[i]);
}

template <typename Stored, std::endian kOrder>
void Decode(absl::string_view data, double* values) {
  // A fixed count lets the compiler use vectors.
  constexpr size_t kAtOnce = 4;
  const size_t count = data.size() / sizeof(Stored);
  size_t i = 0;
  for (; i + kAtOnce <= count; i += kAtOnce)
    DecodeSome<Stored, kOrder, kAtOnce>(&data[i * sizeof(Stored)], values + i);
  for (; i < count; ++i)
    DecodeSome<Stored, kOrder, 1>(&data[i * sizeof(Stored)], values + i);
}

template <typename Stored>
NumberType TypeOf(bool big_endian = false) {
  return {sizeof(Stored),
          big_endian ? Decode<Stored, std::endian::big>
                     : Decode<Stored, std::endian::little>,
          std::is_integral_v<Stored>};
}

}  // namespace

std::optional<NumberType> NumpyType(absl::string_view name) {
  if (name.find_first_of("<>|") != 0) return std::nullopt;
  const bool big_endian = name[0] == '>';
  name.remove_prefix(1);
  if (name == "f8") return TypeOf<double>(big_endian);
  if (name == "f4") return TypeOf<float>(big_endian);
  if (name == "f2") return TypeOf<Half>(big_endian);
  if (name == "i8") return TypeOf<int64_t>(big_endian);
  if (name == "i4") return TypeOf<int32_t>(big_endian);
  if (name == "i2") return TypeOf<int16_t>(big_endian);
  if (name == "i1") return TypeOf<int8_t>();
  if (name == "u8") return TypeOf<uint64_t>(big_endian);
  if (name == "u4") return TypeOf<uint32_t>(big_endian);
  if (name == "u2") return TypeOf<uint16_t>(big_endian);
  if (name == "u1" || name == "b1") return TypeOf<uint8_t>();
  return std::nullopt;
}

std::optional<NumberType> TensorType(absl::string_view name) {
  if (name == "F64") return TypeOf<double>();
  if (name == "F32") return TypeOf<float>();
  if (name == "F16") return TypeOf<Half>();
  if (name == "BF16") return TypeOf<BrainFloat>();
  if (name == "I64") return TypeOf<int64_t>();
  if (name == "I32") return TypeOf<int32_t>();
  if (name == "I16") return TypeOf<int16_t>();
  if (name == "I8") return TypeOf<int8_t>();
  if (name == "U8" || name == "BOOL") return TypeOf<uint8_t>();
  return std::nullopt;
}

}  // namespace localmass::io
