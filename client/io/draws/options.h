#ifndef LOCALMASS_CLIENT_IO_DRAWS_OPTIONS_H_
#define LOCALMASS_CLIENT_IO_DRAWS_OPTIONS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/io/draws/box.h"
#include "client/io/draws/variable.h"
#include "client/io/progress.h"

namespace localmass::io {

// A variable, an array or an element, and what to call it.
struct Rename {
  std::string old_name;
  std::string new_name;
};

// What follows the # in a file's name, as far as it is about weights.
struct WeightsOption {
  enum class Kind { kAutomatic, kNone, kWeights, kLogWeights };

  Kind kind = Kind::kAutomatic;
  std::string name;
};

// What the names on a command line came to in the files read so far. A later
// file then gives the same elements, however it orders or spells them.
struct NameHistory {
  struct Choice {
    std::shared_ptr<const Variable> source;
    Box box;
    Variable picked;
  };

  // How a formula can spell an element: in a measure of all the variables, and
  // in one of those that were picked.
  struct Spellings {
    std::string among_all;
    std::string among_picks;
  };

  std::map<std::string, Choice> choices;  // By the name in `select`.
  std::set<std::string> renamed;          // The old names that were found.
  // Of the names that formulas use, in the latest file.
  std::map<std::string, Spellings> spellings;
};

struct DrawsOptions {
  // Comma-separated variables ("theta", "layer1.*"), slices ("w[3,:]") or
  // elements ("w[0,3]", "w.1.4", "theta[Choate]"), kept in this order. Empty:
  // every variable.
  std::string select;
  // Leaves out the rows that lack a selected value, and says so in a note.
  bool drop_missing = false;
  // Gives ADVI or Laplace draws their importance weights. The result is then an
  // audit's target, and its approximation is the same without `log_weights`.
  bool reweight = false;
  std::vector<Rename> renames;  // Applied in turn, before `select`.
  WeightsOption weights;
  NameHistory* history = nullptr;
  // If there are any, `select` lists the names that their formulas use, each of
  // which must be one element. A file that has these quantities in place of all
  // those names is NOT_FOUND, and one without names is read whole.
  std::vector<std::string> quantities;
  // A selection of more numbers than this is RESOURCE_EXHAUSTED, as soon as a
  // file's shapes or rows show it.
  std::optional<int64_t> max_numbers;
  // Hears, on the calling thread, how much of the files has been read. Only the
  // ratio has a meaning. It is not called for a network, which is read later.
  ReadProgress progress;
};

}  // namespace localmass::io

#endif  // LOCALMASS_CLIENT_IO_DRAWS_OPTIONS_H_
