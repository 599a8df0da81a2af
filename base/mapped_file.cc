#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/file_descriptor.h"

namespace fdo {
namespace {

FileDescriptor CopyToTemporaryFile(const FileDescriptor& stream, const std::string& path) {
  const char* chosen = std::getenv("TMPDIR");
  const std::string directory = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  const auto fail = [&] {
    Fail(path, ": cannot buffer the stream in ", directory, ": ", ErrnoText(),
         "; point TMPDIR at a directory with room");
  };
  std::string name = directory + "/fdo-tools.XXXXXX";
  FileDescriptor copy(mkostemp(name.data(), O_CLOEXEC));
  if (!copy.valid()) fail();
  unlink(name.c_str());
  std::string buffer(size_t{1} << 20, '\0');
  while (const ssize_t size = read(stream.get(), buffer.data(), buffer.size())) {
    if (size < 0 && errno != EINTR) Fail(path, ": cannot read: ", ErrnoText(), "; check the path");
    if (size > 0 && !copy.WriteAll({buffer.data(), static_cast<size_t>(size)})) fail();
  }
  return copy;
}

}  // namespace

MappedFile::MappedFile(const std::string& path) : path_(path == "-" ? "standard input" : path) {
  FileDescriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file.valid() || fstat(file.get(), &status) != 0) {
    Fail(path_, ": cannot open: ", ErrnoText(), "; check the path and its permissions");
  }
  if (S_ISDIR(status.st_mode)) Fail(path_, ": is a directory; name a file");
  if (S_ISCHR(status.st_mode) && isatty(file.get()) == 0) return;  // /dev/zero would never end.
  if (!S_ISREG(status.st_mode)) file = CopyToTemporaryFile(file, path_);
  // One reader may look at standard input before another reads it.
  if (!S_ISREG(status.st_mode) && path == "-") dup2(file.get(), STDIN_FILENO);
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size <= 0) return;
  const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) {
    Fail(path_, ": cannot map: ", ErrnoText(), "; raise ulimit -v, or pipe the file in");
  }
  bytes_ = {static_cast<const char*>(start), static_cast<size_t>(size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void MappedFile::Release(std::string_view part) const {
  if (part.empty()) return;
  const size_t into_page = (part.data() - bytes_.data()) % getpagesize();
  madvise(const_cast<char*>(part.data() - into_page), part.size() + into_page, MADV_DONTNEED);
}

bool IsDirectory(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool IsRegularFile(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

std::vector<std::string> ListDirectory(const std::string& path) {
  std::error_code error;
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (!entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
  }
  if (error) Fail(path, ": cannot list: ", error.message(), "; check its permissions");
  std::ranges::sort(paths);
  return paths;
}

}  // namespace fdo
