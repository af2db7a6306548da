#include "client/io/draws/source.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/naming/indexed_name.h"

namespace localmass::io {
namespace {

std::optional<FileFormat> FormatOf(absl::string_view path) {
  constexpr std::pair<absl::string_view, FileFormat> kExtensions[] = {
      {".csv", FileFormat::kTable},
      {".tsv", FileFormat::kTable},
      {".txt", FileFormat::kTable},
      {".dat", FileFormat::kTable},
      {".log", FileFormat::kTable},
      {".p", FileFormat::kTable},
      {".nc", FileFormat::kNetcdf},
      {".nc4", FileFormat::kNetcdf},
      {".npy", FileFormat::kNpy},
      {".npz", FileFormat::kNpz},
      {".safetensors", FileFormat::kSafetensors},
      {".pt", FileFormat::kPyTorch},
      {".pth", FileFormat::kPyTorch},
      {".pth.tar", FileFormat::kPyTorch},
      {".ckpt", FileFormat::kPyTorch},
      {".bin", FileFormat::kPyTorch}};
  for (const auto& [extension, format] : kExtensions) {
    if (absl::EndsWithIgnoreCase(path, extension)) return format;
  }
  return std::nullopt;
}

}  // namespace

// A # that follows no extension belongs to the path.
std::optional<Source> ParseSource(absl::string_view argument) {
  for (size_t end = 0; end <= argument.size(); ++end) {
    if (end < argument.size() && argument[end] != '#') continue;
    const absl::string_view path = argument.substr(0, end);
    if (const std::optional<FileFormat> format = FormatOf(path)) {
      return Source{*format, std::string(path),
                    std::string(absl::ClippedSubstr(argument, end + 1))};
    }
  }
  return std::nullopt;
}

absl::StatusOr<WeightsOption> TakeWeightsOption(std::string& part) {
  using Kind = WeightsOption::Kind;
  WeightsOption option;
  std::vector<absl::string_view> rest;
  // A note's "#weights=NAME" may have been put after a part that was there.
  for (const absl::string_view list : absl::StrSplit(part, '#')) {
    for (absl::string_view entry : core::SplitNames(list)) {
      const bool logarithms = absl::ConsumePrefix(&entry, "log_weights=");
      if (!logarithms && !absl::ConsumePrefix(&entry, "weights=")) {
        rest.push_back(entry);
        continue;
      }
      if (entry.empty() || option.kind != Kind::kAutomatic) {
        return absl::InvalidArgumentError(
            "after the #, give one of weights=NAME, log_weights=NAME and "
            "weights=none");
      }
      option = entry == "none" ? WeightsOption{Kind::kNone}
                               : WeightsOption{logarithms ? Kind::kLogWeights
                                                          : Kind::kWeights,
                                               std::string(entry)};
    }
  }
  part = absl::StrJoin(rest, ",");
  return option;
}

}  // namespace localmass::io
