#include "record/process/tracing_thread.h"

#include <future>
#include <thread>

namespace fdo {

void TracingThread::Run(const std::function<void(TracingThread&)>& body) {
  TracingThread self;
  pid_t tid = 0;
  std::future<void> done = std::async(std::launch::async, [&] {
    tid = gettid();
    body(self);
  });
  while (done.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
    self.ReapForExec();
  }
  // A thread counts as joined a little before the kernel has released its tracees.
  while (tgkill(getpid(), tid, 0) == 0) std::this_thread::sleep_for(std::chrono::microseconds(20));
  done.get();
}

bool TracingThread::Seize(ThreadId thread, bool stop_at_clone) {
  const uint64_t options = PTRACE_O_TRACESYSGOOD | (stop_at_clone ? PTRACE_O_TRACECLONE : 0);
  std::unique_lock lock(mutex_);
  seizing_ = true;
  lock.unlock();
  const bool seized = Ptrace(PTRACE_SEIZE, thread.tid, nullptr, options);
  const int error = errno;
  lock.lock();
  seizing_ = false;
  if (seized) traced_.push_back(thread);
  errno = error;
  return seized;
}

void TracingThread::Detach(pid_t tid, int signal) {
  if (!Resume(PTRACE_DETACH, tid, signal)) return;
  const std::scoped_lock lock(mutex_);
  std::erase_if(traced_, [&](ThreadId thread) { return thread.tid == tid; });
}

// An exec kills the process's other threads and waits until their tracer has reaped them. It holds
// a lock meanwhile, which that tracer needs to seize one more.
void TracingThread::ReapForExec() {
  const std::scoped_lock lock(mutex_);
  if (!seizing_) return;
  for (const auto [pid, tid] : traced_) {
    const std::optional<ThreadEvent> event = PeekAt(tid);
    if (tid != pid && event && event->ended()) TakeReport(tid);
  }
}

}  // namespace fdo
