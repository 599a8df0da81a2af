#include "record/sampling/hold.h"

#include <algorithm>
#include <thread>

#include "record/x86/system_calls.h"

namespace fdo {
namespace {

using namespace std::chrono_literals;

// A thread that has gone into the kernel usually comes back, and is then stopped and detached from
// in good order. Letting go of it earlier leaves an instant in which nobody could repair its call,
// so that is only for one that sleeps on, or never leaves the kernel.
constexpr Duration kLongSleep = 20ms;
constexpr Duration kLongestWait = 1s;
constexpr Duration kShortWait = 2ms;

// What an interrupt and a stop add to a thread's CPU time in a virtual machine. The first is
// replaced by a measurement whenever the timer gives one.
constexpr Duration kUsualTick = 12us;
constexpr Duration kUsualStop = 30us;

}  // namespace

Hold::Hold(TracingThread& tracer, Target& target, const ThreadStatus& thread, bool try_timer,
           Costs& costs)
    : tracer_(tracer),
      target_(target),
      thread_(thread),
      tid_(thread.id.tid),
      costs_(costs),
      signals_(ReadSignals(tid_)),
      bystanders_(tracer, target) {
  if (try_timer) timer_.emplace(tid_, signals_);
}

Hold::Attachment Hold::Attach(Bystanders::Care care) {
  if (!has_timer() && !AwaitTurn()) return Attachment::kLeftAlone;
  if (thread_.threads > 1 && IsAddressee(thread_.id) &&
      !bystanders_.Guard(thread_.id, signals_, care)) {
    return bystanders_.are_at_risk() ? Attachment::kSpared : Attachment::kLeftAlone;
  }
  const ThreadStatus now = ReadStatus(thread_.id);
  if (!now.running() || now.threads > thread_.threads) return Attachment::kLeftAlone;
  // A thread that it made from now on would have no guard.
  attached_ = tracer_.Seize(thread_.id, /*stop_at_clone=*/tid_ == thread_.id.pid);
  if (attached_) {
    const bool has_grown = tid_ == thread_.id.pid && ReadStatus(thread_.id).threads > now.threads;
    return has_grown ? Attachment::kLeftAlone : Attachment::kAttached;
  }
  return errno == EPERM && !ReadStatus(thread_.id).dead() ? Attachment::kRefused
                                                          : Attachment::kLeftAlone;
}

// A thread also counts as running when its timeout has passed and it waits for a processor. An
// interrupt would then have it wait all over again. One that has just run is in no such old call.
bool Hold::AwaitTurn() {
  if (IsOnProcessor(tid_)) return true;
  const Clock::time_point deadline = Clock::now() + kLongSleep;
  for (Duration ran = ReadScheduledTime(tid_).running; Clock::now() < deadline;) {
    const Clock::time_point before = Clock::now();
    target_.Doze(kShortWait / 2);
    if (!ReadStatus(thread_.id).running()) break;
    const Duration earlier = std::exchange(ran, ReadScheduledTime(tid_).running);
    if (IsOnProcessor(tid_) || (ran != earlier && Clock::now() < before + 4 * kShortWait))
      return true;
  }
  return false;
}

// While a traced thread is waking, the kernel rouses another for a signal that it then takes
// itself. The other one would not stop, and so could not be repaired. And a signal that has come
// during the pause is for Release to deliver.
bool Hold::MustLetGo() { return bystanders_.are_exposed() || bystanders_.Settle(tid_); }

// The timer's signal can be slow enough to meet a system call, which only Release repairs.
bool Hold::MayGoOn() {
  const std::optional<Registers> registers = for_timer_ ? GetRegisters(tid_) : std::nullopt;
  return registers && !registers->in_system_call() && !MustLetGo();
}

bool Hold::StopAfter(Duration run) {
  if (stop_ && MustLetGo()) return false;
  if (!(has_timer() ? StopByTimer(run) : StopByInterrupt(run))) return false;
  const std::optional<Registers> registers = GetRegisters(tid_);
  if (registers) registers_ = *registers;
  return registers && !registers->in_system_call();
}

bool Hold::StopByTimer(Duration run) {
  timer_->Arm(run);
  Proceed();
  const bool stopped = AwaitTimer(run);
  const std::optional<StopTimer::Firing> firing = timer_->fired();
  const Duration elapsed = firing ? firing->ran : timer_->Elapsed();
  const Duration tick = firing ? std::min(elapsed % run, 3 * kUsualTick) : kUsualTick;
  costs_.lost += elapsed / run * tick;
  if (!stopped) return false;
  if (firing && stop_->is_interrupt()) TakeBlockedTimerSignal();
  if (!for_timer_) return false;
  stopped_at_ = std::min(stopped_at_, firing->time);
  ran_ = run - std::min(tick, run / 4);  // Getting back to its code takes about as long as a tick.
  // Counting a later firing would favour the code that follows a long system call.
  return elapsed < 2 * run;
}

bool Hold::AwaitTimer(Duration run) {
  const Clock::time_point start = Clock::now();
  Clock::time_point last_active = start;
  Duration cpu_time{0};
  for (Duration nap = run + 350us;; nap = std::min<Duration>(2 * nap, 4ms)) {
    if (!PeekAt(tid_)) target_.Doze(nap);
    if (PeekAt(tid_)) {
      if (!timer_->fired()) timer_->Disarm();
      return NoteStop();
    }
    bystanders_.Attend();
    const Clock::time_point now = Clock::now();
    if (const std::optional<StopTimer::Firing> firing = timer_->fired()) {
      if (now > firing->time + 500us) return Interrupt();  // It has blocked the signal.
      continue;
    }
    const ThreadStatus status = ReadStatus(thread_.id);
    const Duration earlier = std::exchange(cpu_time, timer_->Elapsed());
    if (status.running() || cpu_time != earlier) last_active = now;
    const std::optional<SystemCall> call = status.running() ? std::nullopt : SleepingCall(tid_);
    const bool may_interrupt = call && SurvivesInterruption(call->number);
    if (!may_interrupt && !status.dead() && now < last_active + kLongSleep &&
        now < start + kLongestWait) {
      continue;
    }
    timer_->Disarm();
    if (!timer_->fired()) return may_interrupt && Interrupt();
  }
}

// Left pending, the signal would show in sigpending, and interrupt a call that unblocks it.
void Hold::TakeBlockedTimerSignal() {
  const SignalSet ours = timer_->Pending();
  if (ours == 0) return;
  const SignalSet mask = GetSignalMask(tid_);
  if ((mask & ours) != 0) SetSignalMask(tid_, mask & ~ours);
  StopForPendingSignal();
  if ((mask & ours) != 0) SetSignalMask(tid_, mask);
}

// It stops again at once, without having left the kernel.
void Hold::StopForPendingSignal() {
  Proceed();
  const Clock::time_point deadline = Clock::now() + kLongestWait;
  while (!PeekAt(tid_) && Clock::now() < deadline) target_.Doze(1ms);
  NoteStop();
}

bool Hold::StopByInterrupt(Duration run) {
  const bool was_stopped = stop_.has_value();
  const ScheduledTime before = ReadScheduledTime(tid_);
  Proceed();
  if (was_stopped) std::this_thread::sleep_for(run);
  const Clock::time_point asked = Clock::now();
  if (!Interrupt()) return false;
  const ScheduledTime after = ReadScheduledTime(tid_);
  // A thread that is waiting for a processor stops only when it gets one.
  stopped_at_ = std::min(stopped_at_, asked + (after.waiting - before.waiting));
  ran_ = after.running - before.running - kUsualStop;
  costs_.lost += kUsualTick;
  return stop_->is_interrupt();
}

// Whatever this has interrupted needs its repair, so only a thread that cannot stop is given up.
bool Hold::Interrupt() {
  if (!Ptrace(PTRACE_INTERRUPT, tid_)) return false;
  const Clock::time_point start = Clock::now();
  while (!PeekAt(tid_)) {
    target_.Doze(2ms);
    if (PeekAt(tid_)) break;
    bystanders_.Attend();
    const ThreadStatus status = ReadStatus(thread_.id);
    if (status.dead() || (status.state == 'D' && Clock::now() > start + 1s)) return false;
  }
  return NoteStop();
}

bool Hold::NoteStop() {
  const std::optional<ThreadEvent> event = PeekAt(tid_);
  if (!event || event->ended()) return false;
  stop_ = event;
  for_timer_ = has_timer() && event->signal_to_deliver() != 0 && timer_->Sent(GetSignalInfo(tid_));
  if (for_timer_) TakeReport(tid_);  // Now our death would drop the signal, not deliver it.
  stopped_at_ = noticed_at_ = Clock::now();
  cpu_when_noticed_ = OwnCpuTime();
  return true;
}

void Hold::Proceed() {
  if (!stop_) return;
  Resume(PTRACE_CONT, tid_);
  EndPause();
}

void Hold::EndPause() {
  stop_.reset();
  for_timer_ = false;
  // The thread takes about as long to wake as we did.
  const Duration waking = std::min<Duration>(noticed_at_ - stopped_at_, 100us);
  const Duration pause = Clock::now() - stopped_at_ + waking;
  costs_.AddPause(pause, OwnCpuTime() - cpu_when_noticed_);
  behind_ += pause;
}

// Has it take a signal that another thread has got in its place, and returns that, or zero.
int Hold::ReclaimSignal() {
  if (!stop_ || !bystanders_.Settle(tid_) || !is_stopped_by_us()) return 0;
  // Only a thread that has stopped for some signal can be given one with its details.
  const bool needs_copy = !for_timer_;
  const std::optional<siginfo_t> info = bystanders_.ReclaimSignal(thread_.id, needs_copy);
  if (!info) return 0;
  if (needs_copy) {
    StopForPendingSignal();
    if (!stop_ || stop_->signal_to_deliver() != info->si_signo) return 0;
  }
  Ptrace(PTRACE_SETSIGINFO, tid_, nullptr, &*info);
  return info->si_signo;
}

// Those that have come during the pause, and whose handlers would run before its next instruction.
SignalSet Hold::EarlySignals(int reclaimed) const {
  if (reclaimed == 0 && !is_stopped_by_us()) return 0;
  const SignalSet early = SharedPendingSignals(tid_) | (reclaimed != 0 ? SignalBit(reclaimed) : 0);
  const std::optional<Registers> registers = early != 0 ? GetRegisters(tid_) : std::nullopt;
  if (!registers || registers->in_system_call()) return 0;
  const SignalState signals = ReadSignals(tid_);
  return early & signals.caught & ~signals.blocked;
}

// Clocks and other processes have run on during the pauses. So a signal that was meant to end a
// blocking call may be here before the thread has made that call, which would then never end. This
// holds back `early` until the thread has had its time back, or enters the kernel. It cannot see
// its mask before that, and has no call that an interrupt could harm.
void Hold::CatchUp(SignalSet early, int reclaimed) {
  const SignalSet mask = GetSignalMask(tid_);
  SetSignalMask(tid_, mask | early);
  Resume(PTRACE_SYSCALL, tid_, reclaimed);  // As it is blocked, the kernel queues it again.
  EndPause();
  const Clock::time_point deadline = Clock::now() + std::min(behind_, kLongestWait);
  do {
    bystanders_.Attend();
    if (!PeekAt(tid_)) target_.Doze(std::min(deadline - Clock::now(), kShortWait));
  } while (!PeekAt(tid_) && Clock::now() < deadline);
  while (!PeekAt(tid_) && !ReadStatus(thread_.id).dead()) Interrupt();
  NoteStop();
  SetSignalMask(tid_, mask);
}

void Hold::Release() {
  int reclaimed = ReclaimSignal();
  if (const SignalSet early = EarlySignals(reclaimed)) {
    CatchUp(early, reclaimed);
    reclaimed = ReclaimSignal();
  }
  if (stop_) {
    bystanders_.Dismiss(*stop_, for_timer_ ? reclaimed : stop_->signal_to_deliver());
    EndPause();
  } else if (attached_) {
    bystanders_.DismissAtNextStop(tid_);
  }
  attached_ = false;
  timer_.reset();
  bystanders_.Finish();
}

}  // namespace fdo
