#include "client/io/draws/pytorch.h"

#include <filesystem>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace localmass::io {

absl::Status RefusePyTorchFile(const std::string& path) {
  const std::string converted =
      std::filesystem::path(path).replace_extension(".safetensors");
  // Training loops and Lightning nest the tensors under a key. The clone is for
  // those that share memory, which safetensors refuses.
  return absl::InvalidArgumentError(absl::StrCat(
      path,
      ": a PyTorch file is a pickle, which only Python can read. Convert it "
      "there:\n"
      "  import torch, safetensors.torch as st; d = torch.load(\"",
      absl::Utf8SafeCEscape(path),
      "\", map_location=\"cpu\", weights_only=True)\n"
      "  st.save_file({k: v.contiguous().clone() for k, v in "
      "next((d[k] for k in (\"state_dict\", \"model_state_dict\", \"model\") "
      "if k in d), d).items() if torch.is_tensor(v)}, \"",
      absl::Utf8SafeCEscape(converted), "\")"));
}

}  // namespace localmass::io
