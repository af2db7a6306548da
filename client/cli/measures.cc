#include "client/cli/measures.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "client/cli/bayes_inputs.h"
#include "client/cli/loader.h"
#include "client/io/curve.h"
#include "client/io/draws/read.h"
#include "client/io/text.h"
#include "client/report/layout.h"
#include "client/report/number_text.h"
#include "core/exec/status_macros.h"
#include "localmass/builders.h"

namespace localmass::cli {
namespace {

// Measures without names are derived from only where no other is, since one
// such as normal(0, 1) is usually there to stand for the quantity.
absl::Status ChooseUnnamed(const Derivation& derivation,
                           std::vector<Loaded>& all) {
  const auto is_chosen = [](const Loaded& each) {
    return each.spellings.has_value();
  };
  if (absl::c_any_of(all, is_chosen)) return absl::OkStatus();
  const bool has_several = absl::c_any_of(all, [](const Loaded& each) {
    return each.lacks.ok() && !IsOnTheLine(each.measure);
  });
  for (Loaded& each : all) {
    if (each.lacks.ok() && derivation.UsesOnlyPositions() &&
        !(has_several && IsOnTheLine(each.measure))) {
      each.spellings.emplace();
    }
  }
  if (absl::c_any_of(all, is_chosen)) return absl::OkStatus();
  for (const Loaded& each : all) {
    if (!each.lacks.ok())
      return absl::InvalidArgumentError(each.lacks.message());
  }
  return absl::InvalidArgumentError(
      absl::StrCat("--derive uses ", io::Listed(derivation.Sources()),
                   ", but no measure names its variables; without names, the "
                   "coordinates are w[0], w[1] and so on"));
}

const char* RoleOf(const Options& options, bool is_first) {
  if (options.command == Command::kBayesFactor)
    return is_first ? "posterior" : "prior";
  return is_first ? "target" : "approximation";
}

absl::Status ApplyDerivation(const Options& options, std::vector<Loaded>& all,
                             std::ostream& notes) {
  LOCALMASS_RETURN_IF_ERROR(ChooseUnnamed(options.derivation, all));
  for (Loaded& each : all) {
    if (!each.spellings) {
      notes << report::NoteLines({absl::StrCat(
          "--derive leaves the ", RoleOf(options, &each == all.data()),
          " as it is, since it ",
          each.lacks.ok() ? "names no variables" : "has the quantities already",
          ".")});
      continue;
    }
    LOCALMASS_ASSIGN_OR_RETURN(
        v1::Measure derived,
        options.derivation.Apply(std::move(each.measure), *each.spellings));
    LOCALMASS_ASSIGN_OR_RETURN(
        io::FileMeasure selected,
        io::SelectVariables(std::move(derived),
                            {.select = options.draws.select}));
    each.measure = std::move(selected.measure);
  }
  return absl::OkStatus();
}

Measures AsSources(std::vector<Loaded>& all) {
  for (Loaded& each : all) {
    if (!each.file) each.file = TakeAsSource(each.measure);
  }
  return {.sources = {all[0].file, all.size() > 1 ? all[1].file : nullptr}};
}

absl::StatusOr<Measures> AsMessages(const Options& options,
                                    std::vector<Loaded>& all) {
  int64_t bytes = 0;
  for (Loaded& each : all) {
    // A file was opened before the other measure proved not to split.
    bytes += each.file ? 8 * each.file->dimension() *
                             each.file->numbers_per_coordinate()
                       : static_cast<int64_t>(each.measure.ByteSizeLong());
  }
  if (bytes > options.client.max_request_bytes) {
    return TooLargeToSend(
        options,
        absl::StrCat("the input takes ", report::Count(bytes), " bytes"));
  }
  for (Loaded& each : all) {
    if (each.file) {
      LOCALMASS_ASSIGN_OR_RETURN(each.measure, parts::TakeWhole(*each.file));
    }
    if (options.pooled) each.measure = Pooled(std::move(each.measure));
  }
  Measures measures = {std::move(all[0].measure)};
  if (all.size() == 1) return measures;
  if (options.command == Command::kBayesFactor) {
    measures.prior = std::move(all[1].measure);
  } else {
    measures.approximation = std::move(all[1].measure);
  }
  return measures;
}

// Adds the prior to `all`, which holds the posterior. The service finds a
// posterior's own prior itself, unless --derive is about to hide it.
absl::Status AddPrior(const Options& options, Loader& loader,
                      std::vector<Loaded>& all) {
  if (!options.prior.empty()) {
    LOCALMASS_ASSIGN_OR_RETURN(Loaded prior, loader.Load(options.prior));
    all.push_back(std::move(prior));
    return absl::OkStatus();
  }
  const v1::Measure* whole = &all[0].measure;
  while (whole->has_marginal()) whole = &whole->marginal().measure();
  if (!whole->has_posterior()) {
    return absl::InvalidArgumentError(absl::StrCat(
        io::Quoted(options.measure),
        " does not state its prior; put the prior first, as in bayes-factor "
        "'normal(0, 1)' POSTERIOR"));
  }
  if (options.derivation.empty() || whole != &all[0].measure)
    return absl::OkStatus();
  Loaded prior = {OwnPrior(*whole), nullptr, all[0].spellings, all[0].lacks};
  all.push_back(std::move(prior));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Measures> LoadMeasures(const Options& options,
                                      StanModels& models, std::ostream& notes,
                                      Progress& progress) {
  Loader loader(options, models, notes, progress);
  const bool is_pair = options.command == Command::kCompare ||
                       options.command == Command::kAudit;
  std::vector<Loaded> all(is_pair ? 2 : 1);
  if (is_pair && !options.draws.reweight)
    loader.ReadAhead(options.approximation);
  LOCALMASS_ASSIGN_OR_RETURN(all[0], loader.Load(options.measure));
  if (options.draws.reweight && all[0].file) {
    all[1].file = Unweighted(all[0].file);
  } else if (options.draws.reweight) {
    all[1] = all[0];
    all[1].measure.mutable_draws()->clear_log_weights();
  } else if (is_pair) {
    LOCALMASS_ASSIGN_OR_RETURN(all[1], loader.Load(options.approximation));
  } else if (options.command == Command::kBayesFactor) {
    LOCALMASS_RETURN_IF_ERROR(AddPrior(options, loader, all));
  }
  if (!options.derivation.empty()) {
    LOCALMASS_RETURN_IF_ERROR(ApplyDerivation(options, all, notes));
  } else if (!options.draws.select.empty() && !loader.saw_names()) {
    return absl::InvalidArgumentError(
        "--select needs a measure that names its variables");
  }
  LOCALMASS_RETURN_IF_ERROR(loader.CheckRenames());
  if (!options.prior.empty())
    NoteDoubtfulInputs(options, all[1].measure, all[0].measure, notes);
  if (loader.splits()) return AsSources(all);
  return AsMessages(options, all);
}

absl::StatusOr<v1::MassCurve> LoadCurve(const Options& options,
                                        std::ostream& notes) {
  std::vector<std::string> on_curve;
  absl::StatusOr<v1::MassCurve> curve =
      io::ReadCurve(options.curve_file, on_curve);
  if (!curve.ok()) return curve;
  notes << report::NoteLines(on_curve);
  if (curve->dimension() == 0 && !options.dimension) {
    return absl::InvalidArgumentError(absl::StrCat(
        options.curve_file,
        " does not give the dimension of the space; add --dimension N"));
  }
  LOCALMASS_RETURN_IF_ERROR(CheckDimensionFlag(options, curve->dimension()));
  if (options.dimension) curve->set_dimension(*options.dimension);
  return curve;
}

}  // namespace localmass::cli
