// A file whose bytes are only made when another program opens it.

#ifndef FDO_LAUNCH_LATE_FILE_H_
#define FDO_LAUNCH_LATE_FILE_H_

#include <atomic>
#include <functional>
#include <future>
#include <string>

namespace fdo {

class LateFile {
 public:
  // `make` runs on another thread, while the first reader waits. Later readers find a plain file.
  LateFile(std::string path, std::function<std::string()> make);
  LateFile(const LateFile&) = delete;
  LateFile& operator=(const LateFile&) = delete;
  ~LateFile() { StopWaiting(); }

  // For when the reader has ended. Throws what `make` threw. A file that was never opened is gone.
  void Finish();

 private:
  void Serve(const std::function<std::string()>& make) const;
  void StopWaiting();

  std::string path_;
  std::atomic<bool> is_wanted_ = true;
  std::future<void> served_;
};

}  // namespace fdo

#endif  // FDO_LAUNCH_LATE_FILE_H_
