#include "client/cli/options.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/flag_kinds.h"
#include "client/cli/flag_values.h"
#include "client/cli/help_text.h"
#include "client/cli/option_rules.h"
#include "client/cli/requests.h"
#include "client/io/numbers.h"
#include "client/io/text.h"

namespace localmass::cli {
namespace {

constexpr char kCommands[] =
    "mass, index, compare, audit, bayes-factor, fit, learning-coefficient, "
    "read, call or health";

// Leaves out CLI11's "TEXT REQUIRED" and "Excludes:", which bury the options.
class PlainHelp final : public CLI::Formatter {
 public:
  // The program's own help lists the commands before the options.
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    if (app->get_parent() != nullptr)
      return CLI::Formatter::make_help(app, std::move(name), mode);
    return absl::StrCat(make_description(app), make_usage(app, std::move(name)),
                        make_subcommands(app, mode), make_groups(app, mode),
                        "\n", app->get_footer(), "\n");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const bool takes_value =
        option->nonpositional() && option->get_expected_min() > 0;
    return takes_value ? " " + option->get_type_name() : "";
  }
};

class Parser {
 public:
  Parser() {
    app_.formatter(std::make_shared<PlainHelp>());
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", "localmass " LOCALMASS_VERSION);
    app_.footer(HelpFooter());
    AddMass();
    AddIndex();
    AddCompare();
    AddAudit();
    AddBayesFactor();
    AddFit();
    AddLearningCoefficient();
    AddRead();
    AddCall();
    AddCommand("health", Command::kHealth, "Whether the server is serving");
    // Last, so that help lists them last; they may stand on either side of the
    // command.
    for (CLI::App* command : app_.get_subcommands({})) AddSharedFlags(*command);
    AddSharedFlags(app_);
  }

  std::variant<Options, int> Parse(std::vector<std::string> arguments,
                                   std::ostream& out, std::ostream& err) {
    std::reverse(arguments.begin(), arguments.end());  // As CLI11 wants them.
    try {
      app_.parse(arguments);
      if (app_.get_subcommands().empty())
        throw CLI::ValidationError(absl::StrCat("give a command: ", kCommands));
      FinishOptions(*app_.get_subcommands()[0], raw_, options_);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error, out, err);
      const bool has_extras =
          dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
      err << "INVALID_ARGUMENT: "
          << (has_extras ? ExplainExtras() : error.what())
          << "\nRun with --help for usage.\n";
      return kExitUsage;
    }
    return std::move(options_);
  }

 private:
  CLI::App& AddCommand(const std::string& name, Command command,
                       const std::string& help) {
    CLI::App& app = *app_.add_subcommand(name, help);
    app.footer(HelpFooter(command));
    app.callback([this, command] { options_.command = command; });
    return app;
  }

  void AddSharedFlags(CLI::App& app) {
    AddParsed(app, "--server", "TARGET", options_.server, NotEmpty,
              "The server to ask: host:port, dns:///name:port or ipv4:a:1,b:2 "
              "(default: compute "
              "in this process)");
    AddChoice<std::optional<Format>, Format>(
        app, "--format", "table|json|csv", raw_.format,
        {{"table", Format::kTable},
         {"json", Format::kJson},
         {"csv", Format::kCsv}},
        "How to print the answer (default: table, or json for call)");
    AddParsed(app, "--timeout", "TIME", options_.timeout, ParseTimeout,
              "Give up after this long, as in 30s");
    AddParsed(app, "--max-request-size", "SIZE", raw_.max_request_bytes,
              ParseMessageSize,
              "The largest request to send, as in 1GiB (default: 512MiB)");
    AddParsed(app, "--seed", "N", options_.seed, ParseWholeNumber<uint64_t, 0>,
              "The random seed, for methods that sample");
    AddParsed(app, "--report", "FILE.html", options_.report_file, HtmlFile,
              "Also write the answer as a page with plots");
    AddList(app, "--select", "NAME,...", raw_.selections,
            "Use only these variables or elements, as in tau,theta");
    AddSwitch(app, "--tls", raw_.use_tls,
              "Use TLS; any --tls- option implies it");
    AddParsed(app, "--tls-ca", "FILE", raw_.tls.ca_file, NotEmpty,
              "The certificate authorities to trust (default: the system's)");
    AddParsed(app, "--tls-cert", "FILE", raw_.tls.certificate_file, NotEmpty,
              "This client's certificate, for mutual TLS");
    AddParsed(app, "--tls-key", "FILE", raw_.tls.key_file, NotEmpty,
              "The private key of that certificate");
    AddParsed(
        app, "--tls-server-name", "NAME", raw_.tls.server_name, NotEmpty,
        "The name on the server's certificate (default: the host in --server)");
  }

  void AddPooled(CLI::App& app) {
    AddSwitch(app, "--pooled", options_.pooled,
              "Pool all parameters into one law on the line");
  }

  void AddReadingFlags(CLI::App& app) {
    AddSwitch(app, "--drop-missing", options_.draws.drop_missing,
              "Leave out the draws that lack a value");
    AddParsed(app, "--dimension", "N", options_.dimension,
              ParseWholeNumber<int64_t, 1>,
              "Repeat a family such as normal(0, 1) in N coordinates");
    AddList(app, "--rename", "OLD=NEW,...", raw_.renames,
            "Rename a variable or an element, so that the two measures match");
    AddList(app, "--derive", "'NAME = FORMULA'", raw_.definitions,
            "Ask about this quantity instead, as in 'd = b[0] - b[1]'; repeat "
            "it for several");
  }

  void AddStart(CLI::App& app) {
    AddParsed(app, "--start", "DRAWS", options_.start, NotEmpty,
              "Start a Stan program's chains from these draws");
  }

  // Returns --at.
  CLI::Option* AddMeasureFlags(CLI::App& app) {
    AddPooled(app);
    AddReadingFlags(app);
    AddStart(app);
    const auto parse_point =
        [this](const std::string& text) -> absl::StatusOr<std::vector<double>> {
      options_.at_mode = text == "mode";
      if (options_.at_mode) return std::vector<double>();
      return io::ParseNumbers(text);
    };
    return AddParsed(app, "--at", "POINT", options_.center, parse_point,
                     "The center: 0,-0.5, one value for all coordinates, or "
                     "mode (default: the origin)");
  }

  void AddBallFlags(CLI::App& app) {
    AddMeasureFlags(app);
    AddParsed(app, "--radii", "RADII", options_.radii, io::ParseRadii,
              "A list such as 0.1,0.2, or 1e-3:1:24 for 24 radii from 1e-3 to "
              "1 (default: 12 that suit the measure)");
    AddChoice<bool, bool>(
        app, "--norm", "euclidean|max", options_.maximum_norm,
        {{"euclidean", false}, {"max", true}},
        "The shape of the balls: round, or cubes (default: euclidean)");
    AddTolerance(app);
  }

  void AddTolerance(CLI::App& app) {
    AddParsed(app, "--tolerance", "X", options_.tolerance, io::ParseNumber,
              "The relative error to aim for; missing it gives a warning");
  }

  void AddMass() {
    CLI::App& app =
        AddCommand("mass", Command::kMass,
                   "How much probability lies in balls around a point");
    app.add_option("MEASURE", options_.measure,
                   "A family, a file or a Stan program; see below")
        ->required();
    AddBallFlags(app);
    CLI::Option* each =
        AddSwitch(
            app, "--each", options_.each,
            "Give each parameter or weight a ball of its own; needs --radii")
            ->excludes("--pooled");
    AddParsed(app, "--threshold", "MASS", options_.threshold, ParseThreshold,
              "With --each, count the parameters whose ball holds at least "
              "this mass, as in 0.95")
        ->needs(each);
    AddParsed(
        app, "--groups", "AXIS", options_.group_axis, ParseAxis,
        "With --each, use one ball for each row (0) or column (1) of an array")
        ->needs(each);
    AddParsed(app, "--save", "FILE", options_.arrays_file, ArraysFile,
              "With --each, write the log masses to .npz or .safetensors; with "
              "--threshold, write a mask that is true for the weights to prune")
        ->needs(each);
  }

  void AddIndex() {
    CLI::App& app = AddCommand("index", Command::kIndex,
                               "How fast mass vanishes as the ball shrinks");
    CLI::Option* measure =
        app.add_option("MEASURE", options_.measure,
                       "A family, a file or a Stan program; see below");
    CLI::Option* center = AddMeasureFlags(app);
    AddParsed(app, "--curve", "FILE", options_.curve_file, NotEmpty,
              "Estimate from your own masses: a table with the columns radius "
              "and mass, or log_radius and log_mass (add --dimension); or a "
              "MassCurve in .json or .txtpb")
        ->excludes(measure)
        ->excludes(center)
        ->excludes("--pooled")
        ->excludes("--rename")
        ->excludes("--derive")
        ->excludes("--drop-missing");
  }

  void AddCompare() {
    CLI::App& app =
        AddCommand("compare", Command::kCompare,
                   "Whether an approximation keeps a target's local mass");
    app.add_option("TARGET", options_.measure, "The measure to trust, called p")
        ->required();
    app.add_option("APPROXIMATION", options_.approximation,
                   "The measure to check, called q")
        ->required();
    AddBallFlags(app);
    AddAlpha(app);
  }

  void AddAlpha(CLI::App& app) {
    AddParsed(
        app, "--alpha", "X", options_.alpha, io::ParseNumber,
        "The order of RE-KL, in (0, 1]; 1 is the limit of KL (default: 0.5)");
  }

  void AddAudit() {
    CLI::App& app = AddCommand("audit", Command::kAudit,
                               "Which parameters lost or gained local mass");
    app.add_option("TARGET", options_.measure, "The measure to trust, called p")
        ->required();
    CLI::Option* approximation =
        app.add_option("APPROXIMATION", options_.approximation,
                       "The measure to check, called q");
    AddMeasureFlags(app)->description(
        "With --radius, the center: 0,-0.5, one value for all parameters, or "
        "mode (default: the origin)");
    AddParsed(app, "--radius", "R", options_.radii, io::ParseNumbers,
              "Compare only the mass within R of the center; one R for all "
              "parameters, or one each (default: search regions of every size "
              "and place)");
    AddAlpha(app);
    AddParsed(app, "--factor", "K", options_.tolerated_factor, io::ParseNumber,
              "Masses within this factor count as kept (default: 2)");
    AddParsed(app, "--resolution", "MASS", options_.resolution, io::ParseNumber,
              "Without --radius, the smallest missing mass that counts as a "
              "loss (default: 0.01)");
    AddSwitch(app, "--joint", options_.joint,
              "Let lost correlations and funnels count in the verdict");
    CLI::Option* top = AddParsed(app, "--top", "N", options_.max_findings,
                                 ParseWholeNumber<int32_t, 1>,
                                 "List the N strongest findings (default: 20)");
    AddSwitch(app, "--all", options_.every_coordinate,
              "List every parameter, in the target's order")
        ->excludes(top);
    AddSwitch(app, "--reweight", options_.draws.reweight,
              "Audit one file of ADVI or Laplace draws; the target is the same "
              "draws with their importance weights")
        ->excludes(approximation);
    AddSwitch(app, "--gate", options_.gate,
              "Exit with 3 if mass is lost or gained, and 4 if inconclusive");
    AddParsed(
        app, "--save-draws", "FILE.csv", options_.draws_file, CsvFile,
        "If TARGET is a Stan program, write weighted draws of its posterior")
        ->excludes("--pooled");
  }

  void AddBayesFactor() {
    CLI::App& app = AddCommand(
        "bayes-factor", Command::kBayesFactor,
        "How strongly the data speak against a null value, for each parameter");
    // FinishOptions takes a lone argument for the posterior.
    app.add_option("PRIOR", options_.prior,
                   "The prior that the posterior came from; a saved fit needs "
                   "none");
    app.add_option("POSTERIOR", options_.measure,
                   "Draws, a saved fit, a Stan program or any other measure");
    AddParsed(app, "--at", "POINT", options_.center, io::ParseNumbers,
              "The null value: one for all parameters, or one each (default: "
              "0)");
    AddParsed(app, "--radius", "R", options_.radii, io::ParseNumbers,
              "Test the interval within R of the null value, a ROPE; one R for "
              "all, or one each (default: test the point)");
    AddReadingFlags(app);
    AddStart(app);
    AddTolerance(app);
  }

  void AddFit() {
    CLI::App& app = AddCommand(
        "fit", Command::kFit,
        "Fit a model to data: estimates, credible intervals and criteria");
    app.add_option("DATA", options_.data_file,
                   "A table with a header, and an observation in each row; or "
                   "a Stan program")
        ->required();
    AddParsed(app, "--data", "FILE.json", raw_.stan_data, NotEmpty,
              "The data of a Stan program");
    AddStart(app);
    AddLikelihoodFlags(app);
    AddList(app, "--prior", "[NAME=]MEASURE", options_.model.priors,
            "The prior of all parameters, or of the one named (default: wide "
            "normals)");
    AddList(app, "--categorical", "NAME,...", options_.model.categorical,
            "Code these columns as categories, though they hold numbers");
    AddSwitch(app, "--drop-missing", options_.model.drop_missing,
              "Leave out the rows that lack a value");
    CLI::Option* held_out =
        AddParsed(app, "--held-out", "FILE", options_.held_out_file, NotEmpty,
                  "A table of other rows, for the generalization losses");
    AddSwitch(
        app, "--laplace-only", options_.laplace_only,
        "Find only the MAP and the Laplace Gaussian, which is far quicker")
        ->excludes(held_out);
    CLI::Option* temper =
        app.add_flag_callback(
               "--temper", [this] { options_.temper = true; },
               "Find WBIC and the effective learning coefficient (default: if "
               "the model is singular)")
            ->excludes("--laplace-only");
    app.add_flag_callback(
           "--no-temper", [this] { options_.temper = false; },
           "Skip WBIC and the effective learning coefficient")
        ->excludes(temper);
    AddTolerance(app);
    AddParsed(app, "--save-laplace", "FILE", options_.laplace_file, MeasureFile,
              "Write the Laplace Gaussian as a measure, in .json or .txtpb");
    AddParsed(app, "--save-posterior", "FILE", options_.posterior_file,
              MeasureFile,
              "Write the posterior as a measure, in .json or .txtpb; the file "
              "holds the data");
  }

  void AddLikelihoodFlags(CLI::App& app) {
    io::TableModelOptions& model = options_.model;
    AddParsed(app, "--response", "NAME", model.response, NotEmpty,
              "The column to predict");
    CLI::Option* family =
        AddChoice<std::optional<io::RegressionFamily>, io::RegressionFamily>(
            app, "--family", "gaussian|logistic|poisson", model.family,
            {{"gaussian", io::RegressionFamily::kGaussian},
             {"logistic", io::RegressionFamily::kLogistic},
             {"poisson", io::RegressionFamily::kPoisson}},
            "Fit a regression of this family");
    CLI::Option* predictors =
        AddList(app, "--predictors", "NAME,...", model.predictors,
                "The regression's columns (default: all the others)");
    CLI::Option* no_intercept = app.add_flag_callback(
        "--no-intercept", [&model] { model.intercept = false; },
        "Leave out the regression's intercept");
    AddParsed(app, "--noise-scale", "X", model.noise_scale, ParseScale,
              "A gaussian response's standard deviation (default: from least "
              "squares)");
    CLI::Option* formula =
        AddParsed(app, "--formula", "TEXT", model.formula, NotEmpty,
                  "In place of --family: one row's log-likelihood, with Stan's "
                  "functions")
            ->excludes(family)
            ->excludes(predictors)
            ->excludes(no_intercept);
    AddList(app, "--parameters", "NAME,...", model.parameters,
            "The formula's parameters, in order (default: the names in it that "
            "are not columns)")
        ->needs(formula);
  }

  void AddLearningCoefficient() {
    CLI::App& app = AddCommand(
        "learning-coefficient", Command::kLearningCoefficient,
        "How singular a loss is at its minimum: lambda and its multiplicity");
    AddParsed(app, "--loss", "FORMULA", options_.loss, NotEmpty,
              "A function of the parameters, with Stan's functions")
        ->required();
    AddList(app, "--parameters", "NAME,...", options_.loss_parameters,
            "The parameters, in the order of --at (default: the order in which "
            "the formula first uses them)");
    AddParsed(
        app, "--at", "POINT", options_.center, io::ParseNumbers,
        "The minimum: 0,-0.5, or one value for all (default: the origin)");
    AddParsed(app, "--scale", "S", options_.scale, ParseScale,
              "How far from the point the sampler starts (default: 1)");
  }

  void AddRead() {
    CLI::App& app = AddCommand(
        "read", Command::kRead,
        "Print the measure that an argument stands for, as proto JSON");
    app.add_option("MEASURE", options_.measure,
                   "A family, a file or a Stan program; see below")
        ->required();
    AddPooled(app);
    AddReadingFlags(app);
    AddSwitch(app, "--binary", options_.binary,
              "Print protobuf's wire format instead of JSON");
  }

  void AddCall() {
    CLI::App& app = AddCommand("call", Command::kCall,
                               "Send a request written in proto JSON");
    app.add_option("RPC", options_.rpc, absl::StrJoin(RpcNames(), ", "))
        ->required()
        ->check(CLI::IsMember(RpcNames()));
    app.add_option("FILE", options_.request_file,
                   "Proto JSON, or a .txtpb file (default: standard input)");
  }

  std::string ExplainExtras() const {
    const std::vector<std::string> extras = app_.remaining(/*recurse=*/true);
    const std::string first = extras.empty() ? "" : extras.front();
    if (app_.get_subcommands().empty())
      return absl::StrCat(io::Quoted(first), " is not one of ", kCommands);
    const CLI::App& command = *app_.get_subcommands().front();
    if (!absl::StartsWith(first, "--")) {
      return io::Quoted(first) +
             " is one argument too many; put a measure or a glob of chains in "
             "quotes, and join a list with commas";
    }
    std::string message =
        absl::StrCat(command.get_name(), " has no option ", io::Quoted(first));
    for (const char* name : {"--radius", "--radii"}) {
      if (absl::StartsWith(first, "--rad") && command.get_option_no_throw(name))
        absl::StrAppend(&message, "; it takes ", name);
    }
    return message;
  }

  CLI::App app_{
      "Measures how much probability lies near a point, and whether an "
      "approximation keeps it.",
      "localmass"};
  Options options_;
  RawFlags raw_;
};

}  // namespace

std::variant<Options, int> ParseCommandLine(std::vector<std::string> arguments,
                                            std::ostream& out,
                                            std::ostream& err) {
  return Parser().Parse(std::move(arguments), out, err);
}

}  // namespace localmass::cli
