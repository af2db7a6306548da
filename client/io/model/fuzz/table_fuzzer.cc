#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "client/io/model/model.h"

// The first line is a formula, and all of the text is a table.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using localmass::io::RegressionFamily;
  const localmass::io::TableText table = {
      "table", {reinterpret_cast<const char*>(data), size}};
  for (const RegressionFamily family :
       {RegressionFamily::kGaussian, RegressionFamily::kLogistic}) {
    const auto model =
        MakeModel(table, table,
                  {.response = "y", .drop_missing = true, .family = family});
    if (!model.ok()) continue;
    const auto& design = model->request.held_out().regression().design();
    if (design.rows() * model->request.parameters_size() !=
        design.values_size())
      std::abort();
  }
  MakeModel(table, table,
            {.formula = table.text.substr(0, table.text.find('\n'))})
      .IgnoreError();
  return 0;
}
