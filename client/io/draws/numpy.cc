#include "client/io/draws/numpy.h"

#include <zip.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/io/draws/arrays.h"
#include "client/io/draws/npy.h"
#include "client/io/draws/select.h"
#include "client/io/text.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

// A first axis up to this long, before a longer one, may well be the chains.
constexpr int64_t kPlausibleChains = 64;

enum class Order { kUnstated, kDraws, kChainsDraws, kDrawsChains };

absl::StatusOr<Order> ParseOrder(absl::string_view axes) {
  if (axes.empty()) return Order::kUnstated;
  if (axes == "draws") return Order::kDraws;
  if (axes == "chains" || axes == "chains,draws") return Order::kChainsDraws;
  if (axes == "draws,chains") return Order::kDrawsChains;
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(axes),
                   " after the # must be draws or chains, or draws,chains; "
                   "pick arrays with --select"));
}

std::string Describe(const Variable& array) {
  return absl::StrCat(array.name.empty() ? "the array" : array.name,
                      " has the shape ", ShapeText(array.shape));
}

absl::Status CheckLeadingAxes(const Variable& array, const Variable& first,
                              Order order, int64_t leading) {
  if (std::ssize(array.shape) < leading) {
    return absl::InvalidArgumentError(
        Describe(array) + ", with no axis of draws; --select other arrays");
  }
  if (!std::equal(array.shape.begin(), array.shape.begin() + leading,
                  first.shape.begin())) {
    return absl::InvalidArgumentError(
        absl::StrCat(Describe(first), " and ", Describe(array),
                     "; --select arrays of the same draws"));
  }
  if (order == Order::kUnstated && array.shape.size() > 1 &&
      array.shape[0] > 0 && array.shape[0] <= kPlausibleChains &&
      array.shape[0] < array.shape[1]) {
    return absl::InvalidArgumentError(
        Describe(array) +
        ", whose first axis could be chains or draws; add #chains or #draws "
        "to the file's name");
  }
  return absl::OkStatus();
}

// A run nearly always has more draws than chains.
void NoteAnUnlikelyOrder(const std::vector<int64_t>& shape, Order order,
                         bool all_could_be_chains,
                         std::vector<std::string>& notes) {
  constexpr char kOtherOrder[] =
      "; if the draws come first and then the chains, as from emcee or "
      "CmdStanPy, write #draws,chains after the file's name.";
  if (order == Order::kChainsDraws && shape[0] > shape[1]) {
    notes.push_back(absl::StrCat("Read as ", shape[0], " chains of ", shape[1],
                                 " draws", kOtherOrder));
  } else if (order == Order::kDrawsChains && shape[0] < shape[1]) {
    notes.push_back(absl::StrCat(
        "Read as ", shape[1], " chains of ", shape[0],
        " draws; if the chains come first, write #chains after the file's "
        "name."));
  } else if (order == Order::kUnstated && all_could_be_chains) {
    notes.push_back(absl::StrCat(
        "Read as one chain of ", shape[0], " draws, each of the shape ",
        ShapeText(absl::MakeSpan(shape).subspan(1)), kOtherOrder));
  }
}

// `arrays` have their whole shapes, with the chains and draws.
absl::StatusOr<SelectedDraws> ReadArrays(const std::vector<Variable>& arrays,
                                         absl::string_view axes,
                                         const DrawsOptions& options,
                                         ReadArray read) {
  LOCALMASS_ASSIGN_OR_RETURN(const Order order, ParseOrder(axes));
  const int64_t leading =
      order == Order::kChainsDraws || order == Order::kDrawsChains ? 2 : 1;
  Offer offer{arrays};
  for (Variable& variable : offer.variables) {
    std::vector<int64_t>& shape = variable.shape;
    shape.erase(shape.begin(),
                shape.begin() + std::min(leading, std::ssize(shape)));
  }
  std::vector<std::string> notes;
  LOCALMASS_ASSIGN_OR_RETURN(
      const std::optional<Weights> weights,
      FindWeights(NameSource::kAnyones, options, offer, notes));
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<Pick> picks,
                             Select(offer, options, notes));

  const Variable& first = arrays[picks.front().source];
  // An archive of vectors has no such look, unless several are of one length.
  bool all_could_be_chains = first.shape.size() > 2 || picks.size() > 1;
  for (const Pick& pick : picks) {
    const Variable& array = arrays[pick.source];
    LOCALMASS_RETURN_IF_ERROR(CheckLeadingAxes(array, first, order, leading));
    all_could_be_chains = all_could_be_chains && array.shape.size() > 1 &&
                          array.shape[1] == first.shape[1] &&
                          (array.shape.size() > 2 || !array.name.empty());
  }
  if (weights) {
    LOCALMASS_RETURN_IF_ERROR(
        CheckLeadingAxes(arrays[weights->source], first, order, leading));
  }
  NoteAnUnlikelyOrder(first.shape, order, all_could_be_chains, notes);

  DrawAxes draw_axes{leading == 2 ? first.shape[0] : 1,
                     first.shape[leading - 1]};
  if (order == Order::kDrawsChains)
    std::swap(draw_axes.chains, draw_axes.draws);
  const auto read_chains_first =
      [&](size_t source) -> absl::StatusOr<std::vector<double>> {
    absl::StatusOr<std::vector<double>> values = read(source);
    if (!values.ok() || order != Order::kDrawsChains) return values;
    return Transpose(*std::move(values),
                     {draw_axes.draws, draw_axes.chains,
                      Product(offer.variables[source].shape)},
                     {1, 0, 2});
  };
  LOCALMASS_ASSIGN_OR_RETURN(
      SelectedDraws sample,
      GatherDraws(offer.variables, picks, weights, draw_axes,
                  options.drop_missing, read_chains_first));
  sample.notes.insert(sample.notes.begin(), notes.begin(), notes.end());
  return sample;
}

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

absl::StatusOr<Archive> OpenArchive(absl::string_view file) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source =
      zip_source_buffer_create(file.data(), file.size(), 0, &error);
  Archive archive(zip_open_from_source(source, ZIP_RDONLY, &error),
                  zip_discard);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive != nullptr) return archive;
  zip_source_free(source);
  return absl::InvalidArgumentError(
      "it is not a whole archive from numpy.savez: " + cause);
}

// At most `limit` bytes. Grows as they come, since sizes can be forged.
absl::StatusOr<std::string> ReadMember(zip_t* archive, size_t member,
                                       size_t limit) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive, member, 0), zip_fclose);
  if (file == nullptr) return absl::InvalidArgumentError(zip_strerror(archive));
  std::string bytes;
  while (bytes.size() < limit) {
    const size_t size = bytes.size();
    bytes.resize(size + std::min<size_t>(limit - size, 1 << 20));
    const zip_int64_t count =
        zip_fread(file.get(), &bytes[size], bytes.size() - size);
    if (count < 0) {
      return absl::InvalidArgumentError(zip_file_strerror(file.get()));
    }
    bytes.resize(size + count);
    if (count == 0) break;
  }
  return bytes;
}

absl::StatusOr<std::vector<double>> DecodeMember(zip_t* archive, size_t member,
                                                 const NpyHeader& header) {
  zip_stat_t stat;
  if (zip_stat_index(archive, member, 0, &stat) != 0) {
    return absl::InvalidArgumentError(zip_strerror(archive));
  }
  absl::Status status = CheckNpy(header, stat.size);
  if (!status.ok()) return status;
  // libzip checks the CRC only on a read past the end.
  const auto bytes = ReadMember(archive, member, stat.size + 1);
  if (!bytes.ok()) return bytes.status();
  return DecodeNpy(header, *bytes);
}

}  // namespace

absl::StatusOr<SelectedDraws> ParseNpyDraws(absl::string_view file,
                                            absl::string_view axes,
                                            const DrawsOptions& options) {
  const absl::StatusOr<NpyHeader> header = ParseNpyHeader(file);
  if (!header.ok()) return header.status();
  absl::Status status = CheckNpy(*header, file.size());
  if (!status.ok()) return status;
  return ReadArrays({{"", header->shape}}, axes, options,
                    [&](size_t) { return DecodeNpy(*header, file); });
}

absl::StatusOr<SelectedDraws> ParseNpzDraws(absl::string_view file,
                                            absl::string_view axes,
                                            const DrawsOptions& options) {
  const absl::StatusOr<Archive> opened = OpenArchive(file);
  if (!opened.ok()) return opened.status();
  zip_t* archive = opened->get();
  std::vector<Variable> arrays;
  std::vector<NpyHeader> headers;
  std::set<absl::string_view> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const absl::string_view name = absl::StripSuffix(
        absl::NullSafeStringView(zip_get_name(archive, i, 0)), ".npy");
    if (name.empty() || !names.insert(name).second) {
      return absl::InvalidArgumentError(
          "an array's name is empty or repeated: " + Quoted(name));
    }
    const auto start = ReadMember(archive, i, NpyHeader::kMaxBytes);
    if (!start.ok()) return At(Quoted(name), start.status());
    absl::StatusOr<NpyHeader> header = ParseNpyHeader(*start);
    if (!header.ok()) return At(Quoted(name), header.status());
    arrays.push_back({std::string(name), header->shape});
    headers.push_back(*std::move(header));
  }
  return ReadArrays(arrays, axes, options, [&](size_t member) {
    auto values = DecodeMember(archive, member, headers[member]);
    if (!values.ok()) values = At(Quoted(arrays[member].name), values.status());
    return values;
  });
}

}  // namespace localmass::io
