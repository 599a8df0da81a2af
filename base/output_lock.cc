#include "base/output_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"

namespace fdo {

OutputLock::OutputLock(const std::string& output) {
  if (output == "-" || (output.starts_with("/dev/") && !output.starts_with("/dev/shm/"))) return;
  path_ = std::filesystem::path(output).parent_path() / StrCat('.', BaseName(output), ".lock");
  // A holder removes the file when it is done, so whoever waited on that one must start again.
  for (struct stat status{}; status.st_nlink == 0;) {
    file_ = FileDescriptor(open(path_.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
    if (!file_.valid() || flock(file_.get(), LOCK_EX) != 0 || fstat(file_.get(), &status) != 0) {
      Fail(path_, ": cannot lock: ", ErrnoText(), "; write to a local directory");
    }
  }
}

OutputLock::~OutputLock() {
  if (file_.valid()) unlink(path_.c_str());
}

}  // namespace fdo
