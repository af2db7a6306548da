// An .npz file is a zip archive of .npy files. libzip cannot write this one, as
// it pulls all the data when the archive is closed. The records are those of
// PKWARE's APPNOTE, always in their Zip64 form, so that one path serves any
// size.

#include <zlib.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/io/arrays_out/layout.h"
#include "client/io/text.h"

namespace localmass::io {
namespace {

constexpr uint32_t kLocalHeader = 0x04034b50;
constexpr uint32_t kCentralHeader = 0x02014b50;
constexpr uint32_t kZip64End = 0x06064b50;
constexpr uint32_t kZip64Locator = 0x07064b50;
constexpr uint32_t kEnd = 0x06054b50;

constexpr uint16_t kZip64Version = 45;
constexpr uint16_t kMadeOnUnix = 3 << 8 | kZip64Version;
constexpr uint32_t kPlainFileMode = 0100644U << 16;
constexpr uint16_t kZip64Extra = 1;
// Each says that the value is in a Zip64 record.
constexpr uint16_t kSeeZip64Short = 0xffff;
constexpr uint32_t kSeeZip64 = 0xffffffff;

constexpr absl::string_view kNpySuffix = ".npy";

// Version 1.0, padded so that the data start at a multiple of 64 bytes.
std::string NpyHeaderOf(const SavedArray& array) {
  const absl::string_view magic("\x93NUMPY\x01\x00", 8);
  std::string text = absl::StrCat(
      "{'descr': '", array.type == SavedArray::Type::kBool ? "|b1" : "<f8",
      "', 'fortran_order': False, 'shape': (", absl::StrJoin(array.shape, ", "),
      array.shape.size() == 1 ? ",)}" : ")}");
  text.append(-(magic.size() + sizeof(uint16_t) + text.size() + 1) % 64, ' ');
  text += '\n';
  return absl::StrCat(magic, LittleEndian(static_cast<uint16_t>(text.size())),
                      text);
}

class NpzLayout final : public ArrayLayout {
 public:
  explicit NpzLayout(FileReplacement& file) : file_(file) {}

  void BeginArray(const SavedArray& array) override {
    const std::string header = NpyHeaderOf(array);
    name_ = absl::StrCat(array.name, kNpySuffix);
    start_ = file_.size();
    size_ = header.size() + array.bytes();
    checksum_ = 0;
    file_.Append(LocalHeader() + header);
    SawData(header);
  }

  void SawData(absl::string_view bytes) override {
    checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(bytes.data()),
                        bytes.size());
  }

  void EndArray() override {
    file_.Overwrite(start_, LocalHeader());  // Now with the checksum.
    const std::string extra = Extra(size_, size_, start_);
    absl::StrAppend(
        &directory_, LittleEndian(kCentralHeader, kMadeOnUnix),
        SharedFields(extra),
        LittleEndian(/*comment's length*/ uint16_t{0}, /*disk*/ uint16_t{0},
                     /*attributes*/ uint16_t{0}, kPlainFileMode, kSeeZip64),
        name_, extra);
    ++entries_;
  }

  void EndFile() override {
    constexpr uint32_t kDisk = 0;
    const uint64_t start = file_.size();
    const uint64_t size = directory_.size();
    const std::string end =
        LittleEndian(kMadeOnUnix, kZip64Version, kDisk, kDisk, entries_,
                     entries_, size, start);
    file_.Append(absl::StrCat(
        directory_, LittleEndian(kZip64End, uint64_t{end.size()}), end,
        LittleEndian(kZip64Locator, kDisk, start + size, /*disks*/ uint32_t{1}),
        LittleEndian(kEnd, kDisk, kSeeZip64Short, kSeeZip64Short, kSeeZip64,
                     kSeeZip64, /*comment's length*/ uint16_t{0})));
  }

 private:
  template <typename... Values>
  static std::string Extra(Values... values) {
    return LittleEndian(kZip64Extra, uint16_t{(sizeof values + ...)},
                        values...);
  }

  // Those that both of an entry's headers have.
  std::string SharedFields(const std::string& extra) const {
    constexpr uint16_t kNameIsUtf8 = 1 << 11;
    constexpr uint16_t kStored = 0;
    // The first day of 1980, so that the same answer is the same file.
    constexpr uint16_t kTime = 0;
    constexpr uint16_t kDate = 1 << 5 | 1;
    return LittleEndian(kZip64Version, kNameIsUtf8, kStored, kTime, kDate,
                        checksum_, kSeeZip64, kSeeZip64,
                        static_cast<uint16_t>(name_.size()),
                        static_cast<uint16_t>(extra.size()));
  }

  std::string LocalHeader() const {
    const std::string extra = Extra(size_, size_);
    return absl::StrCat(LittleEndian(kLocalHeader), SharedFields(extra), name_,
                        extra);
  }

  FileReplacement& file_;
  std::string directory_;
  uint64_t entries_ = 0;
  // Of the entry that is being written.
  std::string name_;
  int64_t start_ = 0;
  uint64_t size_ = 0;
  uint32_t checksum_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ArrayLayout>> BeginNpz(
    absl::Span<const SavedArray> arrays, FileReplacement& file) {
  for (const SavedArray& array : arrays) {
    if (absl::Status status = CheckUtf8(array.name); !status.ok())
      return status;
    if (array.name.size() + kNpySuffix.size() > UINT16_MAX ||
        absl::StrContains(array.name, '\0')) {
      return absl::InvalidArgumentError("a .npz file cannot hold the name " +
                                        Quoted(array.name));
    }
  }
  return std::make_unique<NpzLayout>(file);
}

}  // namespace localmass::io
