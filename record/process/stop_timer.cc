#include "record/process/stop_timer.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <cstring>

namespace fdo {
namespace {

// One page of control, and one of data that a timer's few records never fill.
constexpr size_t kPageSize = 4096;
constexpr size_t kRingSize = 2 * kPageSize;

// The C library keeps this one for itself. Its functions never block it, wait for it or show it,
// and its handler returns at once if the signal came from elsewhere. Without a handler it is fatal.
constexpr int kLibrarySignal = 33;

// That one needs a place in the user's queue of signals, which the program may want for itself.
// Where there is none, the kernel sends a bare SIGIO instead, which is fatal too.
constexpr uint64_t kAmpleRoom = 256;

FileDescriptor OpenEvent(pid_t tid, bool until_exec) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = 1'000'000;
  event.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ;
  event.disabled = event.exclude_kernel = event.exclude_hv = event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  event.remove_on_exec = until_exec;
  return FileDescriptor(syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

// Go handles every ordinary signal. A handler of SIGCHLD has to allow for finding no child, so that
// is the one that it may get if we are killed at the wrong moment.
int ChooseOrdinarySignal(const SignalState& signals) {
  for (const int signal : {SIGURG, SIGWINCH, SIGPIPE}) {
    if ((signals.ignored & ~signals.blocked & SignalBit(signal)) != 0) return signal;
  }
  return (signals.blocked & SignalBit(SIGCHLD)) == 0 ? SIGCHLD : 0;
}

uint64_t HeadOf(const char* ring) {
  const auto* control = reinterpret_cast<const perf_event_mmap_page*>(ring);
  return __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
}

}  // namespace

StopTimer::StopTimer(pid_t tid, const SignalState& signals) : tid_(tid) {
  if (kill(tid, 0) != 0) return;
  if (((signals.caught | signals.ignored) & ~signals.blocked & SignalBit(kLibrarySignal)) != 0 &&
      signals.room_in_queue >= kAmpleRoom) {
    event_ = OpenEvent(tid, /*until_exec=*/true);  // Linux before 5.13 refuses.
  }
  signal_ = event_.valid() ? kLibrarySignal : ChooseOrdinarySignal(signals);
  if (signal_ != 0 && !event_.valid()) event_ = OpenEvent(tid, /*until_exec=*/false);
  const f_owner_ex owner{F_OWNER_TID, tid};
  if (!event_.valid() || fcntl(event_.get(), F_SETOWN_EX, &owner) != 0 ||
      fcntl(event_.get(), F_SETSIG, signal_) != 0 || fcntl(event_.get(), F_SETFL, O_ASYNC) != 0) {
    return;
  }
  void* ring = mmap(nullptr, kRingSize, PROT_READ | PROT_WRITE, MAP_SHARED, event_.get(), 0);
  if (ring != MAP_FAILED) ring_ = static_cast<char*>(ring);
}

StopTimer::~StopTimer() {
  if (ring_ != nullptr) munmap(ring_, kRingSize);
}

FileDescriptor StopTimer::KeepKernelReady() { return OpenEvent(getpid(), /*until_exec=*/false); }

void StopTimer::Arm(Duration period) {
  head_ = HeadOf(ring_);
  total_ = Total();
  const uint64_t nanoseconds = period.count();
  ioctl(event_.get(), PERF_EVENT_IOC_PERIOD, &nanoseconds);
  ioctl(event_.get(), PERF_EVENT_IOC_REFRESH, 1);
}

void StopTimer::Disarm() { ioctl(event_.get(), PERF_EVENT_IOC_DISABLE, 0); }

std::optional<StopTimer::Firing> StopTimer::fired() const {
  struct {
    perf_event_header header;
    uint64_t time;
    uint64_t count;
  } record{};
  const uint64_t head = HeadOf(ring_);
  for (uint64_t at = head_; at < head && at + sizeof record <= kPageSize;
       at += record.header.size) {
    std::memcpy(&record, ring_ + kPageSize + at, sizeof record);
    if (record.header.type != PERF_RECORD_SAMPLE) continue;
    return Firing{Clock::time_point(Duration(record.time)), Duration(record.count) - total_};
  }
  return std::nullopt;
}

Duration StopTimer::Elapsed() const { return Total() - total_; }

Duration StopTimer::Total() const {
  uint64_t count = 0;
  return Duration(read(event_.get(), &count, sizeof count) > 0 ? count : 0);
}

SignalSet StopTimer::Pending() const {
  const SignalSet pending = ReadSignals(tid_).pending;
  const SignalSet proper = pending & SignalBit(signal_);
  return proper == 0 && signal_ == kLibrarySignal ? pending & SignalBit(SIGIO) : proper;
}

bool StopTimer::Sent(const siginfo_t& info) const {
  if (!fired()) return false;
  if (info.si_signo == SIGIO) {
    return signal_ == kLibrarySignal && info.si_code == SI_KERNEL &&
           (Pending() & SignalBit(signal_)) == 0;
  }
  const bool for_file =
      info.si_code == SI_SIGIO || info.si_code == POLL_IN || info.si_code == POLL_HUP;
  const bool lost_its_details = info.si_code == SI_USER && info.si_pid == 0;  // In a full queue.
  return info.si_signo == signal_ && (for_file ? info.si_fd == event_.get() : lost_its_details);
}

}  // namespace fdo
