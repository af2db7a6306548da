#include "server/handlers/model_messages.h"

#include <algorithm>

#include "core/exec/field_error.h"
#include "core/exec/status_macros.h"
#include "server/admission/wire_scan.h"

namespace localmass::server {
namespace {

int64_t RowsOf(const ModelBlock& block) {
  return std::ssize(block.points) / block.columns;
}

absl::Status TakeList(absl::string_view field,
                      const google::protobuf::RepeatedField<double>& from,
                      absl::Span<double> to, int64_t rows) {
  if (from.size() != std::ssize(to)) {
    return core::FieldError(field, " has ", from.size(),
                            " values; it must have ", to.size(),
                            ", for a query of ", rows, " points");
  }
  std::copy(from.begin(), from.end(), to.begin());
  return absl::OkStatus();
}

}  // namespace

std::string QueryBytes(const ModelBlock& block) {
  v1::RunWithModelResponse message;
  v1::ModelQuery& query = *message.mutable_query();
  query.set_kind(block.kind);
  query.set_model(block.model);
  v1::Matrix& points = *query.mutable_points();
  points.set_rows(RowsOf(block));
  points.set_columns(block.columns);
  points.mutable_values()->Add(block.points.begin(), block.points.end());
  return message.SerializeAsString();
}

absl::Status CheckReplySize(size_t bytes, const ModelBlock& block) {
  // A list that is not packed has a tag on each number.
  constexpr size_t kBytesPerNumber = 9;
  const size_t numbers = block.log_densities.size() + block.values.size();
  if (bytes <= kBytesPerNumber * numbers + kKiB) return absl::OkStatus();
  return core::FieldError("reply", " has ", bytes, " bytes; it must hold ",
                          numbers, " numbers, for a query of ", RowsOf(block),
                          " points");
}

absl::Status ReadReply(absl::string_view bytes, const ModelBlock& block,
                       const Limits& limits) {
  const auto& type = *v1::RunWithModelRequest::descriptor();
  LOCALMASS_ASSIGN_OR_RETURN(const ChosenField chosen, ReadChoice(type, bytes));
  if (chosen.field->number() != v1::RunWithModelRequest::kReplyFieldNumber) {
    return core::FieldError(chosen.field->name(),
                            " came after a query; only a reply may");
  }
  LOCALMASS_RETURN_IF_ERROR(ScanRequest(type, bytes, limits).status());
  v1::ModelReply reply;
  if (!reply.ParseFromArray(chosen.contents.data(),
                            static_cast<int>(chosen.contents.size()))) {
    return core::FieldError("reply", " is not valid protobuf");
  }
  LOCALMASS_RETURN_IF_ERROR(TakeList("reply.log_densities",
                                     reply.log_densities(), block.log_densities,
                                     RowsOf(block)));
  return TakeList("reply.values", reply.values(), block.values, RowsOf(block));
}

}  // namespace localmass::server
