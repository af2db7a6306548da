#ifndef LOCALMASS_CORE_ANSWER_H_
#define LOCALMASS_CORE_ANSWER_H_

#include <string>

namespace localmass::core {

// A value with its interval; all three are equal where the value is exact.
struct Estimate {
  double value = 0;
  double lower = 0;
  double upper = 0;
};

// Programs match on the code; the message is for people.
struct Warning {
  std::string code;
  std::string message;
};

// What a statement about the limit r -> 0 rests on.
enum class Basis {
  kDerived,      // The measure's structure, by a theorem.
  kNumerical,    // Masses at finite radii.
  kStatistical,  // Draws.
};

}  // namespace localmass::core

#endif  // LOCALMASS_CORE_ANSWER_H_
