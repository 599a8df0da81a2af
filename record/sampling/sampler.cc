#include "record/sampling/sampler.h"

#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>

#include "base/parallel.h"
#include "samples/sample_tally.h"

namespace fdo {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostStacks = 1 << 16;
constexpr Duration kTimeToWriteStack = 1500ns;

constexpr double kShareOfAServer = 0.4;  // Of the visits, which meet the kernel.
constexpr Duration kCostOfSeries = 3500us;

// Lends the calling thread the lowest real-time priority, where that is allowed, so that nothing
// takes its processor during a pause.
class Urgency {
 public:
  Urgency() : policy_(sched_getscheduler(0)) {
    const sched_param lowest{1};
    raised_ = policy_ == SCHED_OTHER && sched_setscheduler(0, SCHED_FIFO, &lowest) == 0;
  }
  Urgency(const Urgency&) = delete;
  Urgency& operator=(const Urgency&) = delete;
  ~Urgency() {
    const sched_param usual{0};
    if (raised_) sched_setscheduler(0, policy_, &usual);
  }

 private:
  int policy_;
  bool raised_;
};

// A new file may get the inode of a deleted one, so only a build id vouches for another process's
// code. Code that was patched in place gives a wrong guess, which only a write-back would mind.
void IdentifyCode(const ProcessCode& code, pid_t pid, Regions& regions) {
  auto mapping = code.mappings.begin();
  for (MemoryRegion& region : regions) {
    if (mapping == code.mappings.end() || mapping->start != region.addresses.begin) continue;
    const std::string& build_id = mapping++->build_id;
    if (region.writable || region.shared || (region.inode == 0 && region.path != "[vdso]"))
      continue;
    region.identity = std::hash<std::string>()(
        StrCat(region.inode, ' ', build_id.empty() ? pid : 0, ' ', build_id));
  }
}

std::string Milliseconds(Duration time) { return Fixed(time.count() / 1e6, 2) + " ms"; }

}  // namespace

Sampler::Sampler(Target& target, const SamplingPolicy& policy)
    : target_(target),
      policy_(policy),
      budget_(policy.overhead),
      roster_(target, policy.overhead),
      cpus_(AvailableCpus()),
      charged_cpu_time_(OwnCpuTime()),
      charged_until_(Clock::now()) {
  prctl(PR_SET_TIMERSLACK, 1);
}

bool Sampler::Record(Clock::time_point deadline, BranchLog& log, bool skip_if_empty,
                     Diagnostics& diagnostics) {
  Period period{log, StackPool(kMostStacks)};
  const auto goes_on = [&] { return !target_.over() && Clock::now() < deadline; };
  while (goes_on()) {
    TracingThread::Run([&](TracingThread& tracer) {
      while (goes_on() && !tracer.traces_any()) Look(tracer, deadline, period);
    });
  }
  if (target_.abandoned()) return false;
  // The work of such a period counts in the next.
  if (skip_if_empty && period.samples == 0) {
    WarnOfGaps(period, diagnostics);
    return false;
  }
  period.pool.WriteTo(log);
  log.Finish(period.samples, roster_.TakeWork(), period.speed.value());
  budget_.Charge(TakeCost(period) - period.set_aside);
  Report(period, diagnostics);
  return true;
}

void Sampler::Look(TracingThread& tracer, Clock::time_point deadline, Period& period) {
  const Duration mean_gap = std::max(
      {budget_.MeanGap(), Duration(200us), policy_.plenty > 0 ? sampled_ / policy_.plenty : 0ns});
  const auto gap = mean_gap * std::uniform_real_distribution(0.5, 1.5)(random_);
  const Clock::time_point due = Clock::now() + std::chrono::duration_cast<Duration>(gap);
  target_.Idle(std::min(due, deadline));
  if (target_.over() || due >= deadline) return;

  const std::optional<Roster::Choice> choice = roster_.Choose(random_);
  if (!choice) return budget_.Charge(TakeCost(period));
  if (!emulator_) {
    timers_ready_ = StopTimer::KeepKernelReady();
    emulator_.emplace(/*for_write_back=*/false);
    bursts_[0].branches.reserve(Burst::kLongest);
    bursts_[0].values.reserve(Burst::kLongest);
    budget_.Charge(TakeCost(period));  // It says nothing about later visits.
  }
  const Duration set_aside = period.set_aside;
  const uint64_t samples = period.samples;
  Sample(tracer, *choice, mean_gap, period);
  if (period.samples > samples) sampled_ += mean_gap;
  budget_.ChargeVisit(TakeCost(period) + period.set_aside - set_aside);
}

void Sampler::Sample(TracingThread& tracer, const Roster::Choice& choice, Duration gap,
                     Period& period) {
  const ThreadId thread = choice.thread.id;
  const auto regions = std::make_shared<Regions>(ReadRegions(thread.tid));
  const auto origin = std::make_shared<const StackOrigin>(
      StackOrigin{thread, Clock::now(), period.log.DescribeCode(thread, *regions)});
  IdentifyCode(*origin->code, thread.pid, *regions);
  emulator_->Prepare(thread.tid, regions);

  std::optional<Urgency> urgency(std::in_place);
  Hold hold(tracer, target_, choice.thread, timers_ready_.valid(), period.costs);
  const bool interrupts = !hold.has_timer();
  if (interrupts && choice.lives_in_kernel) return;
  using enum Bystanders::Care;
  const Hold::Attachment attachment = hold.Attach(policy_.allows_eintr ? kNone
                                                  : choice.was_spared  ? kAlsoTheRunning
                                                                       : kSleepers);
  if (attachment == Hold::Attachment::kRefused) ++period.refused;
  if (attachment == Hold::Attachment::kSpared) {
    ++period.spared;
    if (hold.bystanders().sleep_at_risk()) roster_.NoteSpared(thread.tid);
  }
  std::vector<Visit> visits;
  if (attachment == Hold::Attachment::kAttached) visits = RunVisits(hold, period);
  hold.Release();
  urgency.reset();
  if (hold.bystanders().were_disturbed()) Rest(thread.tid, period);

  const double time = static_cast<double>(gap.count()) * std::min<size_t>(choice.running, cpus_);
  for (size_t i = 0; i < visits.size(); ++i) {
    if (visits[i].was_cut_short()) ++period.cut_short;
    if (bursts_[i].branches.size() < 2) continue;
    if (interrupts) ++period.interrupted;
    bursts_[i].origin = origin;
    Keep(visits[i], bursts_[i], time / visits.size(), period);
  }
}

// Finding and holding a thread, with cold caches, costs several times what a short burst does, and
// half of the visits to a server find it in the kernel. So such a program gets a series of visits,
// each some requests after the last.
std::vector<Visit> Sampler::RunVisits(Hold& hold, Period& period) {
  const size_t most = near_kernel_.value() > kShareOfAServer ? kLongestSeries : 1;
  const auto cost = [&] { return OwnCpuTime() + period.costs.lost; };
  const Duration limit = cost() + kCostOfSeries;
  std::vector<Visit> visits;
  for (Duration run = Visit::kFirstRun;; run = 200us + Duration(random_() % 400'000)) {
    Burst& burst = bursts_[visits.size()];
    burst = {.branches = std::move(burst.branches), .values = std::move(burst.values)};
    burst.branches.clear();
    burst.values.clear();
    Visit& visit = visits.emplace_back(hold, *emulator_, policy_.max_pause);
    visit.Run(run, period.log.wants_call_chains(), burst);
    near_kernel_.Add(visit.was_near_kernel() ? 1 : 0);
    if (visits.size() == most || cost() > limit || !hold.MayGoOn()) return visits;
  }
}

// `time` is the CPU time that the burst stands for.
void Sampler::Keep(const Visit& visit, const Burst& burst, double time, Period& period) {
  ++period.samples;
  period.branches += burst.branches.size();
  const double speed = speeds_.SpeedOf(burst, visit.speed());
  period.speed.Add(visit.fits_caches(), visit.speed(), time);
  // Early bursts give more stacks, in case the run is short.
  const size_t stacks =
      std::min({std::clamp<size_t>(kMostStacks / period.samples, 64, 512),
                burst.branches.size() / 32 + 1, std::max<size_t>(burst.branches.size() / 64, 128)});
  burst.Distribute(speed * time, stacks, random_, period.pool);
  period.set_aside = std::min(period.set_aside + kTimeToWriteStack * static_cast<int64_t>(stacks),
                              kTimeToWriteStack * int64_t{kMostStacks});
}

void Sampler::Rest(pid_t tid, Period& period) {
  roster_.Rest(tid);
  ++period.rests;
}

// Returns the cost since the last call, and credits the rest of that time.
Duration Sampler::TakeCost(Period& period) {
  const Duration cpu_time_before = std::exchange(charged_cpu_time_, OwnCpuTime());
  const Clock::time_point before = std::exchange(charged_until_, Clock::now());
  const Duration cost = charged_cpu_time_ - cpu_time_before + std::exchange(period.costs.lost, {});
  const Duration undisturbed =
      std::max(charged_until_ - before - cost, (charged_until_ - before) / 20);
  budget_.Earn(undisturbed);
  period.spent += cost;
  period.undisturbed += undisturbed;
  return cost;
}

void Sampler::Report(const Period& period, Diagnostics& diagnostics) {
  const std::string taken = StrCat("followed ", Plural(period.samples, "sample"), " for ",
                                   period.branches, " taken branches");
  if (HasEnoughBranches(period.log.branches(), period.samples)) {
    diagnostics.Note(taken, ": enough for a good profile");
  } else {
    diagnostics.Warn(taken, ": too few, as a good profile needs ", kFewBursts, " samples and ",
                     kFewBranches,
                     " branches; record a longer run, raise --overhead, or use --every_branch");
  }
  const Pauses& pauses = period.costs.pauses;
  diagnostics.Note("measured overhead ", Percent(period.spent.count(), period.undisturbed.count()),
                   "; longest pause ", Milliseconds(pauses.longest()), ", 99% within ",
                   Milliseconds(pauses.Within(0.99)));
  WarnOfGaps(period, diagnostics);
}

void Sampler::WarnOfGaps(const Period& period, Diagnostics& diagnostics) {
  const uint64_t notable = std::max<uint64_t>(period.samples / 20, 4);
  if (period.interrupted > notable) {
    diagnostics.Note(Percent(period.interrupted, period.samples),
                     " of the samples interrupted their thread, as perf events are forbidden or it "
                     "blocks all signals; kernel.perf_event_paranoid=2 allows a safer way");
  }
  if (period.cut_short > notable) {
    diagnostics.Warn(Plural(period.cut_short, "sample"),
                     " met 32-bit code, or an instruction or memory that cannot be followed, "
                     "so that code is undercounted; branch hardware (perf record -b) covers it");
  }
  if (period.spared > period.samples / 20) {
    diagnostics.Warn(Percent(period.spared, period.spared + period.samples),
                     " of the samples were not taken, so a main thread's code is undercounted: a "
                     "signal during its pause could disturb another thread's wait. Give "
                     "--allow_eintr if the program retries after EINTR, or block signals in the "
                     "other threads");
  }
  if (period.rests > 2) {
    diagnostics.Warn("a main thread was left alone ", period.rests,
                     " times, as its signals would have disturbed other threads, so its code is "
                     "undercounted; branch hardware (perf record -b) covers it");
  }
  if (period.refused > notable) {
    diagnostics.Warn(Plural(period.refused, "sample"),
                     " fell in processes that are set-user-ID, not dumpable or traced "
                     "already; those are missing from the recording");
  }
}

}  // namespace fdo
