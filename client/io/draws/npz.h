#ifndef LOCALMASS_CLIENT_IO_DRAWS_NPZ_H_
#define LOCALMASS_CLIENT_IO_DRAWS_NPZ_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/draws/npy.h"
#include "client/io/draws/scratch_file.h"
#include "client/io/file_bytes.h"
#include "client/io/progress.h"

namespace localmass::io {

// An archive from numpy.savez or numpy.savez_compressed.
class NpzArchive {
 public:
  struct Member {
    std::string name;
    NpyHeader header;
  };

  // Reads only the arrays' headers.
  static absl::StatusOr<std::shared_ptr<NpzArchive>> Open(FileBytes file);

  explicit NpzArchive(FileBytes file);
  NpzArchive(const NpzArchive&) = delete;
  NpzArchive& operator=(const NpzArchive&) = delete;
  ~NpzArchive();

  const std::vector<Member>& members() const { return members_; }

  // A member's file, which has passed CheckNpy and may outlive the archive. One
  // that is compressed is unpacked. One that is not stays where it is, and has
  // its checksum tested unless only a little of it is `wanted`, in numbers.
  absl::StatusOr<FileBytes> Extract(size_t member, int64_t wanted,
                                    const ReadProgress& progress = nullptr);

 private:
  class Zip;

  absl::StatusOr<FileBytes> Unpack(size_t member, uint64_t size,
                                   const ReadProgress& progress);

  FileBytes file_;
  std::unique_ptr<Zip> zip_;
  std::vector<Member> members_;
  uint64_t unpacked_in_memory_ = 0;
  std::shared_ptr<ScratchFile> scratch_;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_NPZ_H_
