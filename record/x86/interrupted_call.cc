#include "record/x86/interrupted_call.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "record/process/memory.h"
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

// Whether the call returns less than was asked for only after a signal, an error or a file's end.
bool TransfersEverything(pid_t tid, uint64_t call, int fd, uint64_t flags) {
  constexpr unsigned kMemoryDevices = 1;  // /dev/zero, /dev/urandom
  if (call == SYS_getrandom || call == SYS_copy_file_range) return true;
  const std::string path = PathOf(tid, fd);
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return false;
  if (call == SYS_read || call == SYS_readv) {
    return S_ISCHR(file.st_mode) && major(file.st_rdev) == kMemoryDevices;
  }
  if (call == SYS_sendfile) return !S_ISFIFO(file.st_mode) && Blocks(tid, fd);
  if (S_ISREG(file.st_mode) || S_ISBLK(file.st_mode) || !Blocks(tid, fd)) return false;
  if ((flags & (MSG_DONTWAIT | MSG_PEEK)) != 0) return false;
  return (call != SYS_recvfrom && call != SYS_recvmsg) ||
         ((flags & MSG_WAITALL) != 0 && IsStreamSocket(path));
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

bool RestartIfInterrupted(pid_t tid, Registers& registers) {
  // close has freed its descriptor even when it fails.
  if (!registers.failed_with_eintr() || registers.system_call() == SYS_close) return false;
  registers.rax = kRestartUnlessHandled;
  return SetRegisters(tid, registers);
}

void RestartAsTheSameCall(pid_t tid, Registers& registers) {
  constexpr int64_t kRestartThroughBlock = -516;
  if (!registers.in_system_call() || static_cast<int64_t>(registers.rax) != kRestartThroughBlock) {
    return;
  }
  registers.rax = kRestartUnlessHandled;
  SetRegisters(tid, registers);
}

std::optional<UnfinishedTransfer> UnfinishedTransfer::Detect(pid_t tid,
                                                             const Registers& registers) {
  constexpr int64_t kLongestTransfer = 0x7ffff000;
  const auto done = static_cast<int64_t>(registers.rax);
  if (!registers.runs_64_bit_code() || done <= 0 || done >= kLongestTransfer) return std::nullopt;
  UnfinishedTransfer rest(tid, registers);
  const auto buffer = [&](RuntimeAddress start, uint64_t size) {
    rest.buffers_ = {{start, start + std::min<uint64_t>(size, kLongestTransfer)}};
  };
  const uint64_t call = registers.system_call();
  uint64_t flags = 0;
  switch (call) {
    case SYS_getrandom:
      buffer(registers.rdi, registers.rsi);
      break;
    case SYS_sendfile:
      buffer(0, registers.r10);
      break;
    case SYS_copy_file_range:
      buffer(0, registers.r8);
      break;
    case SYS_sendto:
    case SYS_recvfrom:
      flags = registers.r10;
      [[fallthrough]];
    case SYS_read:
    case SYS_write:
      buffer(registers.rsi, registers.rdx);
      break;
    case SYS_readv:
    case SYS_writev:
      rest.buffers_ = ReadVector(tid, registers.rsi, registers.rdx);
      rest.under_scratch_.emplace();
      break;
    case SYS_sendmsg:
    case SYS_recvmsg: {
      msghdr message{};
      ReadMemory(tid, registers.rsi, &message, sizeof message);
      // Ancillary data ends a receive early by itself.
      if (call == SYS_recvmsg && message.msg_controllen != 0) return std::nullopt;
      flags = registers.rdx;
      rest.buffers_ =
          ReadVector(tid, reinterpret_cast<RuntimeAddress>(message.msg_iov), message.msg_iovlen);
      rest.under_scratch_.emplace();
      break;
    }
    default:
      return std::nullopt;
  }
  rest.Consume(done);
  if (rest.buffers_.empty() || !TransfersEverything(tid, call, registers.rdi, flags)) {
    return std::nullopt;
  }
  if (rest.under_scratch_ && ReadMemory(tid, rest.ScratchAddress(), rest.under_scratch_->data(),
                                        sizeof(Scratch)) != sizeof(Scratch)) {
    return std::nullopt;
  }
  return rest;
}

// Where the kernel would put a signal's frame.
RuntimeAddress UnfinishedTransfer::ScratchAddress() const {
  constexpr uint64_t kRedZone = 128;
  return (result_.rsp - kRedZone - sizeof(Scratch)) & -8;
}

bool UnfinishedTransfer::WriteScratch(const Scratch& scratch) const {
  const iovec ours{const_cast<uint64_t*>(scratch.data()), sizeof scratch};
  const iovec theirs{std::bit_cast<void*>(ScratchAddress()), sizeof scratch};
  return process_vm_writev(tid_, &ours, 1, &theirs, 1, 0) == sizeof scratch;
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
  call.rax = result_.system_call();
  const AddressRange next = buffers_.front();
  switch (call.rax) {
    case SYS_getrandom:
      call.rdi = next.begin;
      call.rsi = next.size();
      break;
    case SYS_sendfile:
      call.r10 = next.size();
      break;
    case SYS_copy_file_range:
      call.r8 = next.size();
      break;
    case SYS_readv:
    case SYS_writev:
      call.rsi = ScratchAddress();
      call.rdx = 1;
      break;
    case SYS_sendmsg:
    case SYS_recvmsg:
      call.rsi = ScratchAddress() + sizeof(iovec);
      break;
    default:
      call.rsi = next.begin;
      call.rdx = next.size();
  }
  // With no vector the call fails, and the count stays short.
  if (under_scratch_ && !WriteScratch({next.begin, next.size(), 0, 0, ScratchAddress(), 1})) {
    call.rsi = 0;
  }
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
    const bool goes_on = done > 0 || done == -EINTR || after.will_restart_system_call();
    if (goes_on && !buffers_.empty() && !abandoned_) {
      Start();
      return true;
    }
  } else if (event.at_system_call() ||
             (event.ptrace_event() == 0
                  ? (ReadSignals(tid_).ignored & SignalBit(event.signal())) != 0
                  : event.is_interrupt() && !abandoned_)) {
    Resume(PTRACE_SYSCALL, tid_);
    return true;
  }
  // Done, or else a signal has come that would have cut the call short anyway.
  if (under_scratch_) WriteScratch(*under_scratch_);
  SetRegisters(tid_, result_);
  return false;
}

void UnfinishedTransfer::Abandon() {
  abandoned_ = true;
  Ptrace(PTRACE_INTERRUPT, tid_);
}

}  // namespace fdo
