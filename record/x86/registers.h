// A stopped thread's registers, with names that do not depend on the processor.

#ifndef FDO_RECORD_X86_REGISTERS_H_
#define FDO_RECORD_X86_REGISTERS_H_

#include <sys/user.h>

#include <cerrno>
#include <cstdint>
#include <optional>

#include "base/address.h"
#include "record/process/tracee.h"

namespace fdo {

struct Registers : user_regs_struct {
  RuntimeAddress pc() const { return rip; }
  RuntimeAddress sp() const { return rsp; }
  void set_pc(RuntimeAddress address) { rip = address; }
  bool runs_64_bit_code() const { return cs == 0x33; }

  bool in_system_call() const { return static_cast<int64_t>(orig_rax) >= 0; }
  uint64_t system_call() const { return orig_rax; }
  // Before the instruction that makes it, or its restart.
  uint64_t next_system_call() const { return will_restart_system_call() ? orig_rax : rax; }
  uint64_t argument(int index) const {
    const uint64_t arguments[] = {rdi, rsi, rdx, r10, r8, r9};
    return arguments[index];
  }

  bool failed_with_eintr() const { return in_system_call() && -rax == EINTR; }

  // Whether the kernel will run the interrupted system call again, unless a handler runs first.
  bool will_restart_system_call() const {
    const uint64_t error = -rax;
    return in_system_call() && ((error >= 512 && error <= 514) || error == 516);
  }
};

inline std::optional<Registers> GetRegisters(pid_t tid) {
  Registers registers{};
  if (!Ptrace(PTRACE_GETREGS, tid, nullptr, &registers)) return std::nullopt;
  return registers;
}

inline bool SetRegisters(pid_t tid, const Registers& registers) {
  return Ptrace(PTRACE_SETREGS, tid, nullptr, &registers);
}

}  // namespace fdo

#endif  // FDO_RECORD_X86_REGISTERS_H_
