#include "client/io/draws/pytorch.h"

#include <filesystem>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "client/io/text.h"

namespace localmass::io {

absl::Status RefusePyTorchFile(const std::string& path) {
  const std::string converted =
      std::filesystem::path(path).replace_extension(".safetensors");
  const std::string load =
      absl::StrCat("import torch, safetensors.torch as st; d = torch.load(\"",
                   absl::Utf8SafeCEscape(path),
                   "\", map_location=\"cpu\", weights_only=True)");
  // Training loops and Lightning nest the tensors under a key. The clone is for
  // those that share memory, which safetensors refuses.
  const std::string save = absl::StrCat(
      "st.save_file({k: v.contiguous().clone() for k, v in "
      R"(next((d[k] for k in ("state_dict", "model_state_dict", "model") )"
      "if k in d), d).items() if torch.is_tensor(v)}, \"",
      absl::Utf8SafeCEscape(converted), "\")");
  return WithLinesToRun(
      absl::InvalidArgumentError(
          path +
          ": a PyTorch file is a pickle; convert it to safetensors in Python"),
      {load, save});
}

}  // namespace localmass::io
