#ifndef LOCALMASS_SERVER_CONVERT_FAMILY_MESSAGE_H_
#define LOCALMASS_SERVER_CONVERT_FAMILY_MESSAGE_H_

#include "core/family/family.h"
#include "localmass/core/measure.h"
#include "localmass/v1/measure.pb.h"

// The kinds whose messages hold just a list for each of a family's parameters.
// As cases, they keep each switch on the kind exhaustive.
#define LOCALMASS_FAMILY_CASES     \
  case v1::Measure::kBeta:         \
  case v1::Measure::kCauchy:       \
  case v1::Measure::kExponential:  \
  case v1::Measure::kGamma:        \
  case v1::Measure::kHalfCauchy:   \
  case v1::Measure::kHalfNormal:   \
  case v1::Measure::kHalfStudentT: \
  case v1::Measure::kInverseGamma: \
  case v1::Measure::kLogUniform:   \
  case v1::Measure::kHorseshoe:    \
  case v1::Measure::kLaplace:      \
  case v1::Measure::kLogNormal:    \
  case v1::Measure::kNormal:       \
  case v1::Measure::kNormalOrAtom: \
  case v1::Measure::kStudentT:     \
  case v1::Measure::kUniform

namespace localmass::server {

// Reads a measure of such a kind by the names that its family declares.
class FamilyMessage {
 public:
  explicit FamilyMessage(const v1::Measure& measure);

  const core::Family& family() const;
  int parameters() const;
  int Length(int parameter) const;
  core::Values List(int parameter) const;

 private:
  struct Schema;
  static const Schema& SchemaOf(int field_number);

  const Schema& schema_;
  const google::protobuf::Message& message_;
};

}  // namespace localmass::server

#endif  // LOCALMASS_SERVER_CONVERT_FAMILY_MESSAGE_H_
