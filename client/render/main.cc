// localmass-render writes the command's table or page for the Python package.
// It is internal: its input may change with any release.

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <unistd.h>

#include <iostream>
#include <string>

#include "client/render/render.h"

int main(int argc, char** argv) {
  using localmass::render::Medium;
  const std::string medium = argc == 2 ? argv[1] : "";
  if (medium != "table" && medium != "page") {
    std::cerr << "Usage: localmass-render table|page\n"
                 "The Python package runs this program to show its results.\n";
    return 2;
  }
  google::protobuf::io::FileInputStream input(STDIN_FILENO);
  const absl::StatusOr<std::string> text = localmass::render::Render(
      medium == "table" ? Medium::kTable : Medium::kPage, input);
  if (!text.ok()) {
    std::cerr << text.status().message() << "\n";
    return 1;
  }
  return (std::cout << *text << std::flush) ? 0 : 1;
}
