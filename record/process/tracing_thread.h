// A thread of ours that traces others, and ends to let go of them.
//
// ptrace detaches only from a stopped thread, and stopping one interrupts its system call. But when
// a tracer ends, the kernel releases all that it traced without disturbing them.

#ifndef FDO_RECORD_PROCESS_TRACING_THREAD_H_
#define FDO_RECORD_PROCESS_TRACING_THREAD_H_

#include <sys/types.h>

#include <functional>
#include <mutex>
#include <vector>

#include "record/process/proc.h"

namespace fdo {

class TracingThread {
 public:
  // Runs `body` on a new thread, and passes on what it throws. Afterwards nothing is traced.
  static void Run(const std::function<void(TracingThread&)>& body);

  // Attaches without stopping the thread. On failure errno tells why.
  // With `stop_at_clone`, it and a thread that it makes stop there. The new one goes on when `body`
  // has returned, which NoteClone asks for.
  bool Seize(ThreadId thread, bool stop_at_clone = false);
  void NoteClone() { has_clone_ = true; }
  void Detach(pid_t tid, int signal);

  // Whether `body` has to return to release a thread.
  bool traces_any() const { return !traced_.empty() || has_clone_; }

 private:
  void ReapForExec();

  std::mutex mutex_;
  std::vector<ThreadId> traced_;
  bool seizing_ = false;
  bool has_clone_ = false;
};

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_TRACING_THREAD_H_
