#include "record/sampling/bystanders.h"

#include <algorithm>
#include <utility>

#include "record/x86/system_calls.h"
#include "record/x86/waking_harm.h"

namespace fdo {
namespace {

using namespace std::chrono_literals;

// The kernel does not say, so this errs towards no.
bool WasSentToProcess(const siginfo_t& info, pid_t pid) {
  const int signal = info.si_signo;
  if (info.si_code == SI_USER) return signal != SIGPIPE && signal != SIGXFSZ;
  if (info.si_code == SI_QUEUE) return info.si_pid != pid;
  return info.si_code == SI_KERNEL && (signal == SIGALRM || signal == SIGINT || signal == SIGQUIT ||
                                       signal == SIGHUP || signal == SIGWINCH);
}

// The signals that could do `harm` to another thread during the addressee's pause.
SignalSet SignalsToFear(ThreadId addressee, const SignalState& signals, WakingHarm harm) {
  SignalSet for_one_thread = 0;
  for (const int signal : {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGPIPE, SIGXFSZ,
                           SIGSYS, /*the C library's*/ 32, 33}) {
    for_one_thread |= SignalBit(signal);
  }
  const SignalSet addressed = addressee.tid == addressee.pid ? ~for_one_thread : SignalBit(SIGCHLD);
  // A repair fails only if the signal comes within microseconds of the pause's end, so it may be
  // trusted with signals that nothing is known to send.
  const SignalSet others = harm == WakingHarm::kLasting        ? signals.ignored
                           : ChildrenOf(addressee.tid).empty() ? 0
                                                               : SignalBit(SIGCHLD);
  return (signals.caught | others) & addressed & ~signals.blocked;
}

}  // namespace

bool IsAddressee(ThreadId thread) {
  return thread.tid == thread.pid || !ChildrenOf(thread.tid).empty();
}

bool Bystanders::Guard(ThreadId addressee, const SignalState& signals, Care care) {
  // Only a handled signal can disturb a call that survives interruption, and POSIX allows that.
  // Each guarded thread lengthens a pause.
  constexpr size_t kMostToGuardAll = 256;
  const std::vector<pid_t> all = ThreadsOf(addressee.pid);
  std::vector<pid_t> guarded;
  for (const pid_t tid : all) {
    if (tid == addressee.tid) continue;
    const std::optional<SystemCall> call = SleepingCall(tid);
    const WakingHarm harm = call ? HarmOfWaking({addressee.pid, tid}, *call)
                            : care == Care::kAlsoTheRunning ? WakingHarm::kLasting
                                                            : WakingHarm::kNone;
    at_risk_ = care != Care::kNone && harm != WakingHarm::kNone &&
               (SignalsToFear(addressee, signals, harm) & ~ReadSignals(tid).blocked) != 0;
    asleep_ = call.has_value();
    if (at_risk_) return false;
    const bool fragile = call && IsFragile(call->number);
    // Tracing a second addressee would expose it to signals of its own.
    if (fragile && (signals.ignored & SignalBit(SIGCHLD)) != 0 &&
        IsAddressee({addressee.pid, tid})) {
      return false;
    }
    const bool exposed = !call || !SurvivesInterruption(call->number);
    exposed_ |= exposed;
    if (exposed || all.size() <= kMostToGuardAll) guarded.push_back(tid);
  }
  for (const pid_t tid : guarded) {
    if (tracer_.Seize({addressee.pid, tid})) {
      threads_.push_back({tid});
    } else if (!ReadStatus({addressee.pid, tid}).dead()) {
      return false;
    }
  }
  return true;
}

void Bystanders::Dismiss(const ThreadEvent& event, int signal) {
  Thread thread{event.tid, /*dismissed=*/true};
  if (Serve(thread, event, signal)) threads_.push_back(std::move(thread));
}

void Bystanders::Attend() {
  threads_.remove_if([&](Thread& thread) {
    const std::optional<ThreadEvent> event = PeekAt(thread.tid);
    if (!event) return false;
    const bool reclaimed = std::exchange(thread.signal_reclaimed, false);
    return event->ended() || !Serve(thread, *event, reclaimed ? 0 : event->signal_to_deliver());
  });
}

bool Bystanders::Serve(Thread& thread, const ThreadEvent& event, int signal) {
  const pid_t tid = thread.tid;
  if (event.ptrace_event() == PTRACE_EVENT_CLONE) tracer_.NoteClone();
  if (thread.transfer) {
    if (thread.transfer->Continue(event)) return true;
    thread.transfer.reset();
  } else if (std::optional<Registers> registers = GetRegisters(tid);
             registers && registers->in_system_call() && !event.is_job_control_stop() &&
             (signal == 0 || (ReadSignals(tid).ignored & SignalBit(signal)) != 0)) {
    if (thread.dismissed) RestartAsTheSameCall(tid, *registers);  // It has only just begun.
    const bool restarted = RestartIfInterrupted(tid, *registers);
    thread.transfer = UnfinishedTransfer::Detect(tid, *registers);
    disturbed_ |= !thread.dismissed && (restarted || thread.transfer);
    if (thread.transfer) {
      thread.transfer->Start();
      return true;
    }
  }
  if (thread.dismissed || event.is_job_control_stop()) {
    tracer_.Detach(tid, signal);
    return false;
  }
  Resume(PTRACE_CONT, tid, signal);
  return true;
}

bool Bystanders::MayBeOnItsWay(SignalSet signals) const {
  return std::ranges::any_of(threads_, [&](const Thread& thread) {
    return !PeekAt(thread.tid) && (signals & ~ReadSignals(thread.tid).blocked) != 0 &&
           ReadStatus({thread.tid, thread.tid}).running();
  });
}

bool Bystanders::Settle(pid_t addressee) {
  const SignalSet wanted = ~GetSignalMask(addressee);
  const Clock::time_point deadline = Clock::now() + 50ms;
  bool has_come = std::ranges::any_of(
      threads_, [](const Thread& thread) { return PeekAt(thread.tid).has_value(); });
  while (const SignalSet pending = SharedPendingSignals(addressee) & wanted) {
    has_come = true;
    if (!MayBeOnItsWay(pending) || Clock::now() > deadline) break;
    target_.Doze(100us);
  }
  return has_come;
}

std::optional<siginfo_t> Bystanders::ReclaimSignal(ThreadId addressee, bool send_copy) {
  if (addressee.tid != addressee.pid) return std::nullopt;
  for (Thread& thread : threads_) {
    const std::optional<ThreadEvent> event = PeekAt(thread.tid);
    if (!event || event->ended() || event->signal_to_deliver() == 0 || thread.transfer) continue;
    const siginfo_t info = GetSignalInfo(thread.tid);
    const SignalState signals = ReadSignals(addressee.tid);
    if ((signals.caught & ~signals.blocked & SignalBit(event->signal())) != 0 &&
        WasSentToProcess(info, addressee.pid) &&
        (!send_copy || tgkill(addressee.pid, addressee.tid, info.si_signo) == 0)) {
      thread.signal_reclaimed = true;
      return info;
    }
  }
  return std::nullopt;
}

void Bystanders::Finish() {
  const auto is_busy = [](const Thread& thread) { return thread.transfer.has_value(); };
  for (Attend(); std::ranges::any_of(threads_, is_busy); Attend()) {
    for (Thread& thread : threads_) {
      if (thread.transfer && target_.over()) thread.transfer->Abandon();
    }
    target_.Doze(10ms);
    // The end of a first thread is not reported while others are traced.
    threads_.remove_if(
        [](const Thread& thread) { return ReadStatus({thread.tid, thread.tid}).dead(); });
  }
}

}  // namespace fdo
