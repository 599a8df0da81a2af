#include "record/sampling/visit.h"

#include <algorithm>

#include "record/sampling/speedometer.h"

namespace fdo {
namespace {

using namespace std::chrono_literals;

constexpr size_t kShortestUsefulBurst = 256;

// A thread would be past the end of a shorter burst before it could be stopped again.
constexpr size_t kShortestTimedBurst = 25'000;

constexpr size_t kWorkingSet = 64;  // In pages.

// Every burst between two system calls reaches the second, but few hold the code just after the
// first. Keeping a fixed share of each gives all but the very first of that code the same chance.
void KeepStart(std::vector<TakenBranch>& branches) {
  constexpr size_t kOneStack = 32;
  branches.resize(std::min(branches.size(), std::max(branches.size() / 8, kOneStack)));
}

}  // namespace

void Visit::Run(Duration delay, bool with_callers, Burst& burst) {
  if (!hold_.StopAfter(delay)) return;
  cut_short_ = !hold_.registers().runs_64_bit_code();
  if (!StartEmulator()) return;
  Emulator::Stop stop = with_callers ? SeedCallers(burst) : Emulator::Stop::kLimit;
  if (stop == Emulator::Stop::kLimit)
    stop = emulator_.Run(Burst::kLongest, burst.branches, &burst.values);
  cut_short_ = (stop == Emulator::Stop::kFault || stop == Emulator::Stop::kUnsupported) &&
               burst.branches.size() < kShortestUsefulBurst;
  near_kernel_ = stop == Emulator::Stop::kSystemCall;
  if (burst.branches.empty()) return;
  const size_t pages = emulator_.pages_read();
  fits_caches_ = pages <= kWorkingSet;
  // A burst that a call has ended has had no time to use its pages again.
  const size_t usual = near_kernel_ ? std::min(pages, kWorkingSet) : 0;
  burst.new_pages = static_cast<double>(pages - usual) / burst.branches.size();
  // Wider code would only show how far the pause has cooled the caches. Without a timer, a run
  // that outlasts the prediction would be interrupted in that call.
  if (fits_caches_ && burst.branches.size() >= kShortestTimedBurst &&
      (!near_kernel_ || hold_.has_timer())) {
    speed_ = MeasureSpeed(burst.branches);
  }
  if (near_kernel_) KeepStart(burst.branches);
}

bool Visit::StartEmulator() {
  // The rest is for the emulator's last step, and for letting go.
  const Duration usable = max_pause_ - std::min<Duration>(max_pause_ / 2, 150us + max_pause_ / 10);
  return emulator_.Start(hold_.registers(), hold_.stopped_at() + usable);
}

// Frame pointers are incomplete in a prologue or an epilogue, but not just after a call or return.
Emulator::Stop Visit::SeedCallers(Burst& burst) {
  constexpr size_t kLongestSearch = 32;
  std::vector<TakenBranch> skipped;
  for (size_t i = 0; i < kLongestSearch; ++i) {
    if (const auto stop = emulator_.Run(1, skipped); stop != Emulator::Stop::kLimit) return stop;
    if (!skipped.empty() && skipped.back().kind >= BranchKind::kCall) break;
  }
  burst.callers = emulator_.WalkStack(!skipped.empty() && skipped.back().kind == BranchKind::kCall);
  return Emulator::Stop::kLimit;
}

std::optional<double> Visit::MeasureSpeed(std::span<const TakenBranch> ahead) {
  constexpr size_t kPassageLength = 64;
  Speedometer meter;
  std::vector<TakenBranch> passage;
  do {
    if (!hold_.StopAfter(meter.NextRun(ahead.size())) || !StartEmulator()) break;
    passage.clear();
    emulator_.Run(kPassageLength, passage);
    const PassageMatch match = FindPassage(ahead, passage);
    if (match.ambiguous) break;
    if (!match.index) {
      meter.AddOverrun(ahead.size(), hold_.ran());
      break;
    }
    meter.Add(*match.index, hold_.ran());
    ahead = ahead.subspan(*match.index);
  } while (meter.WantsAnotherRun(ahead.size()));
  return meter.speed();
}

}  // namespace fdo
