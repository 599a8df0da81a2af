#include "record/x86/interrupted_call.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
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
constexpr int64_t kLongestTransfer = 0x7ffff000;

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

struct stat FileOf(pid_t tid, int fd) {
  struct stat file{};
  stat(PathOf(tid, fd).c_str(), &file);
  return file;
}

bool IsMemoryDevice(const struct stat& file) {
  constexpr unsigned kMemoryDevices = 1;  // /dev/zero, /dev/urandom
  return S_ISCHR(file.st_mode) && major(file.st_rdev) == kMemoryDevices;
}

// The other splices never wait, or look for signals, once they have moved a byte.
bool SpliceMayStopEarly(pid_t tid, int from, int to) {
  const struct stat source = FileOf(tid, from);
  return IsMemoryDevice(source) || (S_ISFIFO(source.st_mode) && !S_ISFIFO(FileOf(tid, to).st_mode));
}

// Whether the call returns less than was asked for only after a signal, an error or a file's end.
bool TransfersEverything(pid_t tid, uint64_t call, int fd, uint64_t flags) {
  if (call == SYS_getrandom || call == SYS_copy_file_range) return true;
  const struct stat file = FileOf(tid, fd);
  if (call == SYS_read || call == SYS_readv) return IsMemoryDevice(file);
  if (call == SYS_sendfile) return !S_ISFIFO(file.st_mode) && Blocks(tid, fd);
  if (S_ISREG(file.st_mode) || S_ISBLK(file.st_mode) || !Blocks(tid, fd)) return false;
  if ((flags & (MSG_DONTWAIT | MSG_PEEK)) != 0) return false;
  return (call != SYS_recvfrom && call != SYS_recvmsg) ||
         ((flags & MSG_WAITALL) != 0 && IsStreamSocket(PathOf(tid, fd)));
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

bool WriteMemory(pid_t tid, RuntimeAddress address, const void* bytes, size_t size) {
  const iovec ours{const_cast<void*>(bytes), size};
  const iovec theirs{std::bit_cast<void*>(address), size};
  return process_vm_writev(tid, &ours, 1, &theirs, 1, 0) == static_cast<ssize_t>(size);
}

// Zero if it cannot be read.
template <class Value>
Value ReadValue(pid_t tid, RuntimeAddress address) {
  Value value{};
  ReadMemory(tid, address, &value, sizeof value);
  return value;
}

std::deque<AddressRange> BuffersOf(pid_t tid, const msghdr& message) {
  return ReadVector(tid, reinterpret_cast<RuntimeAddress>(message.msg_iov), message.msg_iovlen);
}

// Having cut one message short, recvmmsg goes on to the next while data keeps coming. This moves
// the data up so that all but the last are full, and returns how many messages there are then.
uint64_t CloseGaps(pid_t tid, RuntimeAddress batch, uint64_t count) {
  std::string bytes;
  for (uint64_t i = 0; i < count; ++i) {
    auto [header, left] = ReadValue<mmsghdr>(tid, batch + i * sizeof(mmsghdr));
    for (const AddressRange& buffer : BuffersOf(tid, header)) {
      const size_t size = std::min<uint64_t>(buffer.size(), left);
      bytes.resize(bytes.size() + size);
      ReadMemory(tid, buffer.begin, &bytes[bytes.size() - size], size);
      left -= size;
    }
  }
  uint64_t filled = 0;
  for (size_t at = 0; at < bytes.size() && filled < count; ++filled) {
    const RuntimeAddress message = batch + filled * sizeof(mmsghdr);
    uint32_t length = 0;
    for (const AddressRange& buffer : BuffersOf(tid, ReadValue<msghdr>(tid, message))) {
      const size_t size = std::min<uint64_t>(buffer.size(), bytes.size() - at);
      WriteMemory(tid, buffer.begin, &bytes[at], size);
      at += size;
      length += size;
    }
    WriteMemory(tid, message + offsetof(mmsghdr, msg_len), &length, sizeof length);
  }
  return filled;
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
  if (!registers.in_system_call() || static_cast<int64_t>(registers.rax) != kRestartThroughBlock ||
      !HasSeccompFilter(tid)) {
    return;
  }
  registers.rax = kRestartUnlessHandled;
  SetRegisters(tid, registers);
}

std::optional<UnfinishedTransfer> UnfinishedTransfer::Detect(pid_t tid,
                                                             const Registers& registers) {
  const auto done = static_cast<int64_t>(registers.rax);
  if (!registers.runs_64_bit_code() || done < 0 || done >= kLongestTransfer) return std::nullopt;
  UnfinishedTransfer rest(tid, registers);
  if (!rest.DetectCompletions() && (done == 0 || !(rest.DetectMessages() || rest.DetectBytes()))) {
    return std::nullopt;
  }
  if (rest.under_scratch_ && ReadMemory(tid, rest.ScratchAddress(), rest.under_scratch_->data(),
                                        sizeof(Scratch)) != sizeof(Scratch)) {
    return std::nullopt;
  }
  return rest;
}

bool UnfinishedTransfer::DetectBytes() {
  const auto buffer = [&](RuntimeAddress start, uint64_t size) {
    buffers_ = {{start, start + std::min<uint64_t>(size, kLongestTransfer)}};
  };
  const uint64_t call = result_.system_call();
  uint64_t flags = 0;
  switch (call) {
    case SYS_getrandom:
      buffer(result_.rdi, result_.rsi);
      break;
    case SYS_sendfile:
      buffer(0, result_.r10);
      break;
    case SYS_copy_file_range:
    case SYS_splice:
      buffer(0, result_.r8);
      break;
    case SYS_sendto:
    case SYS_recvfrom:
      flags = result_.r10;
      [[fallthrough]];
    case SYS_read:
    case SYS_write:
      buffer(result_.rsi, result_.rdx);
      break;
    case SYS_pwritev2:
      if (static_cast<int64_t>(result_.r10) != -1) return false;  // It names a position.
      [[fallthrough]];
    case SYS_readv:
    case SYS_writev:
      buffers_ = ReadVector(tid_, result_.rsi, result_.rdx);
      under_scratch_.emplace();
      break;
    case SYS_sendmsg:
    case SYS_recvmsg: {
      const auto message = ReadValue<msghdr>(tid_, result_.rsi);
      // Ancillary data ends a receive early by itself.
      if (call == SYS_recvmsg && message.msg_controllen != 0) return false;
      flags = result_.rdx;
      buffers_ = BuffersOf(tid_, message);
      under_scratch_.emplace();
      break;
    }
    default:
      return false;
  }
  Consume(result_.rax);
  if (buffers_.empty()) return false;
  return call == SYS_splice ? SpliceMayStopEarly(tid_, result_.rdi, result_.rdx)
                            : TransfersEverything(tid_, call, result_.rdi, flags);
}

bool UnfinishedTransfer::DetectMessages() {
  const bool sends = result_.system_call() == SYS_sendmmsg;
  if (!sends && result_.system_call() != SYS_recvmmsg) return false;
  const uint64_t flags = result_.r10;
  if ((flags & (MSG_DONTWAIT | MSG_ERRQUEUE | MSG_WAITFORONE)) != 0 || !Blocks(tid_, result_.rdi)) {
    return false;
  }
  // The kernel has stored what is left of the timeout.
  if (!sends && result_.r8 != 0) {
    const auto left = ReadValue<timespec>(tid_, result_.r8);
    if (left.tv_sec == 0 && left.tv_nsec == 0) return false;
  }
  items_ = static_cast<uint32_t>(result_.rdx);
  if (sends) items_ = std::min<uint64_t>(items_, IOV_MAX);
  fills_messages_ = sends || TransfersEverything(tid_, SYS_recvmsg, result_.rdi, flags);
  under_scratch_.emplace();
  FindRestOfMessage();
  return !is_complete();
}

bool UnfinishedTransfer::DetectCompletions() {
  const uint64_t call = result_.system_call();
  // It returns the number that it has submitted, however its wait has ended.
  if (call == SYS_io_uring_enter) {
    return (result_.r10 & IORING_ENTER_GETEVENTS) != 0 && static_cast<uint32_t>(result_.rdx) != 0 &&
           result_.rax == static_cast<uint32_t>(result_.rsi);
  }
  if (call != SYS_io_getevents && call != SYS_io_pgetevents) return false;
  items_ = result_.rsi;
  return result_.rax > 0 && !is_complete();
}

RuntimeAddress UnfinishedTransfer::MessageAt(uint64_t index) const {
  return result_.rsi + index * sizeof(mmsghdr);
}

// On a stream, the last message that a batch has counted may be cut short itself.
void UnfinishedTransfer::FindRestOfMessage() {
  const mmsghdr last = ReadValue<mmsghdr>(tid_, MessageAt(result_.rax - 1));
  if (!fills_messages_) return;
  if (result_.system_call() == SYS_recvmmsg) {
    if (last.msg_len == 0 || last.msg_hdr.msg_controllen != 0) return;
    result_.rax = CloseGaps(tid_, result_.rsi, result_.rax);
  }
  const auto [header, size] = ReadValue<mmsghdr>(tid_, MessageAt(result_.rax - 1));
  buffers_ = BuffersOf(tid_, header);
  Consume(size);
}

// Takes what a call of ours has returned. False if that was the end of the file.
bool UnfinishedTransfer::Add(uint64_t done) {
  const uint64_t call = result_.system_call();
  const bool is_batch = call == SYS_sendmmsg || call == SYS_recvmmsg;
  if (is_batch && !buffers_.empty()) {
    done = ReadValue<mmsghdr>(tid_, ScratchAddress() + sizeof(iovec)).msg_len;
    const RuntimeAddress length = MessageAt(result_.rax - 1) + offsetof(mmsghdr, msg_len);
    const uint32_t sum = ReadValue<uint32_t>(tid_, length) + done;
    WriteMemory(tid_, length, &sum, sizeof sum);
    Consume(done);
    return done > 0;
  }
  result_.rax += done;
  is_batch ? FindRestOfMessage() : Consume(done);
  return true;
}

// Where the kernel would put a signal's frame.
RuntimeAddress UnfinishedTransfer::ScratchAddress() const {
  constexpr uint64_t kRedZone = 128;
  return (result_.rsp - kRedZone - sizeof(Scratch)) & -8;
}

bool UnfinishedTransfer::WriteScratch(const Scratch& scratch) const {
  return WriteMemory(tid_, ScratchAddress(), scratch.data(), sizeof scratch);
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
  const AddressRange next = buffers_.empty() ? AddressRange{} : buffers_.front();
  switch (call.rax) {
    case SYS_getrandom:
      call.rdi = next.begin;
      call.rsi = next.size();
      break;
    case SYS_sendfile:
      call.r10 = next.size();
      break;
    case SYS_splice:
      call.r9 |= SPLICE_F_NONBLOCK;  // An empty or full pipe would have ended the first call too.
      [[fallthrough]];
    case SYS_copy_file_range:
      call.r8 = next.size();
      break;
    case SYS_sendmmsg:
    case SYS_recvmmsg:
      call.rsi = buffers_.empty() ? MessageAt(result_.rax) : ScratchAddress() + sizeof(iovec);
      call.rdx = buffers_.empty() ? items_ - result_.rax : 1;
      break;
    case SYS_io_getevents:
    case SYS_io_pgetevents:
      call.rsi -= result_.rax;
      call.rdx -= result_.rax;
      call.r10 += result_.rax * sizeof(io_event);
      break;
    case SYS_io_uring_enter:
      call.rsi = 0;
      break;
    case SYS_readv:
    case SYS_writev:
    case SYS_pwritev2:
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
    const bool goes_on =
        done > 0 ? Add(done) && !is_complete() : done == -EINTR || after.will_restart_system_call();
    if (goes_on && !abandoned_) {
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
