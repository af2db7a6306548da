#include "client/io/draws/shards.h"

#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/io/draws/files.h"
#include "client/io/draws/npz.h"
#include "client/io/draws/safetensors.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

absl::StatusOr<Tensors> TensorsOfArchive(const FileBytes& file) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::shared_ptr<NpzArchive> archive,
                             NpzArchive::Open(file));
  Tensors tensors;
  for (size_t i = 0; i < archive->members().size(); ++i) {
    const NpyHeader& header = archive->members()[i].header;
    tensors[archive->members()[i].name] = {
        header.type, NumpyType(header.type), header.shape, header.column_major,
        [archive, i](int64_t wanted) -> absl::StatusOr<FileBytes> {
          LOCALMASS_ASSIGN_OR_RETURN(const FileBytes member,
                                     archive->Extract(i, wanted));
          return member.Part(archive->members()[i].header.bytes);
        }};
  }
  return tensors;
}

absl::Status AddShard(const std::string& path, FileFormat format,
                      Shards& shards) {
  LOCALMASS_ASSIGN_OR_RETURN(const FileBytes file, FileBytes::Map(path));
  LOCALMASS_ASSIGN_OR_RETURN(Tensors tensors, format == FileFormat::kNpz
                                                  ? TensorsOfArchive(file)
                                                  : ParseSafetensors(file));
  shards.tensors.merge(tensors);
  for (const auto& [name, tensor] : tensors) shards.repeated.push_back(name);
  return absl::OkStatus();
}

// The 3 of "model-00001-of-00003.safetensors", or 0.
size_t PromisedShards(absl::string_view path) {
  constexpr absl::string_view kOf = "-of-";
  path = absl::StripSuffix(path, ".safetensors");
  const size_t mark = path.rfind(kOf);
  size_t count = 0;
  return mark != path.npos &&
                 absl::SimpleAtoi(path.substr(mark + kOf.size()), &count)
             ? count
             : 0;
}

}  // namespace

absl::StatusOr<Shards> OpenShards(const std::string& pattern,
                                  FileFormat format) {
  const auto paths = ExpandGlob(pattern);
  if (!paths.ok()) return At(pattern, paths.status());
  Shards shards;
  for (const std::string& path : *paths) {
    LOCALMASS_RETURN_IF_ERROR(At(path, AddShard(path, format, shards)));
  }
  if (const size_t promised = PromisedShards(paths->front());
      promised > paths->size()) {
    shards.notes.push_back(absl::StrCat(
        "Read only ", paths->size(), " of the network's ", promised,
        " shards. To read them all, give a glob in quotes."));
  }
  return shards;
}

}  // namespace localmass::io
