#ifndef LOCALMASS_CLIENT_IO_DRAWS_OPTIONS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_OPTIONS_H_

#include <string>

namespace localmass::io {

struct DrawsOptions {
  // Comma-separated variables ("theta", "layer1.*") or elements ("w[0,3]", or
  // Stan's "w.1.4"), kept in this order. Empty: every variable.
  std::string select;
  // Leaves out the rows that lack a selected value, and says so in a note.
  bool drop_missing = false;
  // Gives ADVI or Laplace draws their importance weights. The result is then an
  // audit's target, and its approximation is the same without `log_weights`.
  bool reweight = false;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_OPTIONS_H_
