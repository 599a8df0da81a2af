#include "record/sampling/sampler.h"

#include <sys/prctl.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/parallel.h"
#include "record/sampling/visit.h"

namespace fdo {
namespace {

using namespace std::chrono_literals;
using Clock = Program::Clock;
using Nanoseconds = std::chrono::duration<double, std::nano>;

constexpr double kFirstOverhead = 0.6;
constexpr size_t kEnoughSamples = 200;
constexpr size_t kPlentyOfSamples = 1000;
constexpr size_t kMostStacks = 1 << 16;
constexpr size_t kMostOpenVisits = 64;

// Slow code suffers most from the cold caches after a stop, so measured speeds differ more than
// true ones do. Weights grow with this power of the speed.
constexpr double kTrustInSpeed = 0.75;

// The mean of the values so far, and later of the last few dozen.
class MovingMean {
 public:
  explicit MovingMean(double guess) : mean_(guess) {}
  void Add(double value) { mean_ += (value - mean_) / (count_ = std::min(count_ + 1, 64)); }
  double value() const { return mean_; }

 private:
  double mean_;
  int count_ = 0;
};

class Sampler {
 public:
  Sampler(Program& program, std::optional<double> overhead, BranchLog& log)
      : program_(program), overhead_(overhead), log_(log) {}

  void Run() {
    prctl(PR_SET_TIMERSLACK, 1);
    try {
      while (!program_.ended() && !program_.abandoned()) Tick();
    } catch (const std::exception&) {
      EndVisits();
      throw;
    }
    EndVisits();
    pool_.WriteTo(log_);
  }

  void Report(Diagnostics& diagnostics) const {
    const bool enough = samples_ >= kEnoughSamples;
    const std::string taken =
        StrCat("followed ", Plural(samples_, "sample"), " for ", branches_, " taken branches");
    if (enough) {
      diagnostics.Note(taken, ": enough for a good profile");
    } else {
      diagnostics.Warn(taken, ": too few, as a good profile needs ", kEnoughSamples,
                       "; record a longer run, raise --overhead, or use --every_branch");
    }
    const uint64_t notable = std::max<uint64_t>(samples_ / 20, 4);
    if (cut_short_ > notable) {
      diagnostics.Warn(
          Percent(cut_short_, samples_),
          " of the samples met 32-bit code, or an instruction or memory that cannot be followed, "
          "so that code is undercounted; branch hardware (perf record -b) covers it");
    }
    if (refused_ > notable) {
      diagnostics.Warn(Plural(refused_, "sample"),
                       " fell in processes that are set-user-ID, not dumpable or traced "
                       "already; those are missing from the recording");
    }
  }

 private:
  struct OpenVisit {
    Visit visit;
    Nanoseconds stands_for;  // Of the program's CPU time.
  };
  using Visits = std::map<pid_t, OpenVisit>;

  // By default a long run is sampled ever more rarely, as further samples add little.
  Nanoseconds MeanGap() const {
    const Nanoseconds by_budget(cost_.value() / overhead_.value_or(kFirstOverhead));
    return std::max({by_budget, Nanoseconds(200us), overhead_ ? 0ns : sampled_ / kPlentyOfSamples});
  }

  void Tick() {
    const Nanoseconds mean_gap = MeanGap();
    const Nanoseconds gap = mean_gap * std::uniform_real_distribution(0.5, 1.5)(random_);
    const auto due = Clock::now() + std::chrono::duration_cast<Clock::duration>(gap);
    handling_ = {};
    while (!program_.ended() && HandleEvent(due + handling_)) {
    }
    if (program_.ended() || program_.abandoned()) return;

    const Clock::duration late_work = handling_;
    const Clock::time_point start = Clock::now();
    const std::vector<ThreadId> running = ListRunningDescendants();
    const Nanoseconds listing = Clock::now() - start;
    if (running.empty()) return cost_.Add(std::max(listing.count(), cost_.value()));
    const size_t busy = std::min<size_t>(running.size(), cpus_);
    const ThreadId thread = running[random_() % running.size()];
    if (!Begin(thread, mean_gap * busy)) return;
    // A thread that blocks, or waits for a processor, is heard from later.
    for (auto open = visits_.find(thread.tid); open != visits_.end();
         open = visits_.find(thread.tid)) {
      if (!HandleEvent(Clock::now() + (open->second.visit.in_system_call() ? 200us : 20000us)))
        break;
    }
    sampled_ += mean_gap;
    cost_.Add(Nanoseconds(Clock::now() - start + late_work).count());
  }

  bool Begin(ThreadId thread, Nanoseconds stands_for) {
    const auto earlier = visits_.find(thread.tid);
    if (visits_.size() >= kMostOpenVisits) return false;
    if (!Visit::Attach(thread.tid)) {
      // It may have left the predicted path, and make no system call for a long time.
      if (earlier != visits_.end() && !earlier->second.visit.in_system_call()) {
        earlier->second.visit.Abandon();
      }
      if (earlier == visits_.end() && errno == EPERM) ++refused_;
      return false;
    }
    if (earlier != visits_.end()) Close(earlier);  // An exec replaced that thread unannounced.
    visits_.emplace(thread.tid,
                    OpenVisit{{thread, emulator_, log_, std::move(spare_storage_)}, stands_for});
    return true;
  }

  bool HandleEvent(Clock::time_point deadline) {
    const std::optional<ThreadEvent> event = program_.Wait(deadline);
    if (!event) return false;
    const Clock::time_point start = Clock::now();
    const auto open = visits_.find(event->tid);
    if (open == visits_.end()) {
      // A visited thread that was in an exec comes back under its leader's id.
      if (!event->ended()) Resume(PTRACE_DETACH, event->tid, event->signal_to_deliver());
    } else if (event->ended() || !Pass(*event, open)) {
      Close(open);
    }
    handling_ += Clock::now() - start;
    return true;
  }

  bool Pass(const ThreadEvent& event, Visits::iterator open) {
    try {
      return open->second.visit.Handle(event);
    } catch (const std::exception&) {
      Resume(PTRACE_DETACH, event.tid);
      visits_.erase(open);
      throw;
    }
  }

  void Close(Visits::iterator open) {
    auto node = visits_.extract(open);
    Burst& burst = node.mapped().visit.burst();
    if (burst.origin != nullptr) {
      ++samples_;
      branches_ += burst.branches.size();
      if (node.mapped().visit.was_cut_short()) ++cut_short_;
      const std::optional<double> measured = node.mapped().visit.speed();
      if (measured) speed_.Add(*measured);
      const double speed = std::pow(measured.value_or(speed_.value()), kTrustInSpeed);
      // Early bursts give more stacks, in case the run is short.
      const size_t stacks = std::clamp<size_t>(kMostStacks / samples_, 64, 512);
      burst.Distribute(speed * node.mapped().stands_for.count(), stacks, random_, pool_);
    }
    spare_storage_ = std::move(burst.branches);
  }

  // Threads that are blocked in calls of their own are released, unharmed, by our exit.
  void EndVisits() {
    const auto is_blocked = [](const Visits::value_type& open) {
      return open.second.visit.in_system_call() || !IsTracedByUs(open.first);
    };
    for (auto& [tid, open] : visits_) open.visit.Abandon();
    while (HandleEvent(Clock::now()) || !std::ranges::all_of(visits_, is_blocked)) {
      HandleEvent(Clock::now() + 1ms);
    }
    while (!visits_.empty()) Close(visits_.begin());
  }

  Program& program_;
  std::optional<double> overhead_;
  BranchLog& log_;
  Emulator emulator_{/*for_write_back=*/false};
  StackPool pool_{kMostStacks};
  Visits visits_;
  std::vector<TakenBranch> spare_storage_;
  std::mt19937_64 random_{std::random_device()()};
  int cpus_ = AvailableCpus();
  MovingMean cost_{1e6};  // Of a visit, in nanoseconds.
  MovingMean speed_{0.5};
  Nanoseconds sampled_{0};
  Clock::duration handling_{0};  // Time spent on events since the last tick.

  uint64_t samples_ = 0;
  uint64_t branches_ = 0;
  uint64_t cut_short_ = 0;
  uint64_t refused_ = 0;
};

}  // namespace

void SampleBranches(Program& program, std::optional<double> overhead, BranchLog& log,
                    Diagnostics& diagnostics) {
  Resume(PTRACE_DETACH, program.pid());
  Sampler sampler(program, overhead, log);
  sampler.Run();
  sampler.Report(diagnostics);
}

}  // namespace fdo
