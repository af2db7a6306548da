#include "client/io/replace_file.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <iterator>

#include "client/io/text.h"
#include "client/testing/folder.h"

namespace localmass::io {
namespace {

namespace fs = std::filesystem;
using Replacing = client_testing::FolderTest;

TEST_F(Replacing, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const std::string path = Write("report.html", "old");
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small = {1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const absl::Status over_old = ReplaceFile(path, std::string(5000, 'x'));
  const absl::Status as_new = ReplaceFile(Path("new"), std::string(5000, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  EXPECT_THAT(over_old.ToString(), testing::HasSubstr("report.html: File too"));
  EXPECT_FALSE(as_new.ok());
  EXPECT_EQ(*ReadTextFile(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(Path("")), {}), 1);
}

TEST_F(Replacing, KeepsLinksAndPermissions) {
  const std::string path = Write("real", "a longer old text");
  const fs::perms mode = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(path, mode);
  fs::create_symlink("real", Path("link"));
  fs::create_symlink("absent", Path("dangling"));
  ASSERT_EQ(ReplaceFile(Path("link"), "new"), absl::OkStatus());
  ASSERT_EQ(ReplaceFile(Path("dangling"), "made"), absl::OkStatus());
  EXPECT_TRUE(fs::is_symlink(Path("link")));
  EXPECT_EQ(*ReadTextFile(path), "new");
  EXPECT_EQ(*ReadTextFile(Path("absent")), "made");
  EXPECT_EQ(fs::status(path).permissions(), mode);
}

TEST_F(Replacing, NamesWhyItCannot) {
  EXPECT_THAT(ReplaceFile(Path("no/file"), "").ToString(),
              testing::HasSubstr("No such file"));
  EXPECT_THAT(ReplaceFile(Path(""), "").ToString(),
              testing::HasSubstr("Is a directory"));
}

}  // namespace
}  // namespace localmass::io
