#ifndef LOCALMASS_CLIENT_IO_MODEL_OPTIONS_H_
#define LOCALMASS_CLIENT_IO_MODEL_OPTIONS_H_

#include <optional>
#include <string>
#include <vector>

namespace localmass::io {

enum class RegressionFamily { kGaussian, kLogistic, kPoisson };

// How a table of data becomes a model. It has a family or a formula. Each
// entry in a list of names may itself be a list, with commas.
struct TableModelOptions {
  std::string response;  // A formula does not need one.
  // Columns to code as categories, whatever they hold.
  std::vector<std::string> categorical;
  bool drop_missing = false;
  // Each is MEASURE, or NAME=MEASURE for one parameter.
  std::vector<std::string> priors;

  std::optional<RegressionFamily> family;
  std::vector<std::string> predictors;  // Empty: every other column.
  bool intercept = true;
  std::optional<double> noise_scale;  // Absent: from least squares.

  std::string formula;
  std::vector<std::string> parameters;  // Empty: the names that no column has.
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_MODEL_OPTIONS_H_
