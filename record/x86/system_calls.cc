#include "record/x86/system_calls.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <initializer_list>

namespace fdo {
namespace {

bool IsOneOf(uint64_t value, std::initializer_list<uint64_t> values) {
  return std::ranges::find(values, value) != values.end();
}

}  // namespace

bool SurvivesInterruption(uint64_t call) {
  return IsOneOf(
      call, {SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, SYS_pause, SYS_rt_sigsuspend, SYS_poll,
             SYS_ppoll, SYS_select, SYS_pselect6, SYS_wait4, SYS_waitid, SYS_restart_syscall});
}

bool IsFragile(uint64_t call) {
  return IsOneOf(call, {SYS_read, SYS_readv, SYS_write, SYS_writev, SYS_pwritev2, SYS_sendfile,
                        SYS_splice, SYS_tee, SYS_vmsplice, SYS_copy_file_range, SYS_getrandom}) ||
         IsOneOf(call, {SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_recvfrom, SYS_recvmsg,
                        SYS_recvmmsg, SYS_accept, SYS_accept4, SYS_connect}) ||
         IsOneOf(call,
                 {SYS_epoll_wait, SYS_epoll_pwait, kEpollPwait2, SYS_semop, SYS_semtimedop,
                  SYS_rt_sigtimedwait, SYS_io_getevents, SYS_io_pgetevents, SYS_io_uring_enter});
}

bool MayRunUnderAnotherSignalMask(const Registers& registers) {
  constexpr uint64_t kLargestBuffer = 128 << 10;
  const uint64_t call = registers.next_system_call();
  switch (call) {
    case SYS_read:  // An ordinary one may be of /proc/self/status, which shows the mask.
      return registers.argument(2) > kLargestBuffer;
    case SYS_epoll_pwait:
    case kEpollPwait2:  // They may bring a mask of their own.
      return registers.argument(4) == 0;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_poll:
    case SYS_futex:  // These would go on through restart_syscall, which a filter may forbid.
      return true;
    case SYS_io_pgetevents:
    case SYS_io_uring_enter:
      return false;
    default:
      return IsFragile(call);
  }
}

bool InstallsFaultHandler(const Registers& registers) {
  return registers.system_call() == SYS_ioctl &&
         static_cast<uint32_t>(registers.argument(1)) == UFFDIO_REGISTER;
}

bool StartsTracing(const Registers& registers) {
  return registers.next_system_call() == SYS_ptrace &&
         IsOneOf(registers.argument(0), {PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE});
}

bool ChangesMappings(uint64_t call) {
  return IsOneOf(call,
                 {SYS_mmap, SYS_mprotect, SYS_munmap, SYS_mremap, SYS_shmat, SYS_pkey_mprotect});
}

}  // namespace fdo
