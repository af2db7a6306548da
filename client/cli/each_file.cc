#include "client/cli/each_file.h"

#include <cmath>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/io/draws/files.h"
#include "client/io/draws/source.h"
#include "client/report/number_text.h"
#include "core/exec/status_macros.h"

namespace localmass::cli {

absl::Status CheckInputIsSpared(const Options& options) {
  if (options.arrays_file.empty()) return absl::OkStatus();
  for (const std::string& argument : {options.measure, options.start}) {
    const std::optional<io::Source> source = io::ParseSource(argument);
    const auto paths = io::ExpandGlob(source ? source->path : argument);
    if (!paths.ok()) continue;  // The reader will say why.
    for (const std::string& path : *paths) {
      std::error_code absent;
      if (!std::filesystem::equivalent(path, options.arrays_file, absent))
        continue;
      return absl::InvalidArgumentError(absl::StrCat(
          "--save would overwrite the input ", path, "; name another file"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<EachFile> EachFile::Open(const std::string& path,
                                        const report::EachQuestion& question) {
  std::vector<io::SavedArray> arrays;
  for (const report::VariableBalls& balls : question.variables) {
    io::SavedArray array = {balls.variable().name, balls.Shape()};
    if (question.radii.size() > 1)
      array.shape.push_back(std::ssize(question.radii));
    if (question.threshold) array.type = io::SavedArray::Type::kBool;
    arrays.push_back(std::move(array));
  }
  EachFile file;
  file.path_ = path;
  file.question_ = &question;
  LOCALMASS_ASSIGN_OR_RETURN(file.writer_,
                             io::ArrayWriter::Open(path, std::move(arrays)));
  return file;
}

absl::Status EachFile::Add(const report::PackedMasses& masses) {
  is_undetermined_ |= masses.lists().undetermined();
  if (!question_->threshold) {
    return writer_->Append(
        {reinterpret_cast<const char*>(masses.lists().log_masses().data()),
         masses.size() * sizeof(double)});
  }
  const double log_threshold = std::log(*question_->threshold);
  std::string mask(masses.size(), 0);
  for (int i = 0; i < masses.size(); ++i) {
    mask[i] = static_cast<char>(masses.Against(log_threshold, i) ==
                                report::Passes::kYes);
  }
  return writer_->Append(mask);
}

absl::StatusOr<std::string> EachFile::Commit(
    const report::EachSummary& summary) {
  // A mask rests on the intervals, which hold even then.
  if (is_undetermined_ && !question_->threshold) {
    return absl::FailedPreconditionError(
        path_ + " was not written, since the masses are undetermined");
  }
  LOCALMASS_RETURN_IF_ERROR(writer_->Commit());
  if (!question_->threshold)
    return path_ + " holds the natural logarithms of the masses.";
  int64_t undecided = 0;
  for (size_t radius = 0; radius < question_->radii.size(); ++radius)
    undecided += summary.TotalOf(radius).undecided;
  return absl::StrCat(
      path_, " holds a mask. True is near the center: a mass of at least ",
      report::Exact(*question_->threshold), ". The rest is false",
      undecided > 0
          ? absl::StrCat(", with the ", report::Count(undecided), " undecided.")
          : ".");
}

}  // namespace localmass::cli
