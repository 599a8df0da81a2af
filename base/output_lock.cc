#include "base/output_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"
#include "base/output_file.h"

namespace fdo {

OutputLock::OutputLock(const std::string& output) {
  if (IsWrittenInPlace(output)) return;
  constexpr size_t kLongestName = 249;  // The lock's must fit a directory entry too.
  const std::string file = FollowLinks(output);
  path_ = std::filesystem::path(file).parent_path() /
          StrCat('.', BaseName(file).substr(0, kLongestName), ".lock");
  constexpr int kFlags = O_NOFOLLOW | O_CLOEXEC;
  // A holder removes the file when it is done, so whoever waited on that one must start again.
  for (struct stat status{}; status.st_nlink == 0;) {
    file_ = FileDescriptor(open(path_.c_str(), O_CREAT | O_RDWR | kFlags, 0666));
    // It may be another user's. Only NFS needs it open for writing.
    if (!file_.valid() && errno == EACCES) {
      file_ = FileDescriptor(open(path_.c_str(), O_CREAT | O_RDONLY | kFlags, 0666));
    }
    if (!file_.valid() || flock(file_.get(), LOCK_EX) != 0 || fstat(file_.get(), &status) != 0) {
      Fail(path_, ": cannot lock: ", ErrnoText(), "; write to a local directory");
    }
  }
}

void WarnOfHardLinks(const std::string& output, Diagnostics& diagnostics) {
  struct stat status{};
  if (stat(output.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink < 2) return;
  diagnostics.Warn(output,
                   ": has other hard links, which will not get this addition; to share one sum, "
                   "use symbolic links");
}

OutputLock::~OutputLock() {
  if (file_.valid()) unlink(path_.c_str());
}

}  // namespace fdo
