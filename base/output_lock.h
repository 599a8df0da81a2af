#ifndef FDO_BASE_OUTPUT_LOCK_H_
#define FDO_BASE_OUTPUT_LOCK_H_

#include <string>

#include "base/diagnostics.h"
#include "base/file_descriptor.h"

namespace fdo {

// Makes runs that add to one file take turns, so that none loses another's update. The lock is on
// a hidden file beside it, behind any symbolic link, because the output itself is replaced. A
// killed holder blocks nobody.
class OutputLock {
 public:
  explicit OutputLock(const std::string& output);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

 private:
  std::string path_;
  FileDescriptor file_;
};

// Adding to a file replaces it, and so parts it from its other names.
void WarnOfHardLinks(const std::string& output, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_BASE_OUTPUT_LOCK_H_
