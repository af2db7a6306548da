#ifndef LOCALMASS_CLIENT_IO_MODEL_MODEL_H_
#define LOCALMASS_CLIENT_IO_MODEL_MODEL_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/model/options.h"
#include "localmass/v1/model.pb.h"

// Models from tables of data. The rules are in docs/command-line.md.
namespace localmass::io {

struct TableText {
  std::string name;  // For messages.
  std::string text;
};

struct TableModel {
  v1::AnalyzeModelRequest request;
  // What the model is, as pairs of a heading and its text.
  std::vector<std::vector<std::string>> description;
  // Sentences for the user, such as that rows were left out.
  std::vector<std::string> notes;
  // For each parameter, the scale of its default prior, or 0 if the user chose
  // its prior. Empty if the user chose them all.
  std::vector<double> default_scales;
  // What the service cannot know to warn of.
  std::vector<v1::Warning> warnings;
};

absl::StatusOr<TableModel> MakeModel(const TableText& data,
                                     const std::optional<TableText>& held_out,
                                     const TableModelOptions& options);

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MODEL_MODEL_H_
