#include "record/x86/interrupted_call.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "record/process/proc.h"

namespace fdo {
namespace {

constexpr int64_t kRestartUnlessHandled = -514;  // The kernel's ERESTARTNOHAND.

std::string PathOf(pid_t tid, int fd) { return StrCat("/proc/", tid, "/fd/", fd); }

bool Blocks(pid_t tid, int fd) {
  const std::string info = ReadProcFile(tid, StrCat("fdinfo/", fd));
  const size_t at = info.find("flags:");
  return at != std::string::npos && (std::strtoul(&info[at + 6], nullptr, 8) & O_NONBLOCK) == 0;
}

bool IsStreamSocket(const std::string& path) {
  char name[32] = {};
  getxattr(path.c_str(), "system.sockprotoname", name, sizeof name - 1);
  const std::string_view protocol = name;
  return protocol.find("TCP") != std::string_view::npos || protocol == "UNIX-STREAM";
}

// Whether the call returns less than was asked for only after a signal or an error.
bool TransfersEverything(pid_t tid, uint64_t call, int fd, uint64_t flags) {
  constexpr unsigned kMemoryDevices = 1;  // /dev/zero, /dev/urandom
  if (call == SYS_getrandom) return true;
  const std::string path = PathOf(tid, fd);
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return false;
  if (call == SYS_read) return S_ISCHR(file.st_mode) && major(file.st_rdev) == kMemoryDevices;
  if (S_ISREG(file.st_mode) || S_ISBLK(file.st_mode) || !Blocks(tid, fd)) return false;
  if ((flags & (MSG_DONTWAIT | MSG_PEEK)) != 0) return false;
  return call != SYS_recvfrom || ((flags & MSG_WAITALL) != 0 && IsStreamSocket(path));
}

std::deque<AddressRange> ReadVector(pid_t tid, RuntimeAddress address, uint64_t count) {
  std::vector<iovec> pieces(std::min<uint64_t>(count, IOV_MAX));
  ReadMemory(tid, address, pieces.data(), pieces.size() * sizeof(iovec));
  std::deque<AddressRange> buffers;
  for (const iovec& piece : pieces) {
    const auto start = reinterpret_cast<RuntimeAddress>(piece.iov_base);
    buffers.push_back({start, start + piece.iov_len});
  }
  return buffers;
}

}  // namespace

void RestartIfInterrupted(pid_t tid, Registers& registers) {
  // close has freed its descriptor even when it fails.
  if (!InSystemCall(registers) || static_cast<int64_t>(registers.rax) != -EINTR ||
      registers.orig_rax == SYS_close) {
    return;
  }
  registers.rax = kRestartUnlessHandled;
  SetRegisters(tid, registers);
}

std::optional<UnfinishedTransfer> UnfinishedTransfer::Detect(pid_t tid,
                                                             const Registers& registers) {
  constexpr int64_t kLongestTransfer = 0x7ffff000;
  const auto done = static_cast<int64_t>(registers.rax);
  if (!Runs64BitCode(registers) || done <= 0 || done >= kLongestTransfer) return std::nullopt;
  UnfinishedTransfer rest(tid, registers);
  rest.call_ = registers.orig_rax;
  switch (registers.orig_rax) {
    case SYS_getrandom:
      rest.buffers_ = {{registers.rdi, registers.rdi + registers.rsi}};
      break;
    case SYS_sendto:
    case SYS_recvfrom:
      rest.flags_ = registers.r10;
      [[fallthrough]];
    case SYS_read:
    case SYS_write:
      rest.buffers_ = {{registers.rsi, registers.rsi + registers.rdx}};
      break;
    case SYS_readv:
    case SYS_writev:
      rest.call_ = registers.orig_rax == SYS_readv ? SYS_read : SYS_write;
      rest.buffers_ = ReadVector(tid, registers.rsi, registers.rdx);
      break;
    case SYS_sendmsg:
    case SYS_recvmsg: {
      msghdr message{};
      ReadMemory(tid, registers.rsi, &message, sizeof message);
      // Ancillary data ends a receive early by itself.
      if (registers.orig_rax == SYS_recvmsg && message.msg_controllen != 0) return std::nullopt;
      rest.call_ = registers.orig_rax == SYS_recvmsg ? SYS_recvfrom : SYS_sendto;
      rest.flags_ = registers.rdx;
      rest.buffers_ =
          ReadVector(tid, reinterpret_cast<RuntimeAddress>(message.msg_iov), message.msg_iovlen);
      break;
    }
    default:
      return std::nullopt;
  }
  rest.Consume(done);
  if (rest.buffers_.empty() || !TransfersEverything(tid, rest.call_, registers.rdi, rest.flags_)) {
    return std::nullopt;
  }
  return rest;
}

void UnfinishedTransfer::Consume(uint64_t size) {
  for (; !buffers_.empty() && buffers_.front().size() <= size; buffers_.pop_front()) {
    size -= buffers_.front().size();
  }
  if (!buffers_.empty()) buffers_.front().begin += size;
}

void UnfinishedTransfer::Start() {
  Registers call = result_;
  call.rip -= 2;  // Back to the SYSCALL instruction.
  call.orig_rax = -1;
  call.rax = call_;
  (call_ == SYS_getrandom ? call.rdi : call.rsi) = buffers_.front().begin;
  (call_ == SYS_getrandom ? call.rsi : call.rdx) = buffers_.front().size();
  call.r10 = flags_;
  call.r8 = call.r9 = 0;
  SetRegisters(tid_, call);
  Resume(PTRACE_SYSCALL, tid_);
}

bool UnfinishedTransfer::Continue(const ThreadEvent& event) {
  if (event.at_system_call() && std::exchange(in_call_, !in_call_)) {
    const Registers after = GetRegisters(tid_).value_or(Registers{});
    const auto done = static_cast<int64_t>(after.rax);
    if (done > 0) {
      result_.rax += done;
      Consume(done);
    }
    if (!buffers_.empty() && (done > 0 || done == -EINTR || WillRestartSystemCall(after))) {
      Start();
      return true;
    }
  } else if (event.at_system_call() ||
             (event.ptrace_event() == 0 ? IgnoresSignal(tid_, event.signal())
                                        : !event.is_job_control_stop())) {
    Resume(PTRACE_SYSCALL, tid_);
    return true;
  }
  // Done, or else a signal has come that would have cut the call short anyway.
  SetRegisters(tid_, result_);
  return false;
}

}  // namespace fdo
