#ifndef CORE_POSTERIOR_POSTERIOR_LAW_H_
#define CORE_POSTERIOR_POSTERIOR_LAW_H_

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/posterior/form.h"

namespace localmass::core {

// A posterior, which is normalised when that is first needed.
class PosteriorLaw final : public AbstractPosterior {
 public:
  // It will be normalised with this context's tolerance, seed and budget. Its
  // refusals are placed within the field `path`, unless that is empty.
  PosteriorLaw(PosteriorDefinition definition, const Context& context,
               std::string path);

  // Takes only the threads and the interruption from `context`.
  absl::Status Normalise(const Context& context) const override;
  const LineMeasure& line() const override { return *form().line; }
  absl::StatusOr<Measure> ForMarginals(const Context& context) const override;

  const PosteriorDefinition& definition() const { return definition_; }
  // Every public call starts with NormalisePosteriors, so that this is known.
  const PosteriorForm& form() const { return form_.value(); }

 private:
  absl::Status Placed(const absl::Status& status) const;

  PosteriorDefinition definition_;
  Context accuracy_;
  std::string path_;
  mutable std::mutex mutex_;
  mutable std::optional<PosteriorForm> form_;
};

// Null unless the measure is a posterior.
inline const PosteriorLaw* AsPosterior(const Measure& measure) {
  const auto* node = As<PosteriorNode>(measure);
  return node ? static_cast<const PosteriorLaw*>(node->law.get()) : nullptr;
}

}  // namespace localmass::core

#endif  // CORE_POSTERIOR_POSTERIOR_LAW_H_
