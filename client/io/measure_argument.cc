#include "client/io/measure_argument.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/io/message_file.h"
#include "client/io/short_form.h"
#include "client/io/text.h"

namespace localmass::io {

absl::StatusOr<v1::Measure> ParseMeasure(absl::string_view text) {
  if (IsShortForm(text)) return ParseShortForm(text);
  if (!absl::StrContains(text, '{')) {
    return absl::InvalidArgumentError(
        "a measure is a family such as 'normal(0, 1)', protobuf text, a "
        ".json or .txtpb file, or a .csv, .tsv, .txt, .dat, .log, .p, .nc, "
        ".npy, .npz or .safetensors file");
  }
  v1::Measure measure;
  absl::Status status =
      ParseProtoText(absl::StripAsciiWhitespace(text), measure);
  if (!status.ok()) return status;
  return measure;
}

absl::StatusOr<v1::Measure> ReadMeasure(const std::string& argument) {
  if (!IsMessageFile(argument)) {
    absl::StatusOr<v1::Measure> measure = ParseMeasure(argument);
    if (!measure.ok()) return At(Quoted(argument), measure.status());
    return measure;
  }
  v1::Measure measure;
  absl::Status status = ReadMessageFile(argument, measure);
  if (!status.ok()) return status;
  return measure;
}

}  // namespace localmass::io
