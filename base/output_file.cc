#include "base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <random>

#include "base/error.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// /dev/stdout may lead to a regular file that the shell has open, which must not be replaced.
bool IsStandardOutput(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

bool IsWrittenInPlace(const std::string& path) {
  struct stat status{};
  return IsStandardOutput(path) ||
         (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

// Unlike canonical(), this also follows a link to a file that does not exist yet.
fs::path FollowLinks(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int i = 0; i < kMaxLinks && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

std::string TemporaryNameBeside(const fs::path& path) {
  return path.parent_path() / StrCat(".fdo-tools.", getpid(), '.', Hex(std::random_device()()));
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : path_(path == "-" ? "standard output" : path) {
  if (path.empty()) Fail("the output's name is empty; name it with --out");
  if (IsWrittenInPlace(path)) {
    file_ = FileDescriptor(IsStandardOutput(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                                  : open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file_.valid()) FailToWrite();
    return;
  }
  destination_ = FollowLinks(path);
  struct stat earlier{};
  const bool replaces = stat(destination_.c_str(), &earlier) == 0;
  if (replaces && S_ISDIR(earlier.st_mode)) Fail(path_, ": is a directory; name a file in it");
  if (replaces && access(destination_.c_str(), W_OK) != 0) FailToWrite();

  // A file with no name leaves nothing behind if we are killed. Not every file system has them.
  const fs::path directory = fs::path(destination_).parent_path() / ".";
  if (access("/proc/self/fd", X_OK) == 0) {
    file_ = FileDescriptor(open(directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  }
  if (!file_.valid()) {
    temporary_ = TemporaryNameBeside(destination_);
    file_ = FileDescriptor(open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
  }
  if (!file_.valid()) FailToWrite();
  if (replaces) fchmod(file_.get(), earlier.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::Append(std::string_view bytes) {
  if (!file_.WriteAll(bytes)) FailToWrite();
}

void OutputFile::Overwrite(uint64_t offset, std::string_view bytes) {
  if (lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) < 0) FailToWrite();
  Append(bytes);
  lseek(file_.get(), 0, SEEK_END);
}

void OutputFile::Commit() {
  if (!destination_.empty() && temporary_.empty()) {
    temporary_ = TemporaryNameBeside(destination_);
    const std::string unnamed = StrCat("/proc/self/fd/", file_.get());
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      FailToWrite();
    }
  }
  if (!file_.Close()) FailToWrite();
  if (!destination_.empty() && rename(temporary_.c_str(), destination_.c_str()) != 0) FailToWrite();
  temporary_.clear();
}

void OutputFile::FailToWrite() const {
  const int error = errno;
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  Fail(path_, ": cannot write: ", ErrnoText(error), "; ",
       full ? "free some space or write to another disk"
            : "choose an output in a directory that exists and that you may write to");
}

void WriteOutput(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.Append(bytes);
  file.Commit();
}

void CheckOutput(const std::string& path, const std::vector<std::string>& inputs) {
  if (IsWrittenInPlace(path)) return;
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(path, input, ignored)) {
      Fail(path, ": the output would replace the input ", input, "; choose another output");
    }
  }
  const OutputFile trial(path);
}

}  // namespace fdo
