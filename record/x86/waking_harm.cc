#include "record/x86/waking_harm.h"

#include <sys/socket.h>
#include <sys/stat.h>

#include "base/file_descriptor.h"
#include "base/text.h"
#include "record/x86/system_calls.h"

namespace fdo {
namespace {

// It errs towards yes.
bool HasSocketTimeout(ThreadId thread, int fd, int option) {
  struct stat file{};
  if (stat(StrCat("/proc/", thread.tid, "/fd/", fd).c_str(), &file) != 0) return true;
  if (!S_ISSOCK(file.st_mode)) return false;
  // Borrowing a socket would move it to our class of traffic, where control groups have those.
  const std::string groups = ReadProcFile(thread.tid, "cgroup");
  if (groups.find("net_cls") != std::string::npos && groups != ReadProcFile(getpid(), "cgroup")) {
    return true;
  }
  const FileDescriptor process(syscall(SYS_pidfd_open, thread.pid, 0));
  const FileDescriptor socket(syscall(SYS_pidfd_getfd, process.get(), fd, 0));
  timeval timeout{};
  socklen_t size = sizeof timeout;
  return getsockopt(socket.get(), SOL_SOCKET, option, &timeout, &size) != 0 ||
         timeout.tv_sec != 0 || timeout.tv_usec != 0;
}

}  // namespace

WakingHarm HarmOfWaking(ThreadId thread, const SystemCall& call) {
  using enum WakingHarm;
  const auto& arguments = call.arguments;
  const auto lasting_if = [](bool has_timeout) { return has_timeout ? kLasting : kRepairable; };
  const auto receives_with_timeout = [&] {
    return HasSocketTimeout(thread, arguments[0], SO_RCVTIMEO);
  };
  const auto receive = [&](uint64_t flags) {
    return receives_with_timeout() ? kLasting : (flags & MSG_WAITALL) != 0 ? kRepairable : kNone;
  };
  switch (call.number) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      return lasting_if(static_cast<int>(arguments[3]) >= 0);
    case kEpollPwait2:
    case SYS_semtimedop:
      return lasting_if(arguments[3] != 0);
    case SYS_rt_sigtimedwait:
      return lasting_if(arguments[2] != 0);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
    case SYS_io_uring_enter:
      return lasting_if(arguments[4] != 0);
    case SYS_semop:
      return kRepairable;
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
      return receive(0);
    case SYS_recvfrom:
      return receive(arguments[3]);
    case SYS_recvmsg:
      return receive(arguments[2]);
    case SYS_recvmmsg:
      return lasting_if(arguments[4] != 0 || receives_with_timeout());
    case SYS_splice:
      return lasting_if(receives_with_timeout() ||
                        HasSocketTimeout(thread, arguments[2], SO_SNDTIMEO));
    default:
      if (!IsFragile(call.number)) return kNone;
      return lasting_if(HasSocketTimeout(thread, arguments[0], SO_SNDTIMEO));
  }
}

}  // namespace fdo
