#include "record/exact/signal_shield.h"

#include "record/x86/system_calls.h"

namespace fdo {

SignalSet SignalShield::IgnoredBy(ThreadId thread) {
  const auto [entry, is_new] = ignored_.try_emplace(thread.pid);
  if (is_new) entry->second = ReadSignals(thread.tid).ignored;
  return entry->second;
}

void SignalShield::Raise(ThreadId thread, const Registers& registers) {
  if (!MayRunUnderAnotherSignalMask(registers)) return;
  const SignalSet mask = GetSignalMask(thread.tid);
  const SignalSet added = IgnoredBy(thread) & ~mask;
  if (added == 0) return;
  SetSignalMask(thread.tid, mask | added);
  covered_[thread.tid] = {thread.pid, mask, added};
}

void SignalShield::Lower(pid_t tid) {
  if (const auto cover = covered_.extract(tid)) SetSignalMask(tid, cover.mapped().own_mask);
}

void SignalShield::Reconsider(pid_t pid) {
  ignored_.erase(pid);
  for (const auto& [tid, cover] : covered_) {
    if (cover.pid == pid && (cover.added & ~IgnoredBy({pid, tid})) != 0) {
      Ptrace(PTRACE_INTERRUPT, tid);
    }
  }
}

void SignalShield::Forget(pid_t tid) {
  covered_.erase(tid);
  ignored_.erase(tid);
}

}  // namespace fdo
