#include "client/io/draws/numpy.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/io/draws/arrays.h"
#include "client/io/draws/npy.h"
#include "client/io/draws/npz.h"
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

// Gives an array's file, of which so many numbers are wanted.
using OpenArray = absl::FunctionRef<absl::StatusOr<FileBytes>(
    size_t member, int64_t wanted, const ReadProgress& progress)>;

// Opening the arrays takes `share_of_opening` of the time.
absl::StatusOr<SelectedDraws> ReadArrays(
    absl::Span<const NpzArchive::Member> members, absl::string_view axes,
    const DrawsOptions& options, double share_of_opening, OpenArray open) {
  // With their whole shapes, which have the chains and draws.
  std::vector<Variable> arrays;
  for (const NpzArchive::Member& member : members)
    arrays.push_back({member.name, member.header.shape});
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
  draw_axes.draws_first = order == Order::kDrawsChains;
  if (draw_axes.draws_first) std::swap(draw_axes.chains, draw_axes.draws);
  const int64_t rows = Product({draw_axes.chains, draw_axes.draws});
  LOCALMASS_RETURN_IF_ERROR(
      CheckLimit(Product({rows, Dimension(picks)}), options.max_numbers));

  std::map<size_t, int64_t> wanted;  // Of each draw of an array.
  for (const Pick& pick : picks)
    wanted[pick.source] += Product(pick.variable.shape);
  if (weights) wanted[weights->source] = 1;
  std::map<size_t, FileBytes> files;
  const double step = share_of_opening / static_cast<double>(wanted.size());
  for (const auto& [source, numbers] : wanted) {
    const double done = step * static_cast<double>(files.size());
    LOCALMASS_ASSIGN_OR_RETURN(
        files[source], open(source, Product({rows, numbers}),
                            StageOf(options.progress, done, done + step)));
  }
  const auto read = [&](size_t source,
                        const Box& box) -> absl::StatusOr<std::vector<double>> {
    return DecodeNpy(members[source].header, files[source],
                     Box(box.begin() + (2 - leading), box.end()));
  };
  DrawsOptions for_values = options;
  for_values.progress = StageOf(options.progress, share_of_opening, 1);
  LOCALMASS_ASSIGN_OR_RETURN(SelectedDraws sample,
                             GatherDraws(offer.variables, picks, weights,
                                         draw_axes, for_values, read));
  sample.notes.insert(sample.notes.begin(), notes.begin(), notes.end());
  return sample;
}

}  // namespace

absl::StatusOr<SelectedDraws> ParseNpyDraws(const FileBytes& file,
                                            absl::string_view axes,
                                            const DrawsOptions& options) {
  LOCALMASS_ASSIGN_OR_RETURN(const NpyHeader header,
                             ParseNpyHeader(file.view()));
  LOCALMASS_RETURN_IF_ERROR(CheckNpy(header, file.size()));
  return ReadArrays({{"", header}}, axes, options, /*share_of_opening=*/0,
                    [&](size_t, int64_t, const ReadProgress&) {
                      return absl::StatusOr<FileBytes>(file);
                    });
}

absl::StatusOr<SelectedDraws> ParseNpzDraws(const FileBytes& file,
                                            absl::string_view axes,
                                            const DrawsOptions& options) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::shared_ptr<NpzArchive> archive,
                             NpzArchive::Open(file));
  const auto open = [&](size_t member, int64_t wanted,
                        const ReadProgress& progress) {
    absl::StatusOr<FileBytes> bytes =
        archive->Extract(member, wanted, progress);
    if (!bytes.ok())
      bytes = At(Quoted(archive->members()[member].name), bytes.status());
    return bytes;
  };
  return ReadArrays(archive->members(), axes, options,
                    /*share_of_opening=*/0.5, open);
}

}  // namespace localmass::io
