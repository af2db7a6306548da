#include "client/cli/help_text.h"

#include "absl/strings/str_cat.h"
#include "client/io/short_form.h"

namespace localmass::cli {
namespace {

constexpr char kProgramExamples[] = R"(Examples:
  localmass audit 'nuts_*.csv' advi.csv
  localmass bayes-factor 'normal(0, 5)' 'nuts_*.csv' --select mu
  localmass index 'horseshoe(0, 1)'
'localmass COMMAND --help' lists a command's options.)";

constexpr char kReKlHelp[] =
    R"(RE-KL is the regularised extended Kullback-Leibler divergence. Within a ball, it
bounds how far the approximation's mass can be from the target's.)";

constexpr char kMassExamples[] = R"(Examples:
  localmass mass 'student_t(3, 0, 1)' --at 2 --radii 0.1,1
  localmass mass 'nuts_*.csv' --each --radii 0.1    # Each parameter's ROPE.)";

constexpr char kAuditExamples[] = R"(Examples:
  localmass audit 'nuts_*.csv' advi.csv --report audit.html
  localmass audit 'model.stan#data.json' 'nuts_*.csv')";

constexpr char kBayesFactorExamples[] =
    R"(BF10 is how many times better the alternative predicts the data than the null.
It depends on the prior, so PRIOR must be the one that the model was fitted with.

Examples:
  localmass bayes-factor 'normal(0, 5)' 'nuts_*.csv' --select mu
  localmass bayes-factor 'run.nc#prior' run.nc --radius 0.1
  localmass bayes-factor posterior.json    # From fit --save-posterior.
  localmass bayes-factor 'normal(0, 5)' 'model.stan#data.json' --select mu)";

constexpr char kFitExamples[] = R"(Examples:
  localmass fit trial.csv --response cured --family logistic
  localmass fit sine.csv --formula 'normal_lpdf(y, a + sin(b * x), 1)' \
    --prior 'normal(0, 2)' --save-posterior p.json --save-laplace q.json
  localmass compare p.json q.json --at mode
  localmass bayes-factor p.json
  localmass fit line.csv --formula 'normal_lpdf(y, a + b * x, s)' \
    --prior 's=half_normal(1)' --report line.html
  localmass fit model.stan --data data.json)";

constexpr char kCoefficientExamples[] = R"(Examples:
  localmass learning-coefficient --loss '(a * b)^2' --at 0,0
  localmass learning-coefficient --loss '(y - x^2)^2 + (x + 1)^6' \
    --parameters x,y --at=-1,1 --report curve.html)";

constexpr char kShortFormHelp[] =
    R"(Give values in order or by name. A loc defaults to 0, and most scales to 1. The
scale of a normal is its standard deviation. Measures nest, and take lists:
  'truncated(cauchy(), lower=0)'  'spike_and_slab(0.3, normal(loc=0, scale=2))'
  'normal([0, 1], 2)'  'independent(mixture([0.9, 0.1], atom(), normal()))')";

constexpr char kFilesHelp[] = R"(A measure may also be:
  draws          draws.csv  'chain_*.csv'  run.nc  'run.nc#prior'  draws.npy
                 'run.txt#weights=w'  'emcee.npy#draws,chains'  CODAindex.txt
  a saved one    posterior.json  prior.txtpb
  a Stan program model.stan  'model.stan#data.json'
  a network      'net.safetensors#loc=*.mu,scale=softplus(*.rho)'
  protobuf text  'normal {scale: 2} dimension: 3')";

// Two to a line, where they fit.
std::string FamiliesHelp() {
  constexpr size_t kColumnWidth = 38;
  std::string text = "A measure may be one of these families:";
  size_t room = 0;  // Left in the first column, while the second is free.
  for (const std::string& signature : io::ShortFormSignatures()) {
    const bool fits = signature.size() < kColumnWidth;
    if (room > 0 && fits) {
      text.append(room, ' ').append(signature);
      room = 0;
    } else {
      absl::StrAppend(&text, "\n  ", signature);
      room = fits ? kColumnWidth - signature.size() : 0;
    }
  }
  return absl::StrCat(text, "\n", kShortFormHelp);
}

std::string MeasuresHelp() {
  return absl::StrCat(FamiliesHelp(), "\n\n", kFilesHelp);
}

}  // namespace

std::string HelpFooter() {
  return absl::StrCat(MeasuresHelp(), "\n\n", kProgramExamples);
}

std::string HelpFooter(Command command) {
  switch (command) {
    case Command::kMass:
      return absl::StrCat(MeasuresHelp(), "\n\n", kMassExamples);
    case Command::kIndex:
    case Command::kRead:
      return MeasuresHelp();
    case Command::kCompare:
      return absl::StrCat(MeasuresHelp(), "\n\n", kReKlHelp);
    case Command::kAudit:
      return absl::StrCat(MeasuresHelp(), "\n\n", kReKlHelp, "\n\n",
                          kAuditExamples);
    case Command::kBayesFactor:
      return absl::StrCat(MeasuresHelp(), "\n\n", kBayesFactorExamples);
    case Command::kFit:
      return absl::StrCat(FamiliesHelp(), "\n\n", kFitExamples);
    case Command::kLearningCoefficient:
      return kCoefficientExamples;
    case Command::kCall:
    case Command::kHealth:
      break;
  }
  return "";
}

}  // namespace localmass::cli
