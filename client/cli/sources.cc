#include "client/cli/sources.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/flag_values.h"
#include "client/report/number_text.h"
#include "client/stan/argument.h"

namespace localmass::cli {
namespace {

class UnweightedSource final : public parts::CoordinateSource {
 public:
  explicit UnweightedSource(SharedSource draws) : draws_(std::move(draws)) {}

  int64_t dimension() const override { return draws_->dimension(); }
  const std::vector<core::Variable>& variables() const override {
    return draws_->variables();
  }
  int64_t numbers_per_coordinate() const override {
    return draws_->numbers_per_coordinate();
  }
  bool is_draws() const override { return true; }

  absl::StatusOr<v1::Measure> Take(
      absl::Span<const parts::Run> runs) const override {
    absl::StatusOr<v1::Measure> part = draws_->Take(runs);
    if (part.ok()) part->mutable_draws()->clear_log_weights();
    return part;
  }

 private:
  SharedSource draws_;
};

}  // namespace

bool SplitsIntoParts(const Options& options) {
  if (options.at_mode || !options.derivation.empty() ||
      stan::ParseArgument(options.measure) ||
      stan::ParseArgument(options.approximation)) {
    return false;
  }
  if (options.command == Command::kAudit) return !options.pooled;
  return options.command == Command::kMass && (options.each || options.pooled);
}

SharedSource TakeAsSource(v1::Measure& measure) {
  struct Owner {
    v1::Measure measure;
    std::unique_ptr<parts::CoordinateSource> view;
  };
  const auto owner = std::make_shared<Owner>();
  owner->measure.Swap(&measure);
  owner->view = parts::SourceOf(owner->measure);
  if (owner->view != nullptr) return {owner, owner->view.get()};
  measure.Swap(&owner->measure);
  return nullptr;
}

SharedSource Unweighted(SharedSource draws) {
  return std::make_shared<UnweightedSource>(std::move(draws));
}

absl::Status TooLargeToSend(const Options& options, absl::string_view cause) {
  const int limit = options.client.max_request_bytes;
  std::string message = absl::StrCat(
      cause, ". This cannot be cut into parts, so it must fit in ",
      report::Rounded(limit / 1048576.0, 4), " MiB. Keep less with --select");
  if (limit < kLargestMessage) {
    absl::StrAppend(&message, ", or raise --max-request-size",
                    options.server.empty() ? "" : " here and on the server");
  }
  return absl::InvalidArgumentError(message);
}

}  // namespace localmass::cli
