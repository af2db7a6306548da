#include "client/io/draws/npz.h"

#include <zip.h>

#include <algorithm>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/strip.h"
#include "client/io/draws/variable.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

constexpr uint64_t kBytesAtATime = 1 << 20;
constexpr uint64_t kMostUnpackedInMemory = 64 << 20;
// A checksum is tested if that reads at most this many times what is wanted.
constexpr int64_t kMostReadForAChecksum = 16;

}  // namespace

// Gives libzip the file through a callback, which releases what has been read
// and shows where a member's bytes are.
class NpzArchive::Zip {
 public:
  explicit Zip(const FileBytes& file) : file_(file) { zip_error_init(&error_); }
  Zip(const Zip&) = delete;
  Zip& operator=(const Zip&) = delete;
  ~Zip() {
    if (archive_ != nullptr) zip_discard(archive_);
    zip_error_fini(&error_);
  }

  absl::Status Open() {
    zip_source_t* source = zip_source_function_create(Serve, this, &error_);
    archive_ = zip_open_from_source(source, ZIP_RDONLY, &error_);
    if (archive_ != nullptr) return absl::OkStatus();
    zip_source_free(source);
    return absl::InvalidArgumentError(
        std::string("it is not a whole archive from numpy.savez: ") +
        zip_error_strerror(&error_));
  }

  zip_t* archive() const { return archive_; }

  // Gives `take` at most `limit` of a member's bytes, a piece at a time.
  // libzip tests the checksum only on a read past the end.
  absl::Status Read(size_t member, uint64_t limit,
                    absl::FunctionRef<absl::Status(absl::string_view)> take) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(archive_, member, 0), zip_fclose);
    if (file == nullptr)
      return absl::InvalidArgumentError(zip_strerror(archive_));
    std::string piece(std::min(limit, kBytesAtATime), '\0');
    while (limit > 0) {
      const zip_int64_t count = zip_fread(
          file.get(), piece.data(), std::min<uint64_t>(limit, piece.size()));
      if (count < 0)
        return absl::InvalidArgumentError(zip_file_strerror(file.get()));
      if (count == 0) break;
      LOCALMASS_RETURN_IF_ERROR(take(absl::string_view(piece.data(), count)));
      limit -= count;
    }
    return absl::OkStatus();
  }

  // Of a member that is not compressed.
  absl::StatusOr<uint64_t> StartOf(size_t member) {
    LOCALMASS_RETURN_IF_ERROR(
        Read(member, 1, [](absl::string_view) { return absl::OkStatus(); }));
    return latest_read_;
  }

 private:
  static zip_int64_t Serve(void* self, void* data, zip_uint64_t length,
                           zip_source_cmd_t command) {
    Zip& zip = *static_cast<Zip*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_OPEN:
        zip.position_ = 0;
        return 0;
      case ZIP_SOURCE_READ:
        return zip.Copy(static_cast<char*>(data), length);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t position = zip_source_seek_compute_offset(
            zip.position_, zip.file_.size(), data, length, &zip.error_);
        if (position < 0) return -1;
        zip.position_ = position;
        return 0;
      }
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(zip.position_);
      case ZIP_SOURCE_STAT: {
        auto* facts = static_cast<zip_stat_t*>(data);
        facts->size = zip.file_.size();
        facts->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      }
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&zip.error_, data, length);
      default:
        return 0;
    }
  }

  zip_int64_t Copy(char* to, uint64_t most) {
    constexpr uint64_t kMostResident = 16 << 20;
    latest_read_ = position_;
    position_ += file_.view().copy(to, most, position_);
    if (std::max(position_, released_) - std::min(position_, released_) >
        kMostResident) {
      file_.Release(0, file_.size());
      released_ = position_;
    }
    return static_cast<zip_int64_t>(position_ - latest_read_);
  }

  const FileBytes& file_;
  zip_t* archive_ = nullptr;
  zip_error_t error_;
  uint64_t position_ = 0;
  uint64_t latest_read_ = 0;  // Where it started.
  uint64_t released_ = 0;     // The position at that time.
};

NpzArchive::NpzArchive(FileBytes file)
    : file_(std::move(file)), zip_(std::make_unique<Zip>(file_)) {}

NpzArchive::~NpzArchive() = default;

absl::StatusOr<std::shared_ptr<NpzArchive>> NpzArchive::Open(FileBytes file) {
  auto opened = std::make_shared<NpzArchive>(std::move(file));
  Zip& zip = *opened->zip_;
  LOCALMASS_RETURN_IF_ERROR(zip.Open());
  std::set<absl::string_view> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip.archive(), 0); ++i) {
    const absl::string_view name = absl::StripSuffix(
        absl::NullSafeStringView(zip_get_name(zip.archive(), i, 0)), ".npy");
    if (name.empty() || !names.insert(name).second) {
      return absl::InvalidArgumentError(
          "an array's name is empty or repeated: " + Quoted(name));
    }
    std::string start;
    const auto keep = [&](absl::string_view piece) {
      start.append(piece.data(), piece.size());
      return absl::OkStatus();
    };
    LOCALMASS_RETURN_IF_ERROR(
        At(Quoted(name), zip.Read(i, NpyHeader::kMaxBytes, keep)));
    absl::StatusOr<NpyHeader> header = ParseNpyHeader(start);
    if (!header.ok()) return At(Quoted(name), header.status());
    opened->members_.push_back({std::string(name), *std::move(header)});
  }
  return opened;
}

absl::StatusOr<FileBytes> NpzArchive::Extract(size_t member, int64_t wanted,
                                              const ReadProgress& progress) {
  const NpyHeader& header = members_[member].header;
  zip_stat_t facts;
  if (zip_stat_index(zip_->archive(), member, 0, &facts) != 0)
    return absl::InvalidArgumentError(zip_strerror(zip_->archive()));
  LOCALMASS_RETURN_IF_ERROR(CheckNpy(header, facts.size));
  FileBytes bytes;
  if (facts.comp_method == ZIP_CM_STORE) {
    LOCALMASS_ASSIGN_OR_RETURN(const uint64_t start, zip_->StartOf(member));
    bytes = file_.Part(start, std::min(facts.size, facts.comp_size));
    if (facts.size <= kBytesAtATime ||
        Product(header.shape) / kMostReadForAChecksum <= wanted) {
      int64_t done = 0;
      LOCALMASS_RETURN_IF_ERROR(
          zip_->Read(member, facts.size + 1, [&](absl::string_view piece) {
            done += std::ssize(piece);
            if (progress) progress(done, static_cast<int64_t>(facts.size));
            return absl::OkStatus();
          }));
    }
  } else {
    LOCALMASS_ASSIGN_OR_RETURN(bytes, Unpack(member, facts.size, progress));
  }
  file_.Release(0, file_.size());
  LOCALMASS_RETURN_IF_ERROR(CheckNpy(header, bytes.size()));
  return bytes;
}

// It takes room only as the bytes come, since sizes can be forged.
absl::StatusOr<FileBytes> NpzArchive::Unpack(size_t member, uint64_t size,
                                             const ReadProgress& progress) {
  const bool in_memory = size <= kMostUnpackedInMemory - unpacked_in_memory_;
  if (in_memory) unpacked_in_memory_ += size;
  if (!in_memory && scratch_ == nullptr) {
    LOCALMASS_ASSIGN_OR_RETURN(scratch_, ScratchFile::Create());
  }
  const int64_t start = in_memory ? 0 : scratch_->size();
  std::string bytes;
  int64_t done = 0;
  LOCALMASS_RETURN_IF_ERROR(
      zip_->Read(member, size + 1, [&](absl::string_view piece) {
        done += std::ssize(piece);
        if (progress) progress(done, static_cast<int64_t>(size));
        if (!in_memory) return scratch_->Append(piece);
        bytes.append(piece.data(), piece.size());
        return absl::OkStatus();
      }));
  if (in_memory) return FileBytes::Keep(std::move(bytes));
  return scratch_->MapFrom(start);
}

}  // namespace localmass::io
