#include "client/cpp/model_replies.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "client/cpp/submessages.h"
#include "core/exec/limits.h"

namespace localmass::internal {
namespace {

// What a function leaves unwritten counts as a rejection.
absl::Span<double> FreshOutput(google::protobuf::RepeatedField<double>& field,
                               int64_t size) {
  field.Clear();
  field.Resize(static_cast<int>(size),
               std::numeric_limits<double>::quiet_NaN());
  return {field.mutable_data(), static_cast<size_t>(size)};
}

absl::Status UnfitQuery() {
  return absl::InternalError(
      "the server sent a query that does not fit the request's models");
}

// Whether a query holds rows of `from` numbers, whose images of `to` numbers
// fit in a reply.
bool IsBlockOf(const v1::Matrix& points, int64_t from, int64_t to) {
  return from > 0 && to > 0 && points.columns() == from &&
         points.values_size() % from == 0 &&
         points.values_size() / from == points.rows() &&
         points.rows() <= core::kMostNumbersInBlock / to;
}

}  // namespace

absl::StatusOr<RequestModels> RequestModels::Find(
    const google::protobuf::Message& request,
    absl::Span<const ModelFunctions> functions) {
  RequestModels models(functions);
  if (absl::Status status = models.Search(request); !status.ok()) return status;
  return models;
}

absl::Status RequestModels::Search(const google::protobuf::Message& message) {
  absl::Status status;
  if (message.GetDescriptor() == v1::LogDensity::descriptor())
    status = Add(static_cast<const v1::LogDensity&>(message));
  AllSubmessages(message, [&](const google::protobuf::Message& child) {
    status.Update(Search(child));
    return status.ok();
  });
  return status;
}

absl::Status RequestModels::Add(const v1::LogDensity& law) {
  const uint32_t index = law.model();
  const auto refusal = [&](absl::string_view problem) {
    return absl::InvalidArgumentError(
        absl::StrCat("the request's log density needs CallOptions::models[",
                     index, "], which ", problem));
  };
  if (index >= functions_.size()) return refusal("is missing");
  const ModelFunctions& functions = functions_[index];
  if (!functions.evaluate) return refusal("has no evaluate");
  if (law.has_mapping() && !(functions.constrain && functions.unconstrain))
    return refusal("lacks constrain or unconstrain, for its mapping");
  const Sizes sizes = {law.dimension(), law.mapping().parameters(),
                       law.mapping().transformed_parameters()};
  if (sizes_.emplace(index, sizes).first->second != sizes)
    return refusal("serves another log density of a different size");
  return absl::OkStatus();
}

absl::Status RequestModels::Reply(const v1::ModelQuery& query,
                                  v1::ModelReply& reply) const {
  const auto found = sizes_.find(query.model());
  if (found == sizes_.end()) return UnfitQuery();
  const Sizes& sizes = found->second;
  const ModelFunctions& functions = functions_[query.model()];
  const v1::Matrix& points = query.points();
  const auto map = [&](const ModelFunctions::Map& function, int64_t from,
                       int64_t to) {
    if (!IsBlockOf(points, from, to)) return UnfitQuery();
    reply.clear_log_densities();
    return function(points.values(),
                    FreshOutput(*reply.mutable_values(), points.rows() * to));
  };
  switch (query.kind()) {
    case v1::ModelQuery::KIND_EVALUATE:
      if (!IsBlockOf(points, sizes.dimension, sizes.dimension)) break;
      return functions.evaluate(
          points.values(),
          FreshOutput(*reply.mutable_log_densities(), points.rows()),
          FreshOutput(*reply.mutable_values(), points.values_size()));
    case v1::ModelQuery::KIND_CONSTRAIN:
      if (sizes.parameters <= 0) break;
      return map(functions.constrain, sizes.dimension,
                 sizes.parameters + sizes.transformed_parameters);
    case v1::ModelQuery::KIND_UNCONSTRAIN:
      return map(functions.unconstrain, sizes.parameters, sizes.dimension);
    default:
      break;
  }
  return UnfitQuery();
}

}  // namespace localmass::internal
