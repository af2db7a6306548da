#include "client/stan/model.h"

#include <dlfcn.h>

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/functional/bind_front.h"
#include "absl/memory/memory.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/io/draws/columns.h"
#include "client/io/text.h"
#include "client/stan/compile.h"
#include "client/stan/messages.h"
#include "core/exec/limits.h"
#include "core/exec/status_macros.h"

namespace localmass::stan {

// The functions of bridge.cc. Their library is never unloaded, since threads
// keep its autodiff stacks until they end.
struct StanModel::Bridge {
  using Map = int(void*, int, int64_t, const double*, double*);

  bool Load(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    const auto find = [library]<typename F>(const char* name, F*& function) {
      function = reinterpret_cast<F*>(
          dlsym(library, absl::StrCat("localmass_stan_", name).c_str()));
      return function != nullptr;
    };
    return library != nullptr && find("open", open) && find("close", close) &&
           find("drop_constants", drop_constants) && find("error", error) &&
           find("rejection", rejection) && find("dimension", dimension) &&
           find("names", names) && find("evaluate", evaluate) &&
           find("constrain", constrain) && find("unconstrain", unconstrain);
  }

  void* (*open)(const char*, uint32_t);
  void (*close)(void*);
  void (*drop_constants)(void*);
  const char* (*error)();
  const char* (*rejection)(void*);
  int64_t (*dimension)(void*);
  const char* (*names)(void*, int);
  int (*evaluate)(void*, int, int64_t, const double*, double*, double*);
  Map* constrain;
  Map* unconstrain;
};

namespace {

int ThreadCount() {
  const char* setting = std::getenv("STAN_NUM_THREADS");
  int threads = 0;
  if (setting != nullptr && absl::SimpleAtoi(setting, &threads) && threads > 0)
    return threads;
  return static_cast<int>(std::thread::hardware_concurrency());
}

absl::StatusOr<std::string> ReadData(const std::string& path) {
  if (path.empty()) return "{}";
  if (absl::EndsWithIgnoreCase(path, ".R") ||
      absl::EndsWithIgnoreCase(path, ".rdump")) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, ": the data must be JSON, as write_stan_json writes it in ",
        "CmdStanR and CmdStanPy"));
  }
  absl::StatusOr<std::string> text = io::ReadTextFile(path);
  if (!text.ok()) return io::At(path, text.status());
  return text;
}

std::vector<std::string> SplitColumns(const char* names) {
  return absl::StrSplit(names, ',', absl::SkipEmpty());
}

}  // namespace

absl::StatusOr<std::unique_ptr<StanModel>> StanModel::Open(
    const StanFiles& files, uint32_t seed,
    absl::FunctionRef<void()> on_compiling) {
  // A misspelt name must not wait for the compiler.
  LOCALMASS_RETURN_IF_ERROR(
      io::At(files.program, io::ReadTextFile(files.program).status()));
  LOCALMASS_ASSIGN_OR_RETURN(const std::string data, ReadData(files.data));
  const absl::StatusOr<std::string> library =
      Compile(files.program, on_compiling);
  if (!library.ok()) return io::At(files.program, library.status());
  auto bridge = std::make_unique<Bridge>();
  if (!bridge->Load(*library)) {
    return absl::FailedPreconditionError(
        absl::StrCat(files.program, ": its library does not load (", dlerror(),
                     "); delete that file to have it compiled again"));
  }
  auto model =
      absl::WrapUnique(new StanModel(files.program, std::move(bridge)));
  model->handle_ = model->bridge_->open(data.c_str(), seed);
  if (model->handle_ == nullptr) {
    return absl::InvalidArgumentError(
        DataMessage(files, model->bridge_->error()));
  }
  LOCALMASS_RETURN_IF_ERROR(io::At(files.program, model->Describe()));
  return model;
}

StanModel::StanModel(std::string program, std::unique_ptr<Bridge> bridge)
    : program_(std::move(program)),
      bridge_(std::move(bridge)),
      threads_(ThreadCount()) {}

StanModel::~StanModel() { bridge_->close(handle_); }

void StanModel::DropConstants() { bridge_->drop_constants(handle_); }

absl::Status StanModel::Describe() {
  const int64_t dimension = bridge_->dimension(handle_);
  if (dimension == 0) return absl::InvalidArgumentError("it has no parameters");
  // The service's own refusal would not speak of Stan.
  if (dimension > core::kMostModelDimensions) {
    return absl::InvalidArgumentError(
        absl::StrCat("it has ", dimension, " free parameters, and at most ",
                     core::kMostModelDimensions, " are supported"));
  }
  const size_t parameters = SplitColumns(bridge_->names(handle_, 0)).size();
  const std::vector<std::string> names =
      SplitColumns(bridge_->names(handle_, 1));
  std::vector<size_t> all(names.size());
  std::iota(all.begin(), all.end(), 0);
  LOCALMASS_ASSIGN_OR_RETURN(const io::ColumnVariables grouped,
                             io::GroupColumns(names, all));
  for (size_t i = 0; i < grouped.variables.size(); ++i) {
    const io::Variable& each = grouped.variables[i];
    v1::Variable& variable = *measure_.add_variables();
    variable.set_name(each.name);
    variable.mutable_shape()->Add(each.shape.begin(), each.shape.end());
    for (const std::string& label : each.labels) variable.add_labels(label);
    if (columns_.size() < parameters) ++parameter_variables_;
    absl::c_copy(grouped.columns[i], std::back_inserter(columns_));
  }
  v1::LogDensity& density = *measure_.mutable_log_density();
  density.set_dimension(dimension);
  density.mutable_mapping()->set_parameters(static_cast<int64_t>(parameters));
  density.mutable_mapping()->set_transformed_parameters(
      static_cast<int64_t>(names.size() - parameters));
  return absl::OkStatus();
}

ModelFunctions StanModel::Functions() {
  return {.evaluate = absl::bind_front(&StanModel::Evaluate, this),
          .constrain = absl::bind_front(&StanModel::Constrain, this),
          .unconstrain = absl::bind_front(&StanModel::Unconstrain, this)};
}

absl::Status StanModel::Evaluate(absl::Span<const double> points,
                                 absl::Span<double> log_densities,
                                 absl::Span<double> gradients) {
  const int64_t rows = std::ssize(log_densities);
  const int code = bridge_->evaluate(handle_, threads_, rows, points.data(),
                                     log_densities.data(), gradients.data());
  gradients_ += rows;
  if (!has_density_) {
    has_density_ = absl::c_any_of(
        log_densities, [](double value) { return std::isfinite(value); });
    rejection_ = has_density_ ? "" : PlainLine(bridge_->rejection(handle_));
  }
  return StatusOf(code);
}

absl::Status StanModel::Constrain(absl::Span<const double> points,
                                  absl::Span<double> values) {
  const size_t width = columns_.size();
  std::vector<double> in_stans_order(values.size());
  const int code = bridge_->constrain(
      handle_, threads_, static_cast<int64_t>(values.size() / width),
      points.data(), in_stans_order.data());
  for (size_t row = 0; row < values.size(); row += width) {
    for (size_t i = 0; i < width; ++i)
      values[row + i] = in_stans_order[row + columns_[i]];
  }
  return StatusOf(code);
}

absl::Status StanModel::Unconstrain(absl::Span<const double> parameters,
                                    absl::Span<double> points) {
  const size_t width = measure_.log_density().mapping().parameters();
  std::vector<double> in_stans_order(parameters.size());
  for (size_t row = 0; row < parameters.size(); row += width) {
    for (size_t i = 0; i < width; ++i)
      in_stans_order[row + columns_[i]] = parameters[row + i];
  }
  const int code = bridge_->unconstrain(
      handle_, threads_, static_cast<int64_t>(parameters.size() / width),
      in_stans_order.data(), points.data());
  if (!has_density_) rejection_ = PlainLine(bridge_->rejection(handle_));
  return StatusOf(code);
}

absl::Status StanModel::StatusOf(int code) const {
  if (code == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(program_, ": ", PlainLine(bridge_->error())));
}

}  // namespace localmass::stan
