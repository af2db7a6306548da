#ifndef LOCALMASS_CLIENT_TESTING_FOLDER_H_
#define LOCALMASS_CLIENT_TESTING_FOLDER_H_

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace localmass::client_testing {

// A test with a folder of its own.
class FolderTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string Path(const std::string& name) const {
    return folder_ + "/" + name;
  }
  std::string Write(const std::string& name, const std::string& bytes) const {
    std::ofstream(Path(name), std::ios::binary) << bytes;
    return Path(name);
  }

 private:
  std::string folder_ = testing::TempDir() + "files-XXXXXX";
};

}  // namespace localmass::client_testing

#endif  // LOCALMASS_CLIENT_TESTING_FOLDER_H_
