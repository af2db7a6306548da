#ifndef CORE_TESTING_CASES_H_
#define CORE_TESTING_CASES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "localmass/core/ball_mass.h"
#include "localmass/core/measure.h"

namespace localmass::core {

// A question, and its answer from the programs in references/.
struct Case {
  std::string text;  // As the file has it.
  Measure measure;
  std::optional<Measure> approximation;
  Balls balls;
  double alpha = 0.5;
  std::vector<double> logs;  // Of the mass, or of D(q || p) and D(p || q).
};

// Reads references/TOPIC.jsonl.
std::vector<Case> ReadCases(const std::string& topic);

// From a JSON list of a name and its parameters, as in ["normal", 0, [1, 2]].
Measure ParseMeasure(const std::string& json);

// Variances that fall geometrically from 1 to 1 / condition, and means `offset`
// standard deviations from 0.
Measure GeometricNormal(int64_t dimension, double condition, double offset);

}  // namespace localmass::core

#endif  // CORE_TESTING_CASES_H_
