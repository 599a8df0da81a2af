// Helpers for unit tests that use files or expect errors.

#ifndef FDO_TESTS_UNIT_SCRATCH_DIRECTORY_H_
#define FDO_TESTS_UNIT_SCRATCH_DIRECTORY_H_

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/error.h"
#include "base/output_file.h"

namespace fdo {

class ScratchDirectory {
 public:
  ScratchDirectory() { EXPECT_NE(mkdtemp(path_.data()), nullptr); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string Path(std::string_view name) const { return StrCat(path_, '/', name); }

  // Returns the file's path.
  std::string Write(std::string_view name, std::string_view bytes) const {
    WriteOutput(Path(name), bytes);
    return Path(name);
  }

 private:
  std::string path_ = testing::TempDir() + "fdo-test.XXXXXX";
};

// EXPECT_TRUE(FailsWith("cause", [&] { ... }));
template <class Action>
testing::AssertionResult FailsWith(std::string_view part, Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(part) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the error was: " << error.what();
  }
  return testing::AssertionFailure() << "there was no error";
}

}  // namespace fdo

#endif  // FDO_TESTS_UNIT_SCRATCH_DIRECTORY_H_
