#include "launch/late_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "base/error.h"
#include "base/output_file.h"

namespace fdo {

LateFile::LateFile(std::string path, std::function<std::string()> make) : path_(std::move(path)) {
  unlink(path_.c_str());
  if (mkfifo(path_.c_str(), S_IRUSR | S_IWUSR) != 0)
    Fail(path_, ": cannot make a pipe: ", ErrnoText(), "; set TMPDIR to a local directory");
  served_ = std::async(std::launch::async, &LateFile::Serve, this, std::move(make));
}

void LateFile::Finish() {
  StopWaiting();
  served_.get();
}

void LateFile::Serve(const std::function<std::string()>& make) const {
  // The reader may die at any time, and its status tells of that.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  std::ofstream pipe(path_, std::ios::binary);
  unlink(path_.c_str());
  if (!is_wanted_) return;
  const std::string bytes = make();
  WriteOutput(path_, bytes);
  pipe << bytes;
}

// A passing reader ends the thread's wait, once that has begun.
void LateFile::StopWaiting() {
  is_wanted_ = false;
  while (served_.valid()) {
    close(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (served_.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready) return;
  }
}

}  // namespace fdo
