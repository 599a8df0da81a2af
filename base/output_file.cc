#include "base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <climits>
#include <filesystem>
#include <random>

#include "base/error.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// These names may lead to a regular file that the shell has open, which must not be replaced.
std::optional<int> DescriptorNamed(std::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const std::optional<uint64_t> number = ParseDecimal(BaseName(path));
  if (!number || *number > INT_MAX) return std::nullopt;
  path.remove_suffix(BaseName(path).size());
  if (path != "/dev/fd/" && path != "/proc/self/fd/") return std::nullopt;
  return static_cast<int>(*number);
}

bool IsElfFile(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string magic(4, '\0');
  return file.valid() && read(file.get(), magic.data(), magic.size()) > 0 && magic == "\177ELF";
}

std::string TemporaryNameBeside(const fs::path& path) {
  return path.parent_path() / StrCat(".fdo-tools.", getpid(), '.', Hex(std::random_device()()));
}

}  // namespace

bool IsWrittenInPlace(const std::string& path) {
  struct stat status{};
  return DescriptorNamed(path) ||
         (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

std::string FollowLinks(const std::string& path) {
  constexpr int kMaxLinks = 40;
  fs::path end = path;
  std::error_code error;
  for (int i = 0; i < kMaxLinks && fs::is_symlink(end, error); ++i) {
    end = end.parent_path() / fs::read_symlink(end, error);
  }
  return end;
}

bool IsSameFile(const std::string& a, const std::string& b) {
  std::error_code ignored;
  if (fs::equivalent(a, b, ignored)) return true;
  const fs::path first = FollowLinks(a);
  const fs::path second = FollowLinks(b);
  return first.has_filename() && first.filename() == second.filename() &&
         fs::equivalent(first.parent_path() / ".", second.parent_path() / ".", ignored);
}

OutputFile::OutputFile(const std::string& path) : path_(path == "-" ? "standard output" : path) {
  if (path.empty()) Fail("the output's name is empty; name it with --out");
  if (IsWrittenInPlace(path)) {
    const std::optional<int> descriptor = DescriptorNamed(path);
    file_ = FileDescriptor(descriptor ? fcntl(*descriptor, F_DUPFD_CLOEXEC, 0)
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

void OutputFile::Close() {
  if (!destination_.empty() && temporary_.empty()) {
    temporary_ = TemporaryNameBeside(destination_);
    const std::string unnamed = StrCat("/proc/self/fd/", file_.get());
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      FailToWrite();
    }
  }
  if (!file_.Close()) FailToWrite();
}

void OutputFile::Commit() {
  Close();
  if (!destination_.empty() && rename(temporary_.c_str(), destination_.c_str()) != 0) FailToWrite();
  temporary_.clear();
}

void OutputFile::FailToWrite() const {
  const int error = errno;
  if (error == EPIPE) Fail(path_, ": its reader closed the pipe before the output was complete");
  std::string_view cure = "choose an output in a directory that exists and that you may write to";
  if (destination_.empty()) cure = "name a file, or a pipe or device that is open for writing";
  if (error == ENOSPC || error == EDQUOT) cure = "free some space or write to another disk";
  if (error == EFBIG) cure = "raise ulimit -f, or free some space on another disk";
  Fail(path_, ": cannot write: ", ErrnoText(error), "; ", cure);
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
    if (fs::equivalent(path, input == "-" ? "/dev/stdin" : input, ignored)) {
      Fail(path, ": the output would replace the input ", input, "; choose another output");
    }
  }
  if (IsElfFile(path)) {
    Fail(path, ": the output would replace a program or its debug info; choose another output");
  }
  const OutputFile trial(path);
}

void CheckOutputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs) {
  const auto spelled = [](const std::string& path) { return path == "-" ? "/dev/stdout" : path; };
  for (auto path = outputs.begin(); path != outputs.end(); ++path) {
    if (path->empty()) continue;
    CheckOutput(*path, inputs);
    for (auto other = outputs.begin(); other != path; ++other) {
      std::error_code ignored;
      if (!IsSameFile(spelled(*path), spelled(*other)) ||
          fs::is_character_file(spelled(*path), ignored))
        continue;
      Fail(*path, ": is named for both outputs, so one would replace the other (", *other,
           "); give each its own file");
    }
  }
}

}  // namespace fdo
