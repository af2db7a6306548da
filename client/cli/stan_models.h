#ifndef LOCALMASS_CLIENT_CLI_STAN_MODELS_H_
#define LOCALMASS_CLIENT_CLI_STAN_MODELS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/progress.h"
#include "client/stan/model.h"

namespace localmass::cli {

// The Stan programs on one command line, which it evaluates for the service.
class StanModels {
 public:
  // `progress` shows that a program is being compiled.
  StanModels(uint64_t seed, Progress& progress)
      : seed_(static_cast<uint32_t>(seed)), progress_(progress) {}

  struct Added {
    v1::Measure measure;
    int parameter_variables;  // The rest of its variables are transformed.
  };
  absl::StatusOr<Added> Add(const stan::StanFiles& files, bool needs_constants);

  // For the call's options.
  std::vector<ModelFunctions> Functions() const;

  // ", 12,000 gradients", or nothing without a model. Any thread may ask.
  std::string Effort() const;

  // Adds Stan's reason to a failure, where it rejected every point.
  absl::Status Explained(const absl::Status& failure) const;

 private:
  uint32_t seed_;
  Progress& progress_;
  std::vector<std::unique_ptr<stan::StanModel>> models_;
};

}  // namespace localmass::cli

#endif  // LOCALMASS_CLIENT_CLI_STAN_MODELS_H_
