// What Stan's tools say, as one plain line.

#ifndef LOCALMASS_CLIENT_STAN_MESSAGES_H_
#define LOCALMASS_CLIENT_STAN_MESSAGES_H_

#include <string>

#include "absl/strings/string_view.h"
#include "client/stan/argument.h"

namespace localmass::stan {

// Leaves out stanc's excerpt of the program, and the stages of an exception.
std::string PlainLine(absl::string_view text);

// For a failure to construct the model. It begins with the file at fault.
std::string DataMessage(const StanFiles& files, absl::string_view text);

}  // namespace localmass::stan

#endif  // LOCALMASS_CLIENT_STAN_MESSAGES_H_
